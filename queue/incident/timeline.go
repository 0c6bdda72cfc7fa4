package incident

import (
	"cmp"
	"fmt"
	"slices"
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
func readTimeline(r store.Reader, schema *store.Schema, i Incident) ([]Entry, error) {
	var events []store.Event
	var workCut, anyCut bool
	const selectMerged = "SELECT id FROM incidents WHERE project = ? AND merged_into <> '' AND merged_into = ? LIMIT ?"
	ids := []string{i.ID} // The list grows as merged incidents are found.
	for read := 0; read < len(ids) && read <= mergesRead; read++ {
		merged, err := store.All(r, store.Column[string], selectMerged, i.Project, ids[read], mergesRead)
		if err != nil {
			return nil, err
		}
		ids = append(ids, merged...)
		for subject, limit := range map[string]int{ids[read]: eventsRead, ids[read] + workSuffix: workRead} {
			history, earlier, err := store.SearchLog(r, i.Project, store.Search{Subject: subject, Limit: limit})
			if err != nil {
				return nil, err
			}
			workCut = workCut || (limit == workRead && earlier > 0)
			anyCut = anyCut || earlier > 0
			events = append(events, history...)
		}
	}
	slices.SortFunc(events, func(a, b store.Event) int { return cmp.Compare(b.Seq, a.Seq) })
	entries := make([]Entry, len(events))
	for n, e := range events {
		payload, err := schema.Decode(e)
		if err != nil {
			return nil, err
		}
		entries[n] = entryOf(e, payload)
	}
	timeline := fold(entries, workCut)
	if anyCut || len(ids) > mergesRead+1 {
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

// fold turns each run of three or more like entries into one. What people did to the incident itself stays whole.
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
	ownHistory := strings.HasPrefix(e.Type, "incident.")
	return !ownHistory && e.Type == other.Type && e.By == other.By && e.Recovery == other.Recovery
}
