package gate

import (
	"maps"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/policy"
)

// State is how far an action, or one attempt at it, has got.
type State string

// The states.
const (
	Running   State = "running"
	Succeeded State = "succeeded"
	Failed    State = "failed" // It was surely not applied.
	Unknown   State = "unknown"
)

// States lists every state.
var States = []State{Running, Succeeded, Failed, Unknown}

// Action is one side effect under one key. It is stored as JSON,
// so a new field must be omitted when empty, or old rows would no longer verify.
type Action struct {
	Terms
	Project  string    `json:"project"`
	Seq      int64     `json:"seq"`
	Attempts []Attempt `json:"attempts"`
	Findings []Finding `json:"findings,omitempty"`
	// Allowed is MaxAttempts plus the attempts that an operator has added.
	Allowed      int          `json:"allowed"`
	Spent        money.Amount `json:"spent,omitempty"`
	UnknownSince time.Time    `json:"unknown_since,omitzero"`
	// OutcomeReviewID is the latest review that asked an operator about the outcome.
	OutcomeReviewID string `json:"outcome_review_id,omitempty"`
	// Escalated is true while the outcome review is pending.
	Escalated    bool      `json:"escalated,omitempty"`
	Contradicted bool      `json:"contradicted,omitempty"`
	UpdatedAt    time.Time `json:"updated_at"`
	// Relayed is true if the gateway makes the call. See relay.go.
	Relayed bool `json:"relayed,omitempty"`
	// PricedBy names the rule that set the action's cost, or else its budget.
	PricedBy string `json:"priced_by,omitempty"`
	// LeastCost is the cost that a rule set. An agent cannot report a lower one.
	LeastCost money.Amount `json:"least_cost,omitempty"`
	// SecondPayments are the vendor's IDs of the further payments that statements have listed under the action's key.
	SecondPayments []string     `json:"second_payments,omitempty"`
	Corrections    []Correction `json:"corrections,omitempty"`
	// Privacy is zero unless the action is a private team's work.
	Privacy policy.Privacy `json:"privacy,omitzero"`
	// Estimate is set for a metered call, and is charged if its lease lapses.
	Estimate *money.Amount `json:"estimate,omitempty"`
}

// State is the state of all the attempts together. Success is final, and a later failure does not make an earlier
// unknown attempt known.
func (a Action) State() State {
	switch {
	case a.anyAttempt(Attempt.applied):
		return Succeeded
	case a.anyAttempt(Attempt.running):
		return Running
	case a.anyAttempt(Attempt.unknown):
		return Unknown
	default:
		return Failed
	}
}

func (a Action) anyAttempt(test func(Attempt) bool) bool {
	return slices.ContainsFunc(a.Attempts, test)
}

// Last is the latest attempt, the only one that can be running.
func (a Action) Last() Attempt { return a.Attempts[len(a.Attempts)-1] }

// Inputs returns a new map with every input that an attempt has named, at the version that was named last.
func (a Action) Inputs() map[string]string {
	inputs := map[string]string{}
	for _, attempt := range a.Attempts {
		maps.Copy(inputs, attempt.Inputs)
	}
	return inputs
}

// CreatedAt is when the first attempt was granted.
func (a Action) CreatedAt() time.Time { return a.Attempts[0].GrantedAt }

func (a Action) attemptIndex(attemptID string) int {
	return slices.IndexFunc(a.Attempts, func(attempt Attempt) bool { return attempt.AttemptID == attemptID })
}

// findAttempt returns the attempt that a caller names, or a refusal if the action has no such attempt.
func (a Action) findAttempt(attemptID string) (Attempt, error) {
	i := a.attemptIndex(attemptID)
	if i < 0 {
		const format = "%s has no attempt %.80q; send the attempt_id of your grant"
		return Attempt{}, a.refusal("attempt_closed", format, a.Key, attemptID).At("attempt_id")
	}
	return a.Attempts[i], nil
}

// keyValidAt reports whether the vendor would still recognize the action's idempotency key at a time.
func (a Action) keyValidAt(at time.Time) bool {
	return a.Recovery == Idempotent && a.KeyUntil.After(at)
}

// appliedExactlyOnce reports whether an attempt was applied and the vendor treats all the others as repeats of it.
// The outcomes of the others then no longer matter.
func (a Action) appliedExactlyOnce() bool {
	if !a.anyAttempt(Attempt.applied) {
		return false
	}
	last := a.Last()
	return a.keyValidAt(last.GrantedAt.Add(last.Lease.Std()))
}

// InDoubt reports whether some attempt may have had an effect that nobody has accounted for.
// That is so of every unknown action, and of one that is running again to recover.
func (a Action) InDoubt() bool { return a.anyAttempt(Attempt.unknown) && !a.appliedExactlyOnce() }

// unsettled reports whether the action is in doubt, or has a running attempt whose outcome matters.
func (a Action) unsettled() bool {
	return a.InDoubt() || (a.Last().running() && !a.appliedExactlyOnce())
}

// Held is the money set aside for the action. All its running and unknown attempts share one hold.
func (a Action) Held() money.Amount {
	if a.unsettled() {
		return a.Cost
	}
	return 0
}

// HeldSince is when the hold was taken: at the first attempt that is still unknown, or else at the last.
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
	return a.State() == Unknown && a.keyValidAt(now.Add(lease.Std()))
}

// agentCanRecover reports whether an agent can still settle an unknown outcome without an operator.
func (a Action) agentCanRecover(now time.Time) bool {
	if a.State() != Unknown {
		return false
	}
	return a.Recovery == Lookup || (a.AttemptsLeft() && a.SafeToRetry(now, a.Last().Lease))
}

// SettlesAt is when no worker can still be in a call, so that "not applied" can be believed.
func (a Action) SettlesAt(settleTime duration.Duration) time.Time {
	var lastLeaseEnd time.Time
	for _, attempt := range a.Attempts {
		if (attempt.unknown() || attempt.running()) && attempt.LeaseUntil.After(lastLeaseEnd) {
			lastLeaseEnd = attempt.LeaseUntil
		}
	}
	return lastLeaseEnd.Add(settleTime.Std())
}

// CompensationAsked reports whether an operator has asked the agent to undo the action. See also Detail.CompensatedBy.
func (a Action) CompensationAsked() bool {
	return slices.ContainsFunc(a.Findings, func(f Finding) bool { return f.Compensate })
}

// RemoteID is the latest name that the vendor is known to have for the action.
func (a Action) RemoteID() string {
	var id string
	for _, report := range a.reports() {
		if report.RemoteID != "" {
			id = report.RemoteID
		}
	}
	return id
}

// reports lists what the attempts' results say of the outcome, and then what the findings say.
func (a Action) reports() []Word {
	var reports []Word
	for _, attempt := range a.Attempts {
		reports = append(reports, attempt.Word)
	}
	for _, finding := range a.Findings {
		reports = append(reports, finding.Word)
	}
	return reports
}
