package budget

import (
	"fmt"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/store"
)

// Created records a new budget. Its name is the subject of every event here.
type Created struct {
	Terms
}

// Authorized records a top-up or an adjustment, and the owners who answer for it.
type Authorized struct {
	Change
	By       string `json:"by"`
	Second   string `json:"second_owner,omitempty"`
	ReviewID string `json:"review_id,omitempty"`
}

// ToppedUp records more money.
type ToppedUp struct{ Authorized }

// Adjusted records a correction: a reduction, a refund or a charge.
type Adjusted struct{ Authorized }

// Payer names the action that money is held or spent for.
type Payer struct {
	ActionID string `json:"action_id,omitempty"` // It is empty for a key that was never granted.
	Key      string `json:"key"`
	Action   string `json:"action"`
	Vendor   string `json:"vendor,omitempty"`
	trace.Origin
}

// CallName names the call for a person: by its key, or by its action if the gateway made up the key.
func (p Payer) CallName() string {
	if ids.IsGatewayKey(p.Key) && p.Action != "" {
		return p.Action
	}
	return p.Key
}

// Held records money set aside for an action.
type Held struct {
	Payer
	Month  string       `json:"month,omitempty"`
	Amount money.Amount `json:"amount"`
}

// Settled records what an action really cost, and the hold that this releases.
// Spent is negative where a later word lowers a cost that had been assumed.
type Settled struct {
	Payer
	Month    string       `json:"month,omitempty"`
	Released money.Amount `json:"released,omitempty"`
	Spent    money.Amount `json:"spent,omitempty"`
}

// Exhausted records that a call did not fit under a ceiling, and the one review that this opened.
type Exhausted struct {
	Payer
	Scope    Scope        `json:"ceiling"`
	Balance  Balance      `json:"balance"`
	Needed   money.Amount `json:"needed"`
	ReviewID string       `json:"review_id"`
}

// Requested records a top-up or refund that waits in the queue for an owner.
type Requested struct {
	Change
	Scope Scope `json:"ceiling"`
	// Owner is who proposed it, if an owner did and a second must agree.
	Owner    string `json:"owner,omitempty"`
	ReviewID string `json:"review_id"`
}

// Answered records the end of a review of kind budget, be it an escalation or a request.
type Answered struct {
	trace.Origin
	Scope      Scope  `json:"ceiling"`
	ReviewID   string `json:"review_id"`
	Escalation bool   `json:"escalation,omitempty"`
	Choice     string `json:"choice,omitempty"` // It is empty if the question was withdrawn.
}

func (Created) EventType() string   { return "budget.created" }
func (ToppedUp) EventType() string  { return "budget.topped_up" }
func (Adjusted) EventType() string  { return "budget.adjusted" }
func (Held) EventType() string      { return "budget.held" }
func (Settled) EventType() string   { return "budget.settled" }
func (Exhausted) EventType() string { return "budget.exhausted" }
func (Requested) EventType() string { return "budget.requested" }
func (Answered) EventType() string  { return "budget.answered" }

func (e Created) Describe() string {
	return fmt.Sprintf("created the budget, with a ceiling of %s", e.Ceiling)
}

func (e Held) Describe() string { return fmt.Sprintf("held %s for %s", e.Amount, e.Key) }

func (e Authorized) Describe() string {
	return store.WithNote(fmt.Sprintf("recorded a %s of %s", e.Kind.Word(), e.Amount), e.Reason)
}

func (e Settled) Describe() string {
	if e.Spent == 0 {
		return fmt.Sprintf("released the %s held for %s", e.Released, e.Key)
	}
	return fmt.Sprintf("spent %s on %s", e.Spent, e.Key)
}

func (e Exhausted) Describe() string {
	return fmt.Sprintf("needed %s for %s, which %s does not have", e.Needed, e.Key, e.Scope)
}

func (e Requested) Describe() string {
	return store.WithNote(fmt.Sprintf("asked for a %s of %s", e.Kind.Word(), e.Amount), e.Reason)
}

func (e Answered) Describe() string {
	if e.Choice == "" {
		return "dropped the question about " + e.Scope.String()
	}
	return fmt.Sprintf("answered %s for %s", e.Choice, e.Scope)
}
