package budget

import (
	"time"

	"github.com/sluice-console/sluice/internal/money"
)

// Kind says what an entry of the ledger records.
type Kind string

// The kinds of entry. The gate writes the last three, and owners the others.
const (
	Ceiling   Kind = "ceiling"
	TopUp     Kind = "top_up"
	Reduction Kind = "reduction" // It takes back part of an authorization.
	Refund    Kind = "refund"    // It takes back part of the spend.
	Charge    Kind = "charge"    // It is spend that did not pass the gate.

	CeilingChange Kind = "ceiling_change" // Its amount is the budget's own ceiling from then on.
	Closure       Kind = "closure"        // Its amount is the authorization that closing took back.

	Hold    Kind = "hold"
	Spend   Kind = "spend"
	Release Kind = "release"
)

// Word is the kind as a sentence has it.
func (k Kind) Word() string {
	switch k {
	case TopUp:
		return "top-up"
	case CeilingChange:
		return "change of ceilings"
	default:
		return string(k)
	}
}

// adjusts reports whether an entry of this kind is an owner's correction of the books.
func (k Kind) adjusts() bool { return k == Refund || k == Charge || k == Reduction }

// frees reports whether an entry of this kind lets more be spent, and so counts towards the top-up limit.
func (k Kind) frees() bool { return k == TopUp || k == Refund }

// Change is a top-up or an adjustment. Its amount is above zero: the kind gives the direction.
type Change struct {
	Kind   Kind         `json:"kind"`
	Key    string       `json:"key,omitempty"`
	Amount money.Amount `json:"amount"`
	Reason string       `json:"reason"`
	Month  string       `json:"month,omitempty"`
	RunID  string       `json:"run_id,omitempty"`
}

// delta is what the change adds to a balance.
func (c Change) delta() Balance {
	switch c.Kind {
	case Reduction:
		return Balance{Authorized: -c.Amount}
	case Refund:
		return Balance{Spent: -c.Amount}
	case Charge:
		return Balance{Spent: c.Amount}
	default:
		return Balance{Authorized: c.Amount}
	}
}

// Entry is one line of a budget's ledger. It is stored as JSON,
// so a new field must be omitted when empty, or old rows would no longer verify.
type Entry struct {
	Seq      int64        `json:"seq"`
	At       time.Time    `json:"at"`
	Kind     Kind         `json:"kind"`
	Amount   money.Amount `json:"amount"`
	Month    string       `json:"month,omitempty"`
	RunID    string       `json:"run_id,omitempty"`
	By       string       `json:"by"`
	Second   string       `json:"second_owner,omitempty"`
	Reason   string       `json:"reason,omitempty"`
	Key      string       `json:"key,omitempty" doc:"Of the top-up or adjustment, or of the action."`
	ActionID string       `json:"action_id,omitempty"`
	Action   string       `json:"action,omitempty"`
	Vendor   string       `json:"vendor,omitempty"`
	ReviewID string       `json:"review_id,omitempty"`
	Change   Balance      `json:"change" doc:"To the budget's own balance. A top-up for one run leaves that as it is."`
	Balance  Balance      `json:"balance" doc:"The budget's own balance afterwards, for the entry's month if it has months."`

	Ceilings NewCeilings  `json:"ceilings,omitzero" doc:"What a ceiling_change set."`
	Raised   money.Amount `json:"raised,omitempty" doc:"What a ceiling_change counts toward the policy's top_up_limit."`

	Estimated bool `json:"estimated,omitempty" doc:"The spend is an estimate, because a model call ended with no usage."`
}

// byHand reports whether an owner wrote the entry. The gate writes the others.
func (e Entry) byHand() bool { return e.ActionID == "" }

// freed is what the entry counts towards the top-up limit.
func (e Entry) freed() money.Amount {
	if !e.Kind.frees() {
		return e.Raised
	}
	return e.Amount
}

// IsLate reports whether the entry was written after the month that it counts in.
func (e Entry) IsLate() bool { return e.Month != "" && e.Month != e.At.UTC().Format(monthLayout) }
