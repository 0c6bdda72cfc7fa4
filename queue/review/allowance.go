package review

import (
	"cmp"
	"fmt"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
)

// An allowance is a person's approval of more of what they have just approved. It starts with their vote
// (allowance_give.go), and approves later reviews as they are submitted (allowance_cover.go), until its time is over or
// something ends it (allowance_end.go).
//
// A project's commands are serial, and one command both checks what is left and records the use. So an allowance is
// exact, however many reviews arrive at once. A use is never given back, even if its approval is cancelled.

// These bound the allowances that one command may have to read or end.
const (
	mostAllowancesInRun     = 100
	mostAllowancesInProject = 1000
)

// MaxAllowanceCount is the highest count that an allowance can be given.
const MaxAllowanceCount = 10_000

const maxSameArguments = 50

// Allow is the part of a ballot that asks for an allowance.
type Allow struct {
	For   duration.Duration `json:"for" doc:"How long it lasts. At most the policy's reviews.allow_for."`
	Count *int              `json:"count,omitempty" doc:"How many later reviews it approves. Without it, any number."`
	Total *money.Amount     `json:"total,omitempty" doc:"How much they may put at risk in all. It then covers only reviews that have an amount."`
	Same  []string          `json:"same,omitzero" doc:"The arguments that must keep their values. Without it, all must. With [], none."`
}

// validate accepts a nil Allow. choice is the ballot's.
func (a *Allow) validate(choice string) error {
	switch {
	case a == nil:
		return nil
	case choice != Approve:
		return problem.Field("allow", "goes only with the choice approve")
	case a.For <= 0:
		return problem.Field("allow.for", "is required: say how long the allowance lasts, such as 1h")
	case a.Total != nil && *a.Total <= 0:
		return problem.Field("allow.total", "must be above zero")
	}
	if a.Count != nil {
		if err := check.Between("allow.count", *a.Count, 1, MaxAllowanceCount); err != nil {
			return err
		}
	}
	if err := check.Count("allow.same", len(a.Same), maxSameArguments); err != nil {
		return err
	}
	for i, name := range a.Same {
		if err := check.Key(fmt.Sprintf("allow.same[%d]", i), name); err != nil {
			return err
		}
	}
	return nil
}

// AllowanceTerms is what an allowance covers. It holds no value of an argument, since the log cannot be erased.
type AllowanceTerms struct {
	ID      string `json:"allowance_id"`
	Agent   string `json:"agent"` // It is the submitter, as the log records an actor.
	TokenID string `json:"token_id"`
	RunID   string `json:"run_id"`
	Action  string `json:"action"`
	Vendor  string `json:"vendor,omitempty"` // Only the review of a gateway's call has one.
	Team    string `json:"team,omitempty"`
	Private bool   `json:"private,omitempty"`
	// Frees is false if the arguments must be the same as a whole. If it is true, only those in Same must.
	Frees bool     `json:"frees,omitempty"`
	Same  []string `json:"same,omitempty"`
	// Values is a keyed hash of the values that must stay the same.
	Values string            `json:"values"`
	For    duration.Duration `json:"for"`
	Count  int               `json:"count,omitempty"` // Zero sets no limit.
	Total  *money.Amount     `json:"total,omitempty"`

	// The rest is what the person saw of the first review. A later one must not ask for more.
	Amount          *money.Amount `json:"amount,omitempty"`
	Irreversibility risk.Level    `json:"irreversibility"`
	Rules           []SeenRule    `json:"rules,omitempty"`
	Shell           bool          `json:"shell,omitempty"`
	// Body names the content of that review, where people can read the values.
	Body string `json:"body"`
}

// SeenRule is a rule that applied to a review. One that could not be evaluated is not the same as one that held.
type SeenRule struct {
	Name   string `json:"name"`
	Failed bool   `json:"failed,omitempty"`
}

// Allowance is an allowance as it stands.
type Allowance struct {
	AllowanceTerms
	Project  string    `json:"project"`
	ReviewID string    `json:"review_id"` // The allowance was given with this review's approval.
	By       string    `json:"by"`
	GivenAt  time.Time `json:"given_at"`
	Seq      int64     `json:"seq"`

	// These change, so they are columns of their own and no part of the stored JSON.
	Used    int          `json:"-"`
	Spent   money.Amount `json:"-"` // It sums what its uses put at risk, if it has a total.
	EndedAt time.Time    `json:"-"` // It is zero unless something ended the allowance before its time.
	Ending  string       `json:"-"` // It says what ended it: "revoked by dana".
	Revoked bool         `json:"-"`
}

// AllowanceState is where an allowance stands.
type AllowanceState string

// Only an active allowance approves anything. One that is used up may still have unused approvals.
const (
	AllowanceActive   AllowanceState = "active"
	AllowanceUsedUp   AllowanceState = "used_up"
	AllowanceExpired  AllowanceState = "expired"
	AllowanceRevoked  AllowanceState = "revoked"
	AllowanceCutShort AllowanceState = "ended" // A cancelled run, a restore or the like ended it.
)

// Until is when the allowance expires.
func (a Allowance) Until() time.Time { return a.GivenAt.Add(a.For.Std()).Truncate(time.Microsecond) }

// InForce reports whether the allowance has neither expired nor been ended. It may be used up.
func (a Allowance) InForce(now time.Time) bool { return a.EndedAt.IsZero() && now.Before(a.Until()) }

// State says where the allowance stands.
func (a Allowance) State(now time.Time) AllowanceState {
	switch {
	case a.Revoked:
		return AllowanceRevoked
	case !a.EndedAt.IsZero():
		return AllowanceCutShort
	case !a.InForce(now):
		return AllowanceExpired
	case a.countIsUsed() || (a.Total != nil && a.Spent >= *a.Total):
		return AllowanceUsedUp
	default:
		return AllowanceActive
	}
}

func (a Allowance) countIsUsed() bool { return a.Count > 0 && a.Used >= a.Count }

// AllowanceUse marks a review that an allowance approved.
type AllowanceUse struct {
	ID string `json:"allowance_id"`
	// NoCost is set if the allowance frees arguments and has no total. The gate then lets the action cost nothing.
	NoCost bool `json:"no_cost,omitempty"`
	// Lapsed is set once the approval has been ended before its time.
	Lapsed bool `json:"lapsed,omitempty"`
}

// UnderAllowance reports whether an allowance approved the review, so that nobody read it.
func (r Review) UnderAllowance() bool { return r.Allowance.ID != "" }

// ReadByPerson reports whether a person's own vote decided the review, and not a rule or an allowance.
func (r Review) ReadByPerson() bool {
	return r.Decision != nil && !r.decidedByRule() && !r.UnderAllowance()
}

// UnderAllowanceOf words an approval that a person's allowance gave.
func UnderAllowanceOf(person string) string { return "under " + person + "'s allowance" }

// count is the limit on uses as the terms store it.
func (a *Allow) count() int { return *cmp.Or(a.Count, new(0)) }
