package client

import (
	"encoding/json"
	"time"
)

// ReviewRequest asks people to approve one action, or to answer a question. Only Key and Title are required.
type ReviewRequest struct {
	// Key is your stable name for this question. Asking again with it gives the same review.
	Key             string            `json:"key"`
	Title           string            `json:"title"`
	Summary         string            `json:"summary,omitempty"` // Markdown
	Action          *Action           `json:"action,omitempty"`
	Category        string            `json:"category,omitempty"`
	Team            string            `json:"team,omitempty"` // applies only where no rule names one
	Irreversibility Irreversibility   `json:"irreversibility,omitempty"`
	Deadline        time.Time         `json:"deadline,omitzero"`
	Timeout         Duration          `json:"timeout,omitempty"`     // instead of Deadline
	OnDeadline      string            `json:"on_deadline,omitempty"` // "expire" (the default) or "escalate"
	Blocks          int               `json:"blocks,omitempty"`      // downstream tasks that wait for this
	BudgetRisk      Money             `json:"budget_risk,omitempty"`
	RequestedBy     string            `json:"requested_by,omitempty"` // a person, who then cannot approve it
	Editable        bool              `json:"editable,omitempty"`
	Choices         []Choice          `json:"choices,omitempty"` // besides approve and reject
	Inputs          map[string]string `json:"inputs,omitempty"`
	Admission       string            `json:"admission,omitempty"`
	ValidFor        Duration          `json:"valid_for,omitempty"`
	Metadata        any               `json:"metadata,omitempty"`
	Facts           any               `json:"facts,omitempty"` // an object that the policy's rules can read
	Evidence        []Evidence        `json:"evidence,omitempty"`
	RunID           string            `json:"run_id,omitempty"`
	TraceID         string            `json:"trace_id,omitempty"`
	RootTraceID     string            `json:"root_trace_id,omitempty"`

	Question   *Question `json:"question,omitempty"`   // instead of Action
	Revisable  bool      `json:"revisable,omitempty"`  // a reviewer may send it back: see Review.SentBack
	Supersedes string    `json:"supersedes,omitempty"` // the ID of your earlier review, which this one cancels
}

// Choice is an answer to offer.
type Choice struct {
	ID    string `json:"id"`
	Label string `json:"label,omitempty"`
}

// ReviewState is where a review stands.
type ReviewState string

// The states of a review.
const (
	Pending   ReviewState = "pending"
	Approved  ReviewState = "approved"
	Rejected  ReviewState = "rejected"
	Answered  ReviewState = "answered" // with values, a request for changes, or one of the request's own Choices
	Expired   ReviewState = "expired"
	Cancelled ReviewState = "cancelled"
	Stale     ReviewState = "stale"
)

