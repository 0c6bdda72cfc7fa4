package gate

import (
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
)

// Grant is the permission for one attempt.
type Grant struct {
	AttemptID  string            `json:"attempt_id"`
	TokenID    string            `json:"token_id,omitempty"`
	Lease      duration.Duration `json:"lease"`
	LeaseUntil time.Time         `json:"lease_until"`
	ReviewID   string            `json:"review_id,omitempty"`
	// Inputs includes those of the earlier attempts, unless that makes more than review.MaxInputs. Otherwise an
	// action would grow with the square of its attempts. Action.Inputs gives them all.
	Inputs map[string]string `json:"inputs,omitempty"`
	// Month is the budget month that the attempt's cost belongs to.
	Month string `json:"month,omitempty"`
	// Probe is true if the attempt tests a vendor whose breaker is open.
	Probe bool `json:"probe,omitempty"`
}

// Word is a report of an outcome: the part that a worker's result and a finding have in common.
type Word struct {
	// Cost is nil if the report named none.
	Cost     *money.Amount `json:"cost,omitempty"`
	RemoteID string        `json:"remote_id,omitempty"`
	// Body names the report's [Content], which is kept outside the log so that it can be erased.
	Body string `json:"body,omitempty"`
}

// CostOr returns the cost that the report named, or otherwise if it named none.
func (w Word) CostOr(otherwise money.Amount) money.Amount { return costOr(w.Cost, otherwise) }

// Attempt is one grant, and what is known of it.
type Attempt struct {
	Grant
	Word
	By        string    `json:"by"`
	GrantedAt time.Time `json:"granted_at"`
	// State is what the worker reported, or Unknown if the attempt lapsed. A finding changes only Found.
	State   State     `json:"state"`
	EndedAt time.Time `json:"ended_at,omitzero"`
	// Lapse says why Sluice stopped waiting for the worker, if it did.
	Lapse string `json:"lapse,omitempty"`
	// Reported is true once the worker has sent a result.
	Reported bool `json:"reported,omitempty"`
	// Excused is true if the attempt ended badly through its caller, and not its vendor.
	Excused bool `json:"excused,omitempty"`
	// Found is Applied or NotApplied once a finding has settled the attempt.
	Found string `json:"found,omitempty"`
}

func (a Attempt) running() bool { return a.State == Running }
func (a Attempt) unknown() bool { return a.State == Unknown && a.Found == "" }
func (a Attempt) applied() bool { return a.State == Succeeded || a.Found == Applied }

// Why says how an attempt came to be unknown, or to be charged an estimate.
func (a Attempt) Why() string {
	if a.Lapse != "" {
		return lapseReason(a.Lapse)
	}
	return "its worker could not tell whether it was applied"
}

// Ending says what is known of an attempt, such as "unknown, then found applied".
func (a Attempt) Ending() string {
	found := strings.ReplaceAll(a.Found, "_", " ")
	switch {
	case found == "":
		return string(a.State)
	case a.State == Unknown:
		return "unknown, then found " + found
	default:
		return string(a.State) + ", and found " + found
	}
}
