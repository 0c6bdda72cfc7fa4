// Package incident gathers alerts by root trace, so that one fault reaches a person once,
// with what it affects, whether it is contained, and what to do next.
package incident

import (
	"fmt"
	"math"
	"time"
)

// State is where an incident stands.
type State string

// The states. Readers never see a merged incident: its ID leads to the one that took it in.
const (
	StateOpen         State = "open"
	StateAcknowledged State = "acknowledged"
	StateResolved     State = "resolved"
	stateMerged       State = "merged"
)

// Incident is the one record of a scope's trouble, which resolves and reopens with its alerts.
// It is stored as JSON, so a new field must be omitted when empty, or old rows would no longer verify.
type Incident struct {
	Headline
	ID           string    `json:"id"`
	Project      string    `json:"project"`
	State        State     `json:"state"`
	CreatedAt    time.Time `json:"created_at"`
	OpenedAt     time.Time `json:"opened_at"` // later than CreatedAt once reopened
	MovedSeq     int64     `json:"moved_seq"` // the event at which it last opened or resolved
	Acknowledged Stamp     `json:"acknowledged,omitzero"`
	Resolved     Stamp     `json:"resolved,omitzero"`
	Assignee     string    `json:"assignee,omitempty"`
	Snooze       Snooze    `json:"snooze,omitzero"`
	Calls        int       `json:"calls,omitempty"`     // how often it has been raised
	Reminders    int       `json:"reminders,omitempty"` // how many of the latest calls were reminders
	RemindAt     time.Time `json:"remind_at,omitzero"`
	CallOwed     bool      `json:"call_owed,omitempty"` // it reopened during a snooze
	Held         bool      `json:"held,omitempty"`      // a person reopened it, so only a person resolves it
	MergedInto   string    `json:"merged_into,omitempty"`
}

// Stamp says who did something, and when.
type Stamp struct {
	By string    `json:"by"`
	At time.Time `json:"at"`
}

// Snooze holds back calls until a time, unless the incident gets worse than it was.
type Snooze struct {
	Until    time.Time `json:"until"`
	Severity Severity  `json:"severity"`
}

// Unresolved reports whether the incident is open or acknowledged.
func (i Incident) Unresolved() bool { return i.State == StateOpen || i.State == StateAcknowledged }

// IsSnoozed reports whether calls are being held back.
func (i Incident) IsSnoozed(now time.Time) bool { return now.Before(i.Snooze.Until) }

// Lasted is how long the incident has been open, or was.
func (i Incident) Lasted(now time.Time) time.Duration {
	if !i.Unresolved() {
		now = i.Resolved.At
	}
	return max(0, now.Sub(i.OpenedAt))
}

// level is the severity of an unresolved incident, and otherwise none.
func (i Incident) level() Severity {
	if !i.Unresolved() {
		return ""
	}
	return i.Severity
}

// dueAt is when people are next to be called if nothing changes, or zero for never.
func (i Incident) dueAt() time.Time {
	switch {
	case i.State != StateOpen:
		return time.Time{}
	case i.CallOwed:
		return i.Snooze.Until
	case i.Severity != Critical:
		return time.Time{}
	default:
		return later(i.RemindAt, i.Snooze.Until)
	}
}

// The first character of a position, in the order of the list.
var statePrefixes = map[State]string{StateOpen: "1", StateAcknowledged: "2", StateResolved: "3", stateMerged: "4"}

// positionDigits is the length of every position, which is all hex digits.
const positionDigits = 18

// position sorts by state, then the worst first, then the latest. See bands for how the list goes through them.
func (i Incident) position() string {
	mildness := len(Severities) - i.level().Rank()
	return fmt.Sprintf("%s%d%016x", statePrefixes[i.State], mildness, math.MaxInt64-i.MovedSeq)
}

// Phrase names the scope for a sentence.
func (s Scope) Phrase() string {
	switch {
	case s.RootTraceID != "":
		return "root trace " + s.RootTraceID
	case s.Vendor != "":
		return "vendor " + s.Vendor
	default:
		return "group " + readableGroup(s.Group)
	}
}

// key is the scope as one text, for an index.
func (s Scope) key() string {
	switch {
	case s.RootTraceID != "":
		return "trace:" + s.RootTraceID
	case s.Vendor != "":
		return "vendor:" + s.Vendor
	default:
		return "group:" + s.Group
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