// Review is a question for people, and how far it has got.
type Review struct {
	ID              string             `json:"id"`
	URL             string             `json:"url"`
	Key             string             `json:"key"`
	Kind            string             `json:"kind"`
	State           ReviewState        `json:"state"`
	Revision        int                `json:"revision"`
	Digest          string             `json:"digest"`
	Title           string             `json:"title"`
	Summary         string             `json:"summary"`
	Action          *ReviewedAction    `json:"action"`
	Category        string             `json:"category"`
	Irreversibility Irreversibility    `json:"irreversibility"`
	Deadline        time.Time          `json:"deadline,omitzero"`
	Overdue         bool               `json:"overdue"`
	Blocks          int                `json:"blocks"`
	BudgetRisk      Money              `json:"budget_risk"`
	Budget          string             `json:"budget"` // that a rule pays for it from
	Editable        bool               `json:"editable"`
	Choices         []Choice           `json:"choices"`
	Metadata        json.RawMessage    `json:"metadata"`
	Facts           json.RawMessage    `json:"facts"`
	Evidence        []ReviewedEvidence `json:"evidence"`
	Inputs          map[string]string  `json:"inputs"`
	About           string             `json:"about"` // for other kinds than approval: the budget, action, plan or report
	RunID           string             `json:"run_id"`
	TraceID         string             `json:"trace_id"`
	RootTraceID     string             `json:"root_trace_id"`
	RequestedBy     string             `json:"requested_by"`
	SubmittedBy     string             `json:"submitted_by"`
	CreatedAt       time.Time          `json:"created_at"`
	ClosedAt        time.Time          `json:"closed_at,omitzero"`
	Rules           []MatchedRule      `json:"rules"`
	Quorum          int                `json:"quorum"`
	Votes           []Vote             `json:"votes"`
	Decision        *Decision          `json:"decision"`
	Reason          string             `json:"reason"` // why it is cancelled or stale
	ValidUntil      time.Time          `json:"valid_until,omitzero"`
	Lapsed          bool               `json:"lapsed"`    // the approval was not used by ValidUntil; Reopen asks again
	ActionID        string             `json:"action_id"` // the action that used the approval

	Question     *Question `json:"question,omitempty"`
	Revisable    bool      `json:"revisable,omitempty"`
	Supersedes   string    `json:"supersedes,omitempty"`
	SupersededBy string    `json:"superseded_by,omitempty"`
	Round        int       `json:"round,omitempty"` // 1, or one more than that of the review that it supersedes

	Team           string          `json:"team,omitempty"` // empty if any approver may decide
	Private        bool            `json:"private,omitempty"`
	EscalatedTo    []string        `json:"escalated_to,omitempty"` // teams that may decide in its place
	NextEscalation *EscalationStep `json:"next_escalation,omitempty"`

	// OutsideScope is set if a limited token asked with no action. It has the patterns that the token is limited to.
	OutsideScope []string `json:"outside_scope,omitempty"`
	// GaveAllowance is the ID of the allowance that was given with this review's approval.
	GaveAllowance string `json:"gave_allowance,omitempty"`
	// Owner is the person whose agent asked, if its token has an owner.
	Owner string `json:"owner,omitempty"`
}

// ReviewedAction is the action as it now stands. A reviewer may have changed Args, so act on these.
type ReviewedAction struct {
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

// ReviewedEvidence is Evidence as it comes back, with every digit of its content.
type ReviewedEvidence struct {
	Label   string          `json:"label"`
	Type    string          `json:"type"`
	Content json.RawMessage `json:"content"`
}

// MatchedRule is a rule of the policy that shaped a review.
type MatchedRule struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Approved reports whether the action may go ahead, which it may not once the approval has lapsed.
func (r Review) Approved() bool { return r.State == Approved && !r.Lapsed }

// Vote is one person's choice.
type Vote struct {
	Choice string    `json:"choice"`
	By     string    `json:"by"`
	At     time.Time `json:"at"`
	Note   string    `json:"note"`
	Amount Money     `json:"amount"`
	Team   string    `json:"team,omitempty"` // whose review it was when the vote was cast
}

// Decision is the vote that closed a review.
type Decision struct {
	Vote
	// AllowanceID is set if an allowance approved the review. By is then the person who gave it.
	AllowanceID string `json:"allowance_id,omitempty"`

	Automatic bool            `json:"automatic"`
	Args      json.RawMessage `json:"args"`             // set if a person changed them
	Answer    json.RawMessage `json:"answer,omitempty"` // set if it answers a question: see Review.ReadAnswer
}

// Ballot is a person's answer to the revision that they read.
type Ballot struct {
	Choice   string `json:"choice"`
	Revision int    `json:"revision"`
	Allow    *Allow `json:"allow,omitempty"` // with "approve": more of the same
	Note     string `json:"note,omitempty"`
	Args     any    `json:"args,omitempty"`
	Amount   Money  `json:"amount,omitempty"`
	Answer   any    `json:"answer,omitempty"` // with ChoiceAnswer: a struct or a map of the values
}

// NoTeam is the Team of a ReviewFilter that picks the reviews that have none.
const NoTeam = "-"

// ReviewFilter picks reviews. The zero value is everything pending.
type ReviewFilter struct {
	State    ReviewState // also "closed" or "all"
	Kind     string
	Category string
	Team     string // the team that it belongs to or was escalated to, or NoTeam
	RunID    string
	Key      string
	Words    string

	Agent   string      // the name of the token or person that submitted it
	Owner   string      // the person whose agent submitted it
	Action  string      // the action's whole name
	Decider string      // a person whose vote stands on it; State is then "closed" by default
	Outcome ReviewState // how it ended

	// These are decimal amounts that bound BudgetRisk. A review that names none is left out.
	MinAmount, MaxAmount string
	// These bound when it closed or, while it is pending, when it was asked. To is not included.
	From, To time.Time
}
