package incident

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/store"
)

// Bounds on what one timeline reads.
const (
	eventsRead = 100  // events of an incident's own history
	workRead   = 1000 // events about its work
	mergesRead = 10   // incidents that were merged into it
	actsRead   = 500  // notes and other acts of people, on it and on the merged incidents
	haltsRead  = 100
)

// Entry is one line of a timeline. It may stand for a run of like events.
type Entry struct {
	At       time.Time `json:"at"`
	By       string    `json:"by,omitempty" doc:"The person who acted. Empty for Sluice and for agents."`
	Type     string    `json:"type"`
	Text     string    `json:"text"`
	Recovery bool      `json:"recovery,omitempty" doc:"Something that mended itself."`
}

// Observed records something that happened to an incident's work at the gate.
// Its subject is the incident's ID followed by "/work", so that a flood of these cannot push a note off the
// timeline. A halt and its lifting are rare and must not be lost, so their subject is the ID alone.
type Observed struct {
	What     string `json:"what"` // the type of the event that it stems from
	Text     string `json:"text"`
	By       string `json:"by,omitempty"`
	Recovery bool   `json:"recovery,omitempty"`
	Touches  string `json:"touches,omitempty"` // a trace that suffered, if the incident is a vendor's
}

// EventType implements store.Payload.
func (Observed) EventType() string { return "incident.observed" }

// Describe implements store.Payload.
func (o Observed) Describe() string { return "added to an incident's timeline: " + o.Text }

const workSuffix = "/work"

// readTimeline tells the latest history of an incident and of those merged into it, newest first.
func readTimeline(r store.Reader, schema *store.Schema, d Detail) ([]Entry, error) {
	h := history{r: r, project: d.Project}
	if err := h.readLatest(d.ID); err != nil {
		return nil, err
	}
	if h.cut {
		if err := h.readActs(d.ID); err != nil {
			return nil, err
		}
	}
	if err := h.readHalts(d); err != nil {
		return nil, err
	}
	entries, err := h.entries(schema)
	if err != nil {
		return nil, err
	}
	timeline := fold(entries, h.workCut)
	if h.cut {
		timeline = append(timeline, cutEntry(entries[len(entries)-1].At))
	}
	return timeline, nil
}

// cutEntry ends a timeline that does not hold everything.
func cutEntry(at time.Time) Entry {
	return Entry{At: at, Type: "timeline.cut", Text: "Some earlier events are left out. The audit log has them all"}
}

func entryOf(e store.Event, payload store.Payload) Entry {
	if o, ok := payload.(Observed); ok {
		return Entry{At: e.Time, By: o.By, Type: o.What, Text: o.Text, Recovery: o.Recovery}
	}
	if isHalt(e.Type) {
		return entryOf(e, observationOf(e, payload))
	}
	resolved, _ := payload.(Resolved)
	by := personIn(e.Actor)
	text := cmp.Or(by, "Sluice") + " " + payload.Describe()
	return Entry{At: e.Time, By: by, Type: e.Type, Text: text, Recovery: resolved.Automatic}
}

// personIn returns the name of a recorded actor who is a person, and "" for any other actor.
func personIn(actor string) string {
	if name := policy.NameOf(actor); actor == (policy.Actor{Kind: policy.Person, Name: name}).String() {
		return name
	}
	return ""
}

// fold turns each run of three or more like entries into one. The incident's own history and halts stay whole.
// If older entries were cut, the counts are lower bounds.
func fold(entries []Entry, cut bool) []Entry {
	atLeast := ""
	if cut {
		atLeast = "at least "
	}
	folded := []Entry{}
	for len(entries) > 0 {
		first := entries[0]
		like := 1
		for like < len(entries) && first.foldsWith(entries[like]) {
			like++
		}
		if like < 3 {
			like = 1
		} else {
			first.Text += fmt.Sprintf(" (and %s%d more %s)", atLeast, like-1, first.likeness())
		}
		folded = append(folded, first)
		entries = entries[like:]
	}
	return folded
}

// likeness describes the entries that were folded into e. Settled outcomes may have ended in different ways.
func (e Entry) likeness() string {
	if e.Type == (gate.Settled{}).EventType() {
		return "outcomes, either way"
	}
	return "like it"
}

func (e Entry) foldsWith(other Entry) bool {
	return !e.isOwnHistory() && e.Type == other.Type && e.By == other.By && e.Recovery == other.Recovery
}

func (e Entry) isOwnHistory() bool { return strings.HasPrefix(e.Type, "incident.") || isHalt(e.Type) }

// IsResponse reports whether the entry is something that a person did about the incident, such as a note or a halt.
func (e Entry) IsResponse() bool { return e.By != "" && e.isOwnHistory() }

func isHalt(eventType string) bool { return strings.HasPrefix(eventType, "halt.") }
