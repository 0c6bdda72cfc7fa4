// Package gate is the check before a side effect: it binds the approval, holds the money and records
// the intent, then follows each attempt until its outcome is known.
package gate

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/trace"
)

// State is how far an action, or one attempt at it, has got.
type State string

// The states.
const (
	Running   State = "running"
	Succeeded State = "succeeded"
	Failed    State = "failed" // surely not applied
	Unknown   State = "unknown"
)

// States lists them all.
var States = []State{Running, Succeeded, Failed, Unknown}

// Recovery says how an agent can get past an unknown outcome by itself.
type Recovery string

// The ways to recover.
const (
	NoRecovery Recovery = "none"
	Lookup     Recovery = "lookup"     // it can ask the vendor what happened
	Idempotent Recovery = "idempotent" // the vendor applies one key once
)

// Ref names an action in an event, so that whoever reads the event needs nothing else.
type Ref struct {
	ActionID        string     `json:"action_id"`
	Key             string     `json:"key"`
	Name            string     `json:"name"`
	Vendor          string     `json:"vendor,omitempty"`
	Budget          string     `json:"budget,omitempty"`
	Irreversibility risk.Level `json:"irreversibility"`
	trace.Origin
}

// Terms is what the first grant fixed.
type Terms struct {
	Ref
	Digest      string       `json:"digest"`         // of the name and arguments
	Args        string       `json:"args,omitempty"` // the body that holds the arguments
	Cost        money.Amount `json:"cost,omitempty"` // what an attempt holds
	Recovery    Recovery     `json:"recovery"`
	KeyUntil    time.Time    `json:"key_valid_until,omitzero"` // when the vendor forgets an idempotent key
	MaxAttempts int          `json:"max_attempts"`
	Deadline    time.Time    `json:"deadline,omitzero"`
	Blocks      int          `json:"blocks,omitempty"`
	Fallback    Fallback     `json:"fallback,omitzero"`
	Compensates string       `json:"compensates,omitempty"`
}

// Fallback says what an action stood in for.
type Fallback struct {
	ActionID string `json:"action_id,omitempty" doc:"Absent if a breaker refused the original before it began."`
	Key      string `json:"key,omitempty"`
	Vendor   string `json:"vendor,omitempty"`
	FirstKey string `json:"first_key,omitempty" doc:"The key at the start of a chain of fallbacks."`
	Approved bool   `json:"approved" doc:"The policy lists this vendor as a fallback for that one."`
}

// Grant is the permission for one attempt.
type Grant struct {
	AttemptID  string            `json:"attempt_id"`
	TokenID    string            `json:"token_id,omitempty"`
	Lease      duration.Duration `json:"lease"`
	LeaseUntil time.Time         `json:"lease_until"`
	ReviewID   string            `json:"review_id,omitempty"`
	Inputs     map[string]string `json:"inputs,omitempty"`
	Month      string            `json:"month,omitempty"` // that its cost belongs to
	Probe      bool              `json:"probe,omitempty"` // it tests a vendor whose breaker is open
}

// Word is what somebody said of an outcome. The rest of it is in a body, which can be erased.
type Word struct {
	Cost     *money.Amount `json:"cost,omitempty"` // nil if they named none
	RemoteID string        `json:"remote_id,omitempty"`
	Body     string        `json:"body,omitempty"`
}

// CostOr is the cost that was named, or otherwise.
func (w Word) CostOr(otherwise money.Amount) money.Amount { return costOr(w.Cost, otherwise) }

// Attempt is one grant, and what is known of it.
type Attempt struct {
	Grant
	Word
	By        string    `json:"by"`
	GrantedAt time.Time `json:"granted_at"`
	State     State     `json:"state"` // as its worker, or its lease, left it
	EndedAt   time.Time `json:"ended_at,omitzero"`
	Lapse     string    `json:"lapse,omitempty"`    // why Sluice stopped waiting for its worker
	Reported  bool      `json:"reported,omitempty"` // its worker has been heard from
	Found     string    `json:"found,omitempty"`    // Applied or NotApplied, once a finding has settled it
}

// Source says who learnt what happened.
type Source string

// The sources.
const (
	FromWorker    Source = "result" // its own, late
	FromRetry     Source = "retry"  // a later attempt under the same key
	FromLookup    Source = "lookup"
	FromOperator  Source = "operator"
	FromStatement Source = "statement"
)

// Finding is what somebody learnt from the vendor.
type Finding struct {
	Word
	Applied    bool      `json:"applied"`
	Source     Source    `json:"source"`
	Note       string    `json:"note,omitempty"`
	Compensate bool      `json:"compensate,omitempty"` // the agent is asked to undo it
	By         string    `json:"by"`
	At         time.Time `json:"at"`
}

