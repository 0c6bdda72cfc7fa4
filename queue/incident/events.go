package incident

import (
	"fmt"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/store"
)

// Received records a batch of notices, apart from those that are only Repeated.
// Its subject is "alerts", so a storm never buries an incident's own history.
type Received struct {
	Alerts []Heard `json:"alerts"`
}

// Heard is a notice, with the alert and the incident that it is about.
type Heard struct {
	Notice
	ID       string `json:"id"`
	Incident string `json:"incident"`
	Own      bool   `json:"own,omitempty"`
	// Touches lists the traces that suffered, where the incident is a vendor's and not theirs.
	Touches []string `json:"touches,omitempty"`
}

// ReceivedAgain is version 2 of Received. It is written for a batch in which a notice follows a resolve of its alert,
// names another trace than the alert had, or has both a trace and a group. In version 1, a resolve ends its episode
// for good and on every trace.
type ReceivedAgain struct {
	Alerts []HeardOnTrace `json:"alerts"`
	// ReopenAfter is how long after a resolve a firing notice was still taken for that of a replica that lags.
	ReopenAfter duration.Duration `json:"reopen_after"`
}

// HeardOnTrace is a Heard that says where its trace came from.
type HeardOnTrace struct {
	Heard
	TraceInherited bool `json:"trace_inherited,omitempty"` // The trace is the request's, and the notice named none.
}

// EventType implements store.Payload.
func (ReceivedAgain) EventType() string { return Received{}.EventType() }

// EventVersion tells it from Received.
func (ReceivedAgain) EventVersion() int { return 2 }

// Describe implements store.Payload.
func (e ReceivedAgain) Describe() string { return e.received().Describe() }

// received is the same notices in version 1.
func (e ReceivedAgain) received() Received {
	alerts := make([]Heard, len(e.Alerts))
	for i, h := range e.Alerts {
		alerts[i] = h.Heard
	}
	return Received{Alerts: alerts}
}

// Linked records which traces belong under which.
type Linked struct {
	Links []Learnt `json:"links"`
}

// Learnt is a link with its effect. Root is the root that both its ends now have,
// and Former lists the roots that Root replaces.
type Learnt struct {
	Link
	Root   string   `json:"root"`
	Former []string `json:"former,omitempty"`
}

// The subject of the remaining events is an incident's ID.

// Recorded records an incident that was over when Sluice first heard of it. Nobody is called.
type Recorded struct {
	Headline
}

// Regraded records a change of severity that nobody needs to hear of.
type Regraded struct {
	Headline
}

// ReopenedQuietly records that a snoozed incident reopened. The call waits for the end of the snooze.
type ReopenedQuietly struct {
	Headline
}

// Retitled records that the alert which gave the incident its title has ended, while another still fires.
// Silent means that the new title is a silent alert's. That may be of an earlier outage, so the episode keeps its
// title.
type Retitled struct {
	Headline
	Silent bool `json:"silent,omitempty"`
}

// Relapsed records a new outage in an unresolved incident, none of whose alerts was still being heard.
// It ends one episode and begins the next. Raised follows it, unless the call has to wait for the end of a snooze.
type Relapsed struct {
	Headline
	Snoozed bool `json:"snoozed,omitempty"`
	Refired bool `json:"refired,omitempty"` // The outage is only of alerts that had resolved, so it may be a flap.
}

// Rerooted records that the incident's root turned out to have a root of its own.
type Rerooted struct {
	RootTraceID string `json:"root_trace_id"`
}

// WentSilent records that firing alerts have not been heard from for longer than expected.
type WentSilent struct {
	Alerts []string `json:"alerts"`
}

// Assigned records who is to deal with the incident, or nobody.
type Assigned struct {
	To string `json:"to,omitempty"`
}

// Snoozed records that calls are held back until a time. With none, they no longer are.
type Snoozed struct {
	Until time.Time `json:"until,omitzero"`
}

// Noted records a note.
type Noted struct {
	Text string `json:"text"`
}

func (Received) EventType() string        { return "alerts.received" }
func (WentSilent) EventType() string      { return "alerts.silent" }
func (Linked) EventType() string          { return "traces.linked" }
func (Recorded) EventType() string        { return "incident.recorded" }
func (Regraded) EventType() string        { return "incident.regraded" }
func (ReopenedQuietly) EventType() string { return "incident.reopened_quietly" }
func (Retitled) EventType() string        { return "incident.retitled" }
func (Relapsed) EventType() string        { return "incident.relapsed" }
func (Rerooted) EventType() string        { return "incident.rerooted" }
func (Assigned) EventType() string        { return "incident.assigned" }
func (Snoozed) EventType() string         { return "incident.snoozed" }
func (Noted) EventType() string           { return "incident.noted" }

func (e Received) Describe() string {
	if len(e.Alerts) == 1 {
		return fmt.Sprintf("reported %s as %s", e.Alerts[0].Name, e.Alerts[0].Status)
	}
	return "sent " + words.Count(len(e.Alerts), "alert")
}

func (e Linked) Describe() string {
	if len(e.Links) == 1 {
		return fmt.Sprintf("linked trace %s to the root %s", e.Links[0].Trace, e.Links[0].Root)
	}
	return fmt.Sprintf("linked %d traces to their roots", len(e.Links))
}

func (e WentSilent) Describe() string {
	return "stopped hearing from " + words.Count(len(e.Alerts), "firing alert")
}

func (e Recorded) Describe() string {
	return store.WithNote("recorded an incident that was already over", e.Title)
}

func (e Retitled) Describe() string {
	return store.WithNote("renamed the incident after an alert that still fires", e.Title)
}

func (e Relapsed) Describe() string {
	return store.WithNote("began a new episode, since an alert fired after the others had gone quiet", e.Title)
}

func (e Regraded) Describe() string      { return "changed the severity to " + string(e.Severity) }
func (ReopenedQuietly) Describe() string { return "reopened the incident quietly, since it is snoozed" }
func (e Rerooted) Describe() string      { return "learnt that the root trace is " + e.RootTraceID }
func (e Noted) Describe() string         { return store.WithNote("noted", e.Text) }

func (e Assigned) Describe() string {
	if e.To == "" {
		return "left the incident unassigned"
	}
	return "assigned the incident to " + e.To
}

func (e Snoozed) Describe() string {
	if e.Until.IsZero() {
		return "ended the snooze"
	}
	return "snoozed the incident until " + e.Until.UTC().Format("2 Jan 15:04 MST")
}
