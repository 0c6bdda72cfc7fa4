// Package review is the one queue of everything that waits for a person: its order, votes, claims, deadlines and
// input versions.
//
// An agent asks for an approval with [Service.Submit]. Other slices put their own questions in the queue with [Ask],
// and say how those are decided by giving a [Kind]. People answer with [Service.Decide].
//
// A command appends the events of events.go. The pure functions of apply.go turn each event into the next [Review],
// and tables.go stores that. A replay takes the same path. What an agent sent for people to read is the review's
// [Content], which is kept outside the log so that it can be erased.
package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
)

// State is where a review stands.
type State string

// A review starts as Pending. An unused approval can still move from Approved to Cancelled or Stale.
const (
	Pending   State = "pending"
	Approved  State = "approved"
	Rejected  State = "rejected"
	Answered  State = "answered" // The choice was neither approve nor reject.
	Expired   State = "expired"
	Cancelled State = "cancelled"
	Stale     State = "stale" // An input that it was made from has a newer version.
)

// States lists every state that a review can be in.
var States = []State{Pending, Approved, Rejected, Answered, Expired, Cancelled, Stale}

// These are the values of Terms.OnDeadline. A review that nobody answers is never approved.
const (
	Expire   = "expire"   // The review closes as Expired.
	Escalate = "escalate" // The review stays pending, and is marked overdue.
)

// Terms is what a review asks, apart from its erasable Content. It is part of a released event, so it gains no field.
type Terms struct {
	Kind  KindName `json:"kind"`
	Key   string   `json:"key"`
	Title string   `json:"title"`
	// About names the budget, action, plan or report that the review decides. It is empty for an approval.
	About       string            `json:"about,omitempty"`
	Vendor      string            `json:"vendor,omitempty"` // Only an unknown outcome or a gateway's call has one.
	Action      string            `json:"action,omitempty"`
	Category    string            `json:"category,omitempty"`
	Stated      risk.Level        `json:"stated_irreversibility"`
	Deadline    time.Time         `json:"deadline,omitzero"`
	OnDeadline  string            `json:"on_deadline,omitempty"`
	Blocks      int               `json:"blocks,omitempty"`
	BudgetRisk  *money.Amount     `json:"budget_risk,omitempty"` // It is nil if nobody named an amount.
	RequestedBy string            `json:"requested_by,omitempty"`
	Editable    bool              `json:"editable,omitempty"`
	Choices     []Choice          `json:"choices,omitempty"`
	Inputs      map[string]string `json:"inputs,omitempty"`
	Admission   string            `json:"admission,omitempty"`
	ValidFor    duration.Duration `json:"valid_for,omitempty"`
	trace.Origin
}

// Demands is what the policy's rules require before a review is approved, and which rules said so.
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
	Digest string `json:"digest"` // Digest covers the action's name and arguments.
	Body   string `json:"body"`   // Body is the digest under which the Content is stored.
}

