package review

import (
	"fmt"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/store"
)

// Opened records a new review. Its ID is the subject of this event and of those that follow.
type Opened struct {
	Terms
	Demands
	Version
}

// Reopened records a closed review's return to the queue, as a new revision.
type Reopened struct {
	Demands
	Deadline time.Time         `json:"deadline,omitzero"`
	Inputs   map[string]string `json:"inputs,omitempty"`
	Note     string            `json:"note,omitempty"`
}

// Edited records changed arguments, as a new revision. Earlier votes lapse.
type Edited struct {
	Demands
	Version
}

// Revised records new content from the slice that opened the review, as a new revision. Earlier votes lapse.
type Revised struct {
	Title string `json:"title"`
	Body  string `json:"body"`
}

// Tightened records that a newer policy asks more of a pending review.
type Tightened struct {
	Demands
}

// Voted records a vote that does not yet decide the review.
type Voted struct {
	Choice   string        `json:"choice"`
	Note     string        `json:"note,omitempty"`
	Amount   *money.Amount `json:"amount,omitempty"`
	Revision int           `json:"revision"`
	Quorum   int           `json:"quorum"`
}

// Decided records the vote that closes a review.
type Decided struct {
	Voted
	Automatic  bool      `json:"automatic,omitempty"`
	ValidUntil time.Time `json:"valid_until,omitzero"`
}

// TimedOut records that the deadline passed with no decision.
type TimedOut struct{}

// WentOverdue records that the deadline passed and the review stays pending.
type WentOverdue struct{}

// Withdrawn records that a pending review or an unused approval was cancelled.
type Withdrawn struct {
	Reason string `json:"reason,omitempty"`
}

// WentStale records that an input of the review was superseded.
type WentStale struct {
	Input   string `json:"input"`
	Named   string `json:"named"`
	Current string `json:"current"`
}

// Claimed records that a person is looking at the review until a time. A zero time ends their claim.
type Claimed struct {
	Until time.Time `json:"until,omitzero"`
}

// Commented records a remark, which decides nothing.
type Commented struct {
	Text string `json:"text"`
}

// Used records that an action took the approval through the gate.
type Used struct {
	ActionID string `json:"action_id"`
}

// Lapsed records that an unused approval was ended before its time.
type Lapsed struct {
	Reason string `json:"reason"`
}

func (Opened) EventType() string      { return "review.opened" }
func (Reopened) EventType() string    { return "review.reopened" }
func (Edited) EventType() string      { return "review.edited" }
func (Revised) EventType() string     { return "review.revised" }
func (Tightened) EventType() string   { return "review.tightened" }
func (Voted) EventType() string       { return "review.voted" }
func (Decided) EventType() string     { return "review.decided" }
func (TimedOut) EventType() string    { return "review.expired" }
func (WentOverdue) EventType() string { return "review.overdue" }
func (Withdrawn) EventType() string   { return "review.cancelled" }
func (WentStale) EventType() string   { return "review.stale" }
func (Claimed) EventType() string     { return "review.claimed" }
func (Commented) EventType() string   { return "review.commented" }
func (Used) EventType() string        { return "review.used" }
func (Lapsed) EventType() string      { return "review.lapsed" }

func (e Opened) Describe() string    { return store.WithNote("asked", e.Title) }
func (e Reopened) Describe() string  { return store.WithNote("reopened the review", e.Note) }
func (Edited) Describe() string      { return "changed the arguments" }
func (Revised) Describe() string     { return "brought the review up to date" }
func (e Voted) Describe() string     { return store.WithNote("voted to "+e.Choice, e.Note) }
func (TimedOut) Describe() string    { return "let the review expire at its deadline" }
func (WentOverdue) Describe() string { return "marked the review overdue" }
func (e Withdrawn) Describe() string { return store.WithNote("cancelled the review", e.Reason) }
func (e WentStale) Describe() string { return "made the review stale: " + e.reason() }
func (e Commented) Describe() string { return store.WithNote("commented", e.Text) }
func (Used) Describe() string        { return "took the approval through the gate" }
func (e Lapsed) Describe() string    { return "ended the unused approval: " + e.Reason }

func (e Tightened) Describe() string {
	return fmt.Sprintf("applied the stricter rules of policy version %d", e.PolicyVersion)
}

func (e Decided) Describe() string {
	verb := "chose " + e.Choice
	if state := stateAfter(e.Choice); state != Answered {
		verb = string(state)
	}
	if e.Automatic {
		return verb + " automatically: " + e.Note
	}
	return store.WithNote(verb, e.Note)
}

func (e Claimed) Describe() string {
	if e.Until.IsZero() {
		return "let go of the review"
	}
	return "claimed the review"
}

func (e WentStale) reason() string {
	return fmt.Sprintf("%s is now %s, and this was made from %s", e.Input, e.Current, e.Named)
}
