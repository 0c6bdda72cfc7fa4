package incident

import (
	"time"

	"github.com/sluice-console/sluice/store"
)

// The events in this file are all that a pager needs. Their subject is the incident's ID,
// and each says enough to be sent on without reading a table.

// Headline is an incident in one line.
type Headline struct {
	Title    string   `json:"title"`
	Severity Severity `json:"severity"`
	Scope
}

// Scope is what an incident gathers alerts by. Exactly one field is set.
type Scope struct {
	RootTraceID string `json:"root_trace_id,omitempty" doc:"The root trace that the alerts share."`
	Vendor      string `json:"vendor,omitempty" doc:"The vendor whose failures Sluice itself saw."`
	Group       string `json:"group,omitempty" doc:"For alerts with no trace: their sender's group, or their name and service."`
}

// Why is the reason that people must hear of an incident.
type Why string

// The reasons.
const (
	Opened         Why = "opened"
	SeverityRose   Why = "severity_rose"
	Reopened       Why = "reopened"
	Unacknowledged Why = "unacknowledged" // critical, and nobody has answered
)

// Raised records that people must be told. It leaves the incident open, even if it was
// acknowledged. A storm raises it once, and a snoozed incident only by getting worse.
type Raised struct {
	Headline
	Why      Why       `json:"why"`
	Note     string    `json:"note,omitempty"`     // from a person who reopened it
	RemindAt time.Time `json:"remind_at,omitzero"` // when to raise it again if nobody answers
}

// Acknowledged records that a person is on it.
type Acknowledged struct {
	Headline
	Note string `json:"note,omitempty"`
}

// Resolved records the end of an incident. Alerts that were still firing end with it.
type Resolved struct {
	Headline
	Automatic bool   `json:"automatic,omitempty"`
	Note      string `json:"note,omitempty"`
}

// Merged records that the incident shares its root with another, which carries on for both.
type Merged struct {
	Headline
	Into string `json:"into"`
}

func (Raised) EventType() string       { return "incident.raised" }
func (Acknowledged) EventType() string { return "incident.acknowledged" }
func (Resolved) EventType() string     { return "incident.resolved" }
func (Merged) EventType() string       { return "incident.merged" }

func (e Raised) Describe() string {
	switch e.Why {
	case Opened:
		return store.WithNote("opened the incident as "+string(e.Severity), e.Title)
	case SeverityRose:
		return store.WithNote("raised the severity to "+string(e.Severity), e.Title)
	case Reopened:
		return store.WithNote("reopened the incident as "+string(e.Severity), e.Note)
	default:
		return "called again, since nobody had acknowledged the incident"
	}
}

func (e Acknowledged) Describe() string { return store.WithNote("acknowledged the incident", e.Note) }

func (e Resolved) Describe() string {
	if e.Automatic {
		return "resolved the incident: every alert has ended and no outcome is unknown"
	}
	return store.WithNote("resolved the incident", e.Note)
}

func (e Merged) Describe() string {
	return store.WithNote("merged an incident into another on the same root", e.Title)
}
