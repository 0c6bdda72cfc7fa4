// Package review is the one queue of everything that waits for a person:
// its order, votes, claims, deadlines and input versions.
package review

import (
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
)

// State is where a review stands.
type State string

// The states.
const (
	Pending   State = "pending"
	Approved  State = "approved"
	Rejected  State = "rejected"
	Answered  State = "answered" // with any other choice
	Expired   State = "expired"
	Cancelled State = "cancelled"
	Stale     State = "stale"
)

// States lists them all.
var States = []State{Pending, Approved, Rejected, Answered, Expired, Cancelled, Stale}

// What happens at the deadline. Silence never approves.
const (
	Expire   = "expire"
	Escalate = "escalate"
)

// Terms is what a review asks, apart from its erasable Content.
type Terms struct {
	Kind  KindName `json:"kind"`
	Key   string   `json:"key"`
	Title string   `json:"title"`
	// About names what another kind's review decides: a budget, an action, a report.
	About       string            `json:"about,omitempty"`
	Vendor      string            `json:"vendor,omitempty"` // of an unknown outcome
	Action      string            `json:"action,omitempty"`
	Category    string            `json:"category,omitempty"`
	Stated      risk.Level        `json:"stated_irreversibility"`
	Deadline    time.Time         `json:"deadline,omitzero"`
	OnDeadline  string            `json:"on_deadline,omitempty"`
	Blocks      int               `json:"blocks,omitempty"`
	BudgetRisk  *money.Amount     `json:"budget_risk,omitempty"` // nil if it named no amount
	RequestedBy string            `json:"requested_by,omitempty"`
	Editable    bool              `json:"editable,omitempty"`
	Choices     []Choice          `json:"choices,omitempty"`
	Inputs      map[string]string `json:"inputs,omitempty"`
	Admission   string            `json:"admission,omitempty"`
	ValidFor    duration.Duration `json:"valid_for,omitempty"`
	trace.Origin
}

// Demands is what the policy's rules made of a review.
type Demands struct {
	Irreversibility risk.Level     `json:"irreversibility"`
	Quorum          int            `json:"quorum"`
	Roles           []policy.Role  `json:"roles,omitempty"`
	Individual      bool           `json:"individual,omitempty"`
	Rules           []policy.Match `json:"rules,omitempty"`
	PolicyVersion   int            `json:"policy_version,omitempty"`
}

// Version identifies what is being decided.
type Version struct {
	Digest string `json:"digest"` // of the action
	Body   string `json:"body"`   // of the stored Content
}

// Review is a question for people, and how far it has got. It is stored as JSON,
// so a new field must be omitted when empty, or old rows would no longer verify.
type Review struct {
	Terms
	Demands
	Version
	ID          string    `json:"id"`
	Project     string    `json:"project"`
	State       State     `json:"state"`
	Revision    int       `json:"revision"`
	Asked       Version   `json:"asked,omitzero"` // set once an edit has replaced it
	SubmittedBy string    `json:"submitted_by"`
	CreatedAt   time.Time `json:"created_at"`
	OpenedAt    time.Time `json:"opened_at"` // later than CreatedAt once reopened
	ClosedAt    time.Time `json:"closed_at,omitzero"`
	MovedSeq    int64     `json:"moved_seq"` // the event at which it last entered or left the queue
	Overdue     bool      `json:"overdue,omitempty"`
	Votes       []Vote    `json:"votes,omitempty"`
	Decision    *Decision `json:"decision,omitempty"`
	Claim       Claim     `json:"claim,omitzero"`
	Reason      string    `json:"reason,omitempty"` // why it is cancelled or stale
	ValidUntil  time.Time `json:"valid_until,omitzero"`
	UsedBy      string    `json:"used_by,omitempty"` // the action that took the approval through the gate
	Price       Price     `json:"price,omitzero"`
	CountedBy   []string  `json:"counted_by,omitempty"` // the rules whose up_to counted its automatic approval
}

// Vote is one person's choice.
type Vote struct {
	Choice   string        `json:"choice"`
	By       string        `json:"by"`
	At       time.Time     `json:"at"`
	Note     string        `json:"note,omitempty"`
	Amount   *money.Amount `json:"amount,omitempty"`
	Revision int           `json:"revision" doc:"The revision that the person had read."`
}

// Decision is the vote that closed a review.
type Decision struct {
	Vote
	Automatic bool `json:"automatic,omitempty" doc:"Made by a rule or by Sluice, and by no person."`
}

// Claim tells colleagues who is looking. It blocks nobody.
type Claim struct {
	By    string    `json:"by"`
	Until time.Time `json:"until"`
}

// ClaimedBy names who is looking at the review, if anyone is.
func (r Review) ClaimedBy(now time.Time) string {
	if r.State == Pending && now.Before(r.Claim.Until) {
		return r.Claim.By
	}
	return ""
}

// AtRisk is the money that the review named, or zero.
func (t Terms) AtRisk() money.Amount {
	if t.BudgetRisk == nil {
		return 0
	}
	return *t.BudgetRisk
}

// Edited reports whether a person has changed the arguments.
func (r Review) Edited() bool { return r.Asked.Digest != "" && r.Asked.Digest != r.Digest }

// IsUnusedApproval reports whether the review is approved and no action has taken it through the gate.
func (r Review) IsUnusedApproval() bool {
	return r.Kind == Approval && r.State == Approved && r.UsedBy == ""
}

// Lapsed reports whether an unused approval has outlived its valid_for.
func (r Review) Lapsed(now time.Time) bool { return r.IsUnusedApproval() && !now.Before(r.ValidUntil) }

// CanStillAct reports whether the review may yet lead to its action, and so may be cancelled or go stale.
func (r Review) CanStillAct() bool { return r.State == Pending || r.IsUnusedApproval() }

// Waited is how long the review has waited for a person, or did.
func (r Review) Waited(now time.Time) time.Duration {
	if r.State != Pending {
		now = r.ClosedAt
	}
	return max(0, now.Sub(r.OpenedAt))
}
