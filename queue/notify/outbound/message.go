package outbound

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/sluice-console/sluice/internal/address"
)

// MaxItems is the most that a digest lists. At two blocks each, Slack's limit of 50 holds.
const MaxItems = 20

// Item is one thing that happened.
type Item struct {
	Type     string `json:"type"`
	Headline string `json:"headline"` // in Sluice's own words
	Title    string `json:"title"`    // may be written by an agent, so every sender keeps it plain text
	Path     string `json:"path"`     // the address of its page in the console

	// Subject is the ID of what an item of a digest is about, by which its privacy is checked. No sender shows it.
	Subject string `json:"subject,omitempty"`
}

// Message is what a person is told. It is stored with its delivery.
type Message struct {
	Item
	Facts []string `json:"facts,omitempty"` // plain text, like the title
	// Verbatim is Sluice's own text that a person is to copy, so its lines are kept.
	Verbatim string `json:"verbatim,omitempty"`
	Severity string `json:"severity,omitempty"`
	Items    []Item `json:"items,omitempty"` // of a digest
	More     int    `json:"more,omitempty"`  // how many a digest has beyond its items
	Page     Page   `json:"page,omitzero"`
}

// Page is what PagerDuty is to do, and to which of its alerts.
type Page struct {
	Action string `json:"action"`
	Key    string `json:"key"`
}

// PagerDuty's actions.
const (
	Trigger     = "trigger"
	Acknowledge = "acknowledge"
	Resolve     = "resolve"
)

// Letter is a message that is ready to go.
type Letter struct {
	Message
	ID      string // the same in every attempt
	Project string
	BaseURL string
	At      time.Time
	Event   Event    // for a webhook
	Reached []string // the recipients that have this e-mail already, and do not get it again
}

// Event is the entry of the log behind a webhook.
type Event struct {
	Seq     int64  `json:"seq,omitempty"`
	Actor   string `json:"actor,omitempty"`
	Subject string `json:"subject,omitempty"`
	Data    any    `json:"data"`
	// IncidentState is where the event's incident stands at the time of the attempt.
	IncidentState string `json:"incident_state,omitempty"`
}

// Link is the address of a page, in the letter's project.
func (l Letter) Link(path string) string {
	return address.InProject(l.BaseURL+path, l.Project)
}

// summary is the message in one line.
func (l Letter) summary() string { return l.Headline + ": " + plainTitle(l.Item) }

func (l Letter) plainFacts() string { return oneLine(strings.Join(l.Facts, " · "), 550) }

// plainTitle is the title as one line. Slack's escapes can make it five times as long, and a section
// there holds 3,000 characters.
func plainTitle(item Item) string { return oneLine(item.Title, 500) }

// oneLine makes text a single line of at most limit characters, and spells out those that
// cannot be seen or that change the direction of their neighbours.
func oneLine(text string, limit int) string {
	var line []rune
	for _, char := range strings.Join(strings.Fields(text), " ") {
		if unicode.IsPrint(char) && !unicode.Is(unicode.Other_Default_Ignorable_Code_Point, char) {
			line = append(line, char)
		} else {
			line = append(line, []rune(fmt.Sprintf("[U+%04X]", char))...)
		}
		if len(line) > limit {
			return string(line[:limit-1]) + "…"
		}
	}
	return string(line)
}