// Action is one side effect under one key. It is stored as JSON,
// so a new field must be omitted when empty, or old rows would no longer verify.
type Action struct {
	Terms
	Project         string       `json:"project"`
	Seq             int64        `json:"seq"`
	Attempts        []Attempt    `json:"attempts"`
	Findings        []Finding    `json:"findings,omitempty"`
	Allowed         int          `json:"allowed"` // MaxAttempts, and any that an operator has added
	Spent           money.Amount `json:"spent,omitempty"`
	UnknownSince    time.Time    `json:"unknown_since,omitzero"`
	OutcomeReviewID string       `json:"outcome_review_id,omitempty"` // the latest
	Escalated       bool         `json:"escalated,omitempty"`         // that review is pending
	Contradicted    bool         `json:"contradicted,omitempty"`
	UpdatedAt       time.Time    `json:"updated_at"`
	PricedBy        string       `json:"priced_by,omitempty"`  // the rule that set its cost, or else its budget
	LeastCost       money.Amount `json:"least_cost,omitempty"` // that rule's cost, which no agent's word lowers
}

func (t Attempt) running() bool { return t.State == Running }
func (t Attempt) unknown() bool { return t.State == Unknown && t.Found == "" }
func (t Attempt) applied() bool { return t.State == Succeeded || t.Found == Applied }

// State is that of the attempts together. Success is final, and a later failure clears no doubt.
func (a Action) State() State {
	switch {
	case a.any(Attempt.applied):
		return Succeeded
	case a.any(Attempt.running):
		return Running
	case a.any(Attempt.unknown):
		return Unknown
	default:
		return Failed
	}
}

func (a Action) any(test func(Attempt) bool) bool { return slices.ContainsFunc(a.Attempts, test) }

// Last is the latest attempt, the only one that can be running.
func (a Action) Last() Attempt { return a.Attempts[len(a.Attempts)-1] }

// CreatedAt is when the first attempt was granted.
func (a Action) CreatedAt() time.Time { return a.Attempts[0].GrantedAt }

func (a Action) indexOf(attemptID string) int {
	return slices.IndexFunc(a.Attempts, func(t Attempt) bool { return t.AttemptID == attemptID })
}

// deduplicated reports whether the vendor would apply all the attempts together at most once.
func (a Action) deduplicated() bool {
	last := a.Last()
	return a.keyOutlasts(last.GrantedAt.Add(last.Lease.Std()))
}

func (a Action) keyOutlasts(until time.Time) bool {
	return a.Recovery == Idempotent && a.KeyUntil.After(until)
}

// done reports whether nothing that an open attempt did can matter any more.
func (a Action) done() bool { return a.any(Attempt.applied) && a.deduplicated() }

// InDoubt reports whether some attempt may have had an effect that nobody has accounted for.
// That is so of every unknown action, and of one that is running again to recover.
func (a Action) InDoubt() bool { return a.any(Attempt.unknown) && !a.done() }

func (a Action) unsettled() bool { return a.InDoubt() || (a.Last().running() && !a.done()) }

// Held is the money set aside for the action. All the attempts that are open share one hold.
func (a Action) Held() money.Amount {
	if a.unsettled() {
		return a.Cost
	}
	return 0
}

// HeldSince is when the hold was taken: at the first attempt that is still open.
func (a Action) HeldSince() time.Time {
	if i := slices.IndexFunc(a.Attempts, Attempt.unknown); i >= 0 {
		return a.Attempts[i].GrantedAt
	}
	return a.Last().GrantedAt
}

// AttemptsLeft reports whether the key may be granted again.
func (a Action) AttemptsLeft() bool { return len(a.Attempts) < a.Allowed }

// SafeToRetry reports whether the vendor would still know the key for as long as a new lease lasts.
func (a Action) SafeToRetry(now time.Time, lease duration.Duration) bool {
	return a.State() == Unknown && a.keyOutlasts(now.Add(lease.Std()))
}

// recoversItself reports whether an agent can still settle the doubt with no operator.
func (a Action) recoversItself(now time.Time) bool {
	return a.State() == Unknown && (a.Recovery == Lookup || (a.AttemptsLeft() && a.SafeToRetry(now, a.Last().Lease)))
}

// SettlesAt is when no worker can still be in a call, so that "not applied" can be believed.
func (a Action) SettlesAt(settleTime duration.Duration) (at time.Time) {
	for _, t := range a.Attempts {
		if (t.unknown() || t.running()) && t.LeaseUntil.After(at) {
			at = t.LeaseUntil
		}
	}
	return at.Add(settleTime.Std())
}

// CompensationAsked reports whether an operator has asked the agent to undo the action. See also Detail.CompensatedBy.
func (a Action) CompensationAsked() bool {
	return slices.ContainsFunc(a.Findings, func(f Finding) bool { return f.Compensate })
}

// RemoteID is the latest name that the vendor is known to have for the action.
func (a Action) RemoteID() (id string) {
	for _, word := range a.words() {
		if word.RemoteID != "" {
			id = word.RemoteID
		}
	}
	return id
}

func (a Action) words() (words []Word) {
	for _, t := range a.Attempts {
		words = append(words, t.Word)
	}
	for _, f := range a.Findings {
		words = append(words, f.Word)
	}
	return words
}
