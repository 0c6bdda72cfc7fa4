package gate

import (
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/queue/budget"
)

// Recovery says how an agent can get past an unknown outcome by itself.
type Recovery string

// The ways to recover.
const (
	NoRecovery Recovery = "none"
	Lookup     Recovery = "lookup"     // The agent can ask the vendor what happened.
	Idempotent Recovery = "idempotent" // The vendor applies one key once, so the agent can retry.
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

// payer names the action in its budget's ledger.
func (r Ref) payer() budget.Payer {
	return budget.Payer{ActionID: r.ActionID, Key: r.Key, Action: r.Name, Vendor: r.Vendor, Origin: r.Origin}
}

// Terms is what a key's first grant fixed for all its attempts.
type Terms struct {
	Ref
	// Digest identifies the action's name and arguments.
	Digest string `json:"digest"`
	// Args names the body that holds the arguments.
	Args string `json:"args,omitempty"`
	// Cost is the amount that an attempt holds.
	Cost     money.Amount `json:"cost,omitempty"`
	Recovery Recovery     `json:"recovery"`
	// KeyUntil is when the vendor forgets an idempotency key.
	KeyUntil    time.Time `json:"key_valid_until,omitzero"`
	MaxAttempts int       `json:"max_attempts"`
	Deadline    time.Time `json:"deadline,omitzero"`
	Blocks      int       `json:"blocks,omitempty"`
	Fallback    Fallback  `json:"fallback,omitzero"`
	Compensates string    `json:"compensates,omitempty"`
}

// changedTerm names the first term that a retry must repeat and that differs in other. It is empty if none differs.
func (t Terms) changedTerm(other Terms) string {
	switch {
	case t.Digest != other.Digest:
		return "action"
	case t.Vendor != other.Vendor:
		return "vendor"
	case t.Budget != other.Budget:
		return "budget"
	case t.Cost != other.Cost:
		return "cost"
	case t.Recovery != other.Recovery:
		return "recovery"
	default:
		return ""
	}
}
