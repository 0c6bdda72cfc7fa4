package review

import (
	"encoding/json"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
)

// Document is a review as programs see it: in the API, over MCP and in webhooks.
type Document struct {
	ID       string   `json:"id"`
	URL      string   `json:"url" doc:"The review's page."`
	Key      string   `json:"key"`
	Kind     KindName `json:"kind" enum:"approval,budget,outcome,plan,report,question"`
	State    State    `json:"state" enum:"pending,approved,rejected,answered,expired,cancelled,stale"`
	Revision int      `json:"revision"`
	Digest   string   `json:"digest" doc:"Of the action as it now stands, after any edit."`

	Title           string            `json:"title"`
	Summary         string            `json:"summary,omitempty"`
	Action          *Action           `json:"action,omitempty" doc:"As it now stands, after any edit."`
	OriginalArgs    json.RawMessage   `json:"original_args,omitempty" doc:"What was submitted, if a person has changed it."`
	About           string            `json:"about,omitempty" doc:"For other kinds than approval: the budget, action, plan or report."`
	Category        string            `json:"category,omitempty"`
	Irreversibility risk.Level        `json:"irreversibility" enum:"irreversible,costly,reversible"`
	Deadline        time.Time         `json:"deadline,omitzero"`
	OnDeadline      string            `json:"on_deadline" enum:"expire,escalate"`
	Blocks          int               `json:"blocks"`
	BudgetRisk      *money.Amount     `json:"budget_risk,omitempty"`
	Budget          string            `json:"budget,omitempty" doc:"The budget that a rule pays for this from."`
	RequestedBy     string            `json:"requested_by,omitempty"`
	Editable        bool              `json:"editable"`
	Choices         []Choice          `json:"choices,omitempty"`
	Inputs          map[string]string `json:"inputs,omitempty"`
	Admission       string            `json:"admission,omitempty"`
	ValidFor        duration.Duration `json:"valid_for,omitempty"`
	Metadata        json.RawMessage   `json:"metadata,omitempty"`
	Facts           json.RawMessage   `json:"facts,omitempty"`
	Evidence        []Evidence        `json:"evidence,omitempty"`
	Erased          bool              `json:"erased,omitempty" doc:"The summary, arguments, evidence, metadata, question and answer were erased."`
	trace.Origin

	SubmittedBy string            `json:"submitted_by"`
	CreatedAt   time.Time         `json:"created_at"`
	ClosedAt    time.Time         `json:"closed_at,omitzero"`
	Overdue     bool              `json:"overdue"`
	Quorum      int               `json:"quorum"`
	Roles       []policy.Role     `json:"roles,omitempty"`
	Rules       []policy.Match    `json:"rules,omitempty" doc:"The rules that shaped this review."`
	Batchable   bool              `json:"batchable"`
	ClaimedBy   string            `json:"claimed_by,omitempty"`
	Votes       []Vote            `json:"votes"`
	Decision    *DecisionDocument `json:"decision,omitempty" doc:"Go by state: a decision stays here if its approval is later cancelled or goes stale."`
	Reason      string            `json:"reason,omitempty" doc:"Why it is cancelled or stale."`
	ValidUntil  time.Time         `json:"valid_until,omitzero" doc:"When an unused approval lapses."`
	Lapsed      bool              `json:"lapsed" doc:"The approval was not used by valid_until. The state stays approved, but do not go ahead: reopen it."`
	ActionID    string            `json:"action_id,omitempty" doc:"The action that used the approval."`

	Team           string   `json:"team,omitempty" doc:"The team that decides. Without one, any approver may."`
	Private        bool     `json:"private,omitempty" doc:"It is hidden from everybody outside its teams."`
	EscalatedTo    []string `json:"escalated_to,omitempty" doc:"The teams that may decide in its team's place."`
	NextEscalation *Step    `json:"next_escalation,omitempty"`

	Question     *Form  `json:"question,omitempty"`
	Revisable    bool   `json:"revisable,omitempty"`
	Supersedes   string `json:"supersedes,omitempty" doc:"The review that this one replaced."`
	SupersededBy string `json:"superseded_by,omitempty" doc:"The review that replaced this one, and so cancelled it."`
	Round        int    `json:"round" doc:"1, or one more than that of the review that it supersedes."`

	OutsideScope []string `json:"outside_scope,omitempty" doc:"Set if a limited token asked with no action: the patterns that it is limited to."`

	GaveAllowance string `json:"gave_allowance,omitempty" doc:"The ID of the allowance that was given with this approval."`

	Owner string `json:"owner,omitempty" doc:"The person whose agent asked. That gives them no right, and takes none away."`
}

