package review

import (
	"fmt"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/store"
)

// The subject of each of these events is a review, so they are in its history, and whoever may not see that review
// does not see them.

// AllowanceGiven records an allowance. Its subject is the review that was approved with it.
type AllowanceGiven struct{ AllowanceTerms }

// AllowanceUsed records that an allowance covers its subject. The decision follows, in the name of the giver.
type AllowanceUsed struct {
	AllowanceUse
	By     string       `json:"by"`
	Amount money.Amount `json:"amount,omitempty"` // This much is taken from the total.
}

// AllowanceSkipped records why its subject needs a person, although an allowance is for that work.
type AllowanceSkipped struct {
	ID  string `json:"allowance_id"`
	By  string `json:"by"`
	Why string `json:"why"`
}

// AllowanceEnded records that an allowance was ended before its time. Its subject is that of AllowanceGiven.
type AllowanceEnded struct {
	ID      string `json:"allowance_id"`
	Reason  string `json:"reason"`
	Revoked bool   `json:"revoked,omitempty"`
}

func (AllowanceGiven) EventType() string   { return "review.allowance_given" }
func (AllowanceUsed) EventType() string    { return "review.allowance_used" }
func (AllowanceSkipped) EventType() string { return "review.allowance_skipped" }
func (AllowanceEnded) EventType() string   { return "review.allowance_ended" }

func (e AllowanceGiven) Describe() string {
	text := fmt.Sprintf("allowed more of %s in this run for %s", e.Action, e.For)
	if e.Count > 0 {
		text += fmt.Sprintf(", at most %d", e.Count)
	}
	if e.Total != nil {
		text += fmt.Sprintf(", up to %s in all", e.Total)
	}
	return text
}

func (e AllowanceUsed) Describe() string { return "found that " + e.By + "'s allowance covers this" }

func (e AllowanceSkipped) Describe() string { return "found that " + e.reason() }

func (e AllowanceEnded) Describe() string {
	if e.Revoked {
		return "revoked the allowance"
	}
	return "ended the allowance: " + e.Reason
}

func (e AllowanceSkipped) reason() string {
	return e.By + "'s allowance does not cover this, because " + e.Why
}

func (e AllowanceGiven) apply(r *Review, _ store.Event)   { r.GaveAllowance = e.ID }
func (e AllowanceUsed) apply(r *Review, _ store.Event)    { r.Allowance = e.AllowanceUse }
func (e AllowanceSkipped) apply(r *Review, _ store.Event) { r.NotAllowed = e.reason() }
