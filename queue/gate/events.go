package gate

import (
	"cmp"
	"fmt"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Granted records the go-ahead for one attempt. The action's ID is the subject of every event here.
type Granted struct {
	Terms
	Grant
	Attempt int `json:"attempt"` // 1 for the first
}

// Priced records the cost and the budget that a rule set at the first grant.
type Priced struct {
	Ref
	Rule string       `json:"rule"`
	Cost money.Amount `json:"cost,omitempty"` // The least that a success is charged.
}

// Counted records that a rule's up_to counted a call that came with no approval.
type Counted struct{ review.LimitCount }

// MarkedUnknown records that an operator ended a running attempt's lease, which leaves the attempt unknown.
type MarkedUnknown struct {
	Ref
	AttemptID string `json:"attempt_id"`
	Note      string `json:"note"`
}

// Extended records a heartbeat.
type Extended struct {
	AttemptID  string    `json:"attempt_id"`
	LeaseUntil time.Time `json:"lease_until"`
}

// Reported records what a worker said of its attempt.
type Reported struct {
	Ref
	Word
	AttemptID string       `json:"attempt_id"`
	Outcome   State        `json:"outcome"`
	Charged   money.Amount `json:"charged,omitempty"` // how far this moves the action's spend
}

// Lapsed records that Sluice stopped waiting for a worker, which leaves its attempt unknown.
type Lapsed struct {
	Ref
	AttemptID string `json:"attempt_id"`
	Cause     string `json:"cause"` // LeaseEnded or Restored
}

// Why an attempt lapses.
const (
	LeaseEnded = "lease_ended"
	Restored   = "restored"
	ByOperator = "operator" // See MarkedUnknown.
)

// Found records what somebody learnt from the vendor.
type Found struct {
	Ref
	Word
	Applied    bool         `json:"applied"`
	Source     Source       `json:"source"`
	Note       string       `json:"note,omitempty"`
	Compensate bool         `json:"compensate,omitempty"`
	Charged    money.Amount `json:"charged,omitempty"`
}

// BecameUnknown records that an action is in doubt. Settled follows it once, when the doubt ends.
type BecameUnknown struct {
	Ref
	Held      money.Amount `json:"held,omitempty"`
	Reason    string       `json:"reason"`
	RecoverBy time.Time    `json:"recover_by,omitzero"` // set if it may yet recover with no operator
}

// OperatorAsked records the review in which an operator is to settle an unknown outcome.
type OperatorAsked struct {
	Ref
	ReviewID string `json:"review_id"`
}

// AttemptAllowed records that an operator lets the key be tried once more.
type AttemptAllowed struct {
	Ref
	Note      string    `json:"note,omitempty"`
	RecoverBy time.Time `json:"recover_by,omitzero"` // set if the action is still in doubt
}

// Settled records the end of a doubt.
type Settled struct {
	Ref
	State     State  `json:"state"`
	Source    Source `json:"source"`
	Automatic bool   `json:"automatic,omitempty"` // it recovered with no person
}

// Overran records a real cost above its hold, or any cost of an action that has no budget.
type Overran struct {
	Ref
	Held money.Amount `json:"held"`
	Cost money.Amount `json:"cost"`
}

// Contradicted records a word on an outcome that does not agree with what was believed.
type Contradicted struct {
	Ref
	SecondSuccess bool   `json:"second_success,omitempty"` // the effect may have happened twice
	Detail        string `json:"detail"`
}

// FellBack records that an action was granted in place of another.
type FellBack struct {
	Ref
	For    Fallback          `json:"for"`
	Inputs map[string]string `json:"inputs,omitempty"`
}

func (Granted) EventType() string        { return "action.granted" }
func (Priced) EventType() string         { return "action.priced" }
func (Counted) EventType() string        { return "action.counted" }
func (MarkedUnknown) EventType() string  { return "action.marked_unknown" }
func (Extended) EventType() string       { return "action.extended" }
func (Reported) EventType() string       { return "action.reported" }
func (Lapsed) EventType() string         { return "action.lapsed" }
func (Found) EventType() string          { return "action.found" }
func (BecameUnknown) EventType() string  { return "action.unknown" }
func (OperatorAsked) EventType() string  { return "action.escalated" }
func (AttemptAllowed) EventType() string { return "action.attempt_allowed" }
func (Settled) EventType() string        { return "action.settled" }
func (Overran) EventType() string        { return "action.overran" }
func (Contradicted) EventType() string   { return "action.contradicted" }
func (FellBack) EventType() string       { return "action.fell_back" }

func (e Granted) Describe() string  { return fmt.Sprintf("began attempt %d of %s", e.Attempt, e.Key) }
func (Extended) Describe() string   { return "renewed the lease" }
func (e Reported) Describe() string { return fmt.Sprintf("reported %s as %s", e.Key, e.Outcome) }
func (e Lapsed) Describe() string {
	return fmt.Sprintf("stopped waiting for %s: %s", e.Key, lapseReason(e.Cause))
}
func (e BecameUnknown) Describe() string {
	return fmt.Sprintf("marked %s unknown: %s", e.Key, e.Reason)
}
func (e OperatorAsked) Describe() string { return "asked an operator what became of " + e.Key }
func (e Contradicted) Describe() string {
	return fmt.Sprintf("found a contradiction in %s: %s", e.Key, e.Detail)
}

func (e Priced) Describe() string {
	if e.Cost == 0 {
		return fmt.Sprintf("set the budget of %s to %s, by rule %s", e.Key, e.Budget, e.Rule)
	}
	return fmt.Sprintf("set the cost of %s to at least %s from budget %s, by rule %s", e.Key, e.Cost, e.Budget, e.Rule)
}

func (e Counted) Describe() string { return review.Counted(e).Describe() }

func (e MarkedUnknown) Describe() string {
	return store.WithNote("stopped waiting for the running attempt at "+e.Key, e.Note)
}

func (e Found) Describe() string {
	found := "not applied"
	switch {
	case e.Compensate:
		found = "applied, and asked for it to be undone"
	case e.Applied:
		found = "applied"
	}
	return store.WithNote(fmt.Sprintf("found that %s was %s", e.Key, found), e.Note)
}

func (e AttemptAllowed) Describe() string {
	return store.WithNote("allowed one more attempt at "+e.Key, e.Note)
}

func (e Settled) Describe() string {
	return fmt.Sprintf("settled %s as %s, by %s", e.Key, e.State, e.Source.Phrase())
}

func (e Overran) Describe() string {
	if e.Budget == "" {
		return fmt.Sprintf("recorded a cost of %s for %s, which has no budget", e.Cost, e.Key)
	}
	return fmt.Sprintf("recorded a cost of %s for %s, which held only %s", e.Cost, e.Key, e.Held)
}

func (e FellBack) Describe() string {
	return fmt.Sprintf("fell back to %s in place of %s", cmp.Or(e.Vendor, e.Key), cmp.Or(e.For.Key, e.For.Vendor))
}

func lapseReason(cause string) string {
	switch cause {
	case Restored:
		return "it was running when the restored backup was made"
	case ByOperator:
		return "an operator stopped waiting for its worker"
	default:
		return "its lease ended with no result"
	}
}

// Phrase names the source for a sentence.
func (s Source) Phrase() string {
	return map[Source]string{
		FromWorker: "a late result", FromRetry: "a retry with the same key", FromLookup: "a lookup at the vendor",
		FromOperator: "an operator's finding", FromStatement: "the vendor's statement",
	}[s]
}