// Review is a question for people, and how far it has got. It is stored as JSON,
// so a new field must be omitted when empty, or old rows would no longer verify.
type Review struct {
	Terms
	RoundTerms
	Demands
	Version
	Routing
	ID       string `json:"id"`
	Project  string `json:"project"`
	State    State  `json:"state"`
	Revision int    `json:"revision"`
	// Asked is the version that was submitted. It is zero until an edit replaces that version.
	Asked       Version   `json:"asked,omitzero"`
	SubmittedBy string    `json:"submitted_by"`
	CreatedAt   time.Time `json:"created_at"`
	// OpenedAt is when the review last entered the queue. Reopening makes it later than CreatedAt.
	OpenedAt time.Time `json:"opened_at"`
	ClosedAt time.Time `json:"closed_at,omitzero"`
	// MovedSeq is the sequence number of the event that last changed the state.
	MovedSeq int64     `json:"moved_seq"`
	Overdue  bool      `json:"overdue,omitempty"`
	Votes    []Vote    `json:"votes,omitempty"`
	Decision *Decision `json:"decision,omitempty"`
	Claim    Claim     `json:"claim,omitzero"`
	// AnswerBody is the digest under which a question's answer is stored.
	AnswerBody   string `json:"answer_body,omitempty"`
	SupersededBy string `json:"superseded_by,omitempty"`
	// Turn stands in for MovedSeq in the order of the queue, where a round has kept the place of the one before it.
	Turn int64 `json:"turn,omitempty"`
	// Reason says why the review is cancelled or stale.
	Reason     string    `json:"reason,omitempty"`
	ValidUntil time.Time `json:"valid_until,omitzero"`
	// UsedBy is the ID of the action that took the approval through the gate.
	UsedBy string `json:"used_by,omitempty"`
	Price  Price  `json:"price,omitzero"`
	// CountedBy names the rules whose up_to counted the review's automatic approval.
	CountedBy []string `json:"counted_by,omitempty"`
	// Allowance is set if an allowance approved the review. NotAllowed says why one for the same work did not.
	Allowance  AllowanceUse `json:"allowance,omitzero"`
	NotAllowed string       `json:"not_allowed,omitempty"`
	// GaveAllowance is the ID of the allowance that was given with the review's approval.
	GaveAllowance string `json:"gave_allowance,omitempty"`
	// OutsideScope has the patterns of a limited token that asked with no action, which they therefore could not check.
	OutsideScope []string `json:"outside_scope,omitempty"`
	// SharedWith names the people and tokens that asked for the private work which the review is about.
	SharedWith []string `json:"shared_with,omitempty"`
	// Owner is the person whose agent asked. See owner.go.
	Owner string `json:"owner,omitempty"`
}

// Vote is one person's choice.
type Vote struct {
	Choice   string        `json:"choice"`
	By       string        `json:"by"`
	At       time.Time     `json:"at"`
	Note     string        `json:"note,omitempty"`
	Amount   *money.Amount `json:"amount,omitempty"`
	Revision int           `json:"revision" doc:"The revision that the person had read."`
	Team     string        `json:"team,omitempty" doc:"The team whose review it was when the vote was cast."`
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

// Waited is how long the review has been in the queue. For a closed review, it is how long it was there.
func (r Review) Waited(now time.Time) time.Duration {
	until := now
	if r.State != Pending {
		until = r.ClosedAt
	}
	return max(0, until.Sub(r.OpenedAt))
}

// Ending says how a review that is no longer pending ended: "approved by omar".
func (r Review) Ending() string {
	switch {
	case r.State == Expired:
		return "expired with no decision"
	case r.State == Cancelled || r.State == Stale:
		return strings.TrimSuffix(string(r.State)+": "+r.Reason, ": ")
	case r.UnderAllowance():
		return "approved " + UnderAllowanceOf(r.Decision.By)
	case r.Decision.Automatic:
		return fmt.Sprintf("%s automatically: %s", r.State, r.Decision.Note)
	case r.Kind == Budget && r.Decision.Amount != nil:
		return fmt.Sprintf("answered by %s, who granted %s", r.Decision.By, r.Decision.Amount)
	case r.SentBack():
		return "sent back for changes by " + r.Decision.By
	case r.Kind == Question && r.State == Rejected:
		return "declined by " + r.Decision.By
	case r.State == Answered && r.Kind != Question:
		return fmt.Sprintf("answered “%s” by %s", r.ChoiceLabel(r.Decision.Choice), r.Decision.By)
	default:
		return fmt.Sprintf("%s by %s", r.State, r.Decision.By)
	}
}

// IsAgentsChoice reports whether the agent offered the choice with this ID.
func (t Terms) IsAgentsChoice(id string) bool {
	return slices.ContainsFunc(t.Choices, func(choice Choice) bool { return choice.ID == id })
}

// ChoiceLabel names a choice for people: by the agent's label, or else by its ID with spaces for underscores.
func (t Terms) ChoiceLabel(id string) string {
	for _, choice := range t.Choices {
		if choice.ID == id {
			return cmp.Or(choice.Label, id)
		}
	}
	return strings.ReplaceAll(id, "_", " ")
}

// askedDigest is the digest of the action as it was submitted, before any edit.
func (r Review) askedDigest() string { return cmp.Or(r.Asked.Digest, r.Digest) }