// DecisionDocument is a decision as programs see it.
type DecisionDocument struct {
	Decision
	Args   json.RawMessage `json:"args,omitempty" doc:"The arguments to use, if a person changed them."`
	Answer Values          `json:"answer,omitzero" doc:"A question's values, by field name. A field that was left empty is absent."`

	AllowanceID string `json:"allowance_id,omitempty" doc:"Set if an allowance approved the review. by is then its giver."`
}

// Path is the address of a review's page.
func Path(id string) string { return "/reviews/" + id }

// Document gives the review its public shape. baseURL is where the console is served.
func (d Detail) Document(baseURL string, now time.Time) Document {
	doc := Document{
		ID:       d.ID,
		URL:      baseURL + Path(d.ID),
		Key:      d.Key,
		Kind:     d.Kind,
		State:    d.State,
		Revision: d.Revision,
		Digest:   d.Digest,

		Title:           d.Title,
		Summary:         d.Content.Summary,
		OriginalArgs:    d.AskedArgs,
		About:           d.About,
		Category:        d.Category,
		Irreversibility: d.Irreversibility,
		Deadline:        d.Deadline,
		OnDeadline:      d.OnDeadline,
		Blocks:          d.Blocks,
		BudgetRisk:      d.BudgetRisk,
		Budget:          d.Price.Budget,
		RequestedBy:     d.RequestedBy,
		Editable:        d.Editable,
		Choices:         d.Choices,
		Inputs:          d.Inputs,
		Admission:       d.Admission,
		ValidFor:        d.ValidFor,
		Metadata:        d.Content.Metadata,
		Facts:           d.Content.Facts,
		Evidence:        d.Content.Evidence,
		Erased:          d.Erased,
		Origin:          d.Origin,

		SubmittedBy: d.SubmittedBy,
		CreatedAt:   d.CreatedAt,
		ClosedAt:    d.ClosedAt,
		Overdue:     d.Overdue,
		Quorum:      d.Quorum,
		Roles:       d.Roles,
		Rules:       d.Rules,
		Batchable:   d.WhySingle() == "",
		ClaimedBy:   d.ClaimedBy(now),
		Votes:       append([]Vote{}, d.Votes...), // With no votes, the JSON must be [] and not null.
		Reason:      d.Reason,
		ValidUntil:  d.ValidUntil,
		Lapsed:      d.Lapsed(now),
		ActionID:    d.UsedBy,

		Team:        d.Team,
		Private:     d.Private,
		EscalatedTo: d.EscalatedTo,

		Question:     d.Content.Question,
		Revisable:    d.Revisable,
		Supersedes:   d.Supersedes,
		SupersededBy: d.SupersededBy,
		Round:        d.Round(),

		OutsideScope: d.OutsideScope,

		GaveAllowance: d.GaveAllowance,

		Owner: d.Owner,
	}
	if d.State == Pending && len(d.Steps) > 0 {
		doc.NextEscalation = &d.Steps[0]
	}
	if d.Action != "" {
		doc.Action = &Action{Name: d.Action, Args: d.Content.Args}
	}
	if d.Decision != nil {
		doc.Decision = &DecisionDocument{Decision: *d.Decision, Answer: d.Answer, AllowanceID: d.Allowance.ID}
		if d.Edited() && d.Decision.Choice == Approve {
			doc.Decision.Args = d.Content.Args
		}
	}
	return doc
}
