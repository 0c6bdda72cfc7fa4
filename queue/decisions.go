package queue

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/spreadsheet"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// NotUsed is the Ran of a review that no call at the gate has used as its approval.
const NotUsed = "not_used"

// Decision is one row of the decisions report: a closed review as it stands, and what its action then did.
// It is made only from the log, so erasing takes nothing from it.
type Decision struct {
	ReviewID    string          `json:"review_id"`
	ClosedAt    time.Time       `json:"closed_at"`
	Kind        review.KindName `json:"kind"`
	Key         string          `json:"key"`
	Title       string          `json:"title"`
	Action      string          `json:"action,omitempty"`
	Category    string          `json:"category,omitempty"`
	Amount      *money.Amount   `json:"amount,omitempty" doc:"The review's budget_risk, if it has one."`
	Agent       string          `json:"agent" doc:"The token or person that submitted it."`
	RequestedBy string          `json:"requested_by,omitempty"`
	Outcome     review.State    `json:"outcome"`
	Reason      string          `json:"reason,omitempty" doc:"Why it is cancelled or stale, or what closed it automatically."`
	Automatic   bool            `json:"automatic,omitempty" doc:"Decided by a rule or by Sluice, and by no person."`
	AllowanceID string          `json:"allowance_id,omitempty" doc:"Set if an allowance approved it, and nobody read it."`
	Edited      bool            `json:"edited,omitempty" doc:"A person changed the arguments."`
	Approvers   []string        `json:"approvers" doc:"The people who voted to approve, if it was approved."`
	Votes       []review.Vote   `json:"votes" doc:"Each person's last vote, with its note."`
	Rules       []string        `json:"rules" doc:"The names of the policy's rules that applied."`
	Team        string          `json:"team,omitempty"`
	EscalatedTo []string        `json:"escalated_to,omitempty" doc:"The teams that could decide in its team's place."`

	Ran      string        `json:"ran,omitempty" doc:"For kind approval: the state of the action that used it, or not_used."`
	ActionID string        `json:"action_id,omitempty"`
	RanAt    time.Time     `json:"ran_at,omitzero" doc:"When the action's first attempt was granted."`
	Spent    *money.Amount `json:"spent,omitempty" doc:"What the action has been charged."`

	// Review is the whole review, from which a page takes the labels of its choices.
	Review review.Review `json:"-"`
}

// Decisions reads a page of the decisions report, latest first. It ignores the filter's State.
func (q *Queue) Decisions(ctx context.Context, actor policy.Actor, filter review.Filter) (store.Page[Decision], error) {
	filter.State = review.AnyClosed
	closed, err := q.Reviews.List(ctx, actor, filter)
	if err != nil {
		return store.Page[Decision]{}, err
	}
	return store.LoadPage(q.Store.Read(ctx), closed, filter.CursorAt, readDecision)
}

func readDecision(r store.Reader, closed review.Review) (Decision, error) {
	d := decisionOf(closed)
	if closed.UsedBy == "" {
		return d, nil
	}
	action, err := gate.Find(r, closed.Project, closed.UsedBy)
	if err != nil {
		return Decision{}, err
	}
	d.Ran = string(action.State())
	d.ActionID = action.ActionID
	d.RanAt = action.CreatedAt()
	d.Spent = &action.Spent
	return d, nil
}

func decisionOf(closed review.Review) Decision {
	d := Decision{
		ReviewID:    closed.ID,
		ClosedAt:    closed.ClosedAt,
		Kind:        closed.Kind,
		Key:         closed.Key,
		Title:       closed.Title,
		Action:      closed.Action,
		Category:    closed.Category,
		Amount:      closed.BudgetRisk,
		Agent:       policy.NameOf(closed.SubmittedBy),
		RequestedBy: closed.RequestedBy,
		Outcome:     closed.State,
		Reason:      closed.Reason,
		Edited:      closed.Edited(),
		Approvers:   []string{},
		Votes:       append([]review.Vote{}, closed.Votes...),
		Rules:       []string{},
		Team:        closed.Team,
		EscalatedTo: closed.EscalatedTo,
		Review:      closed,
	}
	if closed.Kind == review.Approval {
		d.Ran = NotUsed
	}
	for _, rule := range closed.Rules {
		d.Rules = append(d.Rules, rule.Name)
	}
	if closed.Decision == nil {
		return d
	}
	d.Automatic = closed.Decision.Automatic
	if d.Automatic && d.Reason == "" {
		d.Reason = closed.Decision.Note
	}
	d.AllowanceID = closed.Allowance.ID
	if closed.UnderAllowance() && d.Reason == "" {
		d.Reason = closed.Decision.Note
	}
	for _, vote := range closed.Votes {
		if vote.Choice == review.Approve && closed.Decision.Choice == review.Approve {
			d.Approvers = append(d.Approvers, vote.By)
		}
	}
	return d
}

// ExportDecisions checks the request, and returns a function that writes the whole report as CSV.
// That holds one page in memory however long the report is.
func (q *Queue) ExportDecisions(
	ctx context.Context, actor policy.Actor, filter review.Filter,
) (write func(io.Writer) error, err error) {
	filter.Paging = store.Paging{Limit: store.MaxLimit}
	page, err := q.Decisions(ctx, actor, filter)
	if err != nil {
		return nil, err
	}
	rules, err := q.Policies.Current(q.Store.Read(ctx), actor.Project)
	if err != nil {
		return nil, err
	}
	return func(out io.Writer) error {
		sheet, err := spreadsheet.NewWriter(out, decisionColumns...)
		if err != nil {
			return err
		}
		for {
			for _, d := range page.Items {
				if err := sheet.Write(d.cells(rules.Currency)...); err != nil {
					return err
				}
			}
			if page.Next == "" {
				return sheet.Close()
			}
			filter.Cursor = page.Next
			page, err = q.Decisions(ctx, actor, filter)
			if err != nil {
				return err
			}
		}
	}, nil
}

var decisionColumns = []string{
	"closed_at", "title", "action", "amount", "currency", "agent", "requested_by",
	"outcome", "reason", "approvers", "votes", "notes", "rules", "automatic", "edited",
	"ran", "ran_at", "spent", "kind", "category", "key", "review_id", "action_id",
	"team", "escalated_to", "allowance_id",
}

// cells is the decision's row under decisionColumns.
func (d Decision) cells(currency string) []any {
	var votes, notes []string
	for _, vote := range d.Votes {
		cast := vote.By + ": " + vote.Choice
		if vote.Amount != nil {
			cast += " " + vote.Amount.String()
		}
		votes = append(votes, cast)
		if vote.Note != "" {
			// Each note keeps to one line, so that no part of it can pass for somebody else's.
			notes = append(notes, vote.By+": "+strings.Join(strings.Fields(vote.Note), " "))
		}
	}
	return []any{
		d.ClosedAt, d.Title, d.Action, amountCell(d.Amount), currency, d.Agent, d.RequestedBy,
		d.Outcome, d.Reason, strings.Join(d.Approvers, ", "), strings.Join(votes, "\n"), strings.Join(notes, "\n"),
		strings.Join(d.Rules, ", "), d.Automatic, d.Edited,
		d.Ran, d.RanAt, amountCell(d.Spent), d.Kind, d.Category, d.Key, d.ReviewID, d.ActionID,
		d.Team, strings.Join(d.EscalatedTo, ", "), d.AllowanceID,
	}
}

// amountCell leaves a cell empty where there is no amount, which is not the same as zero.
func amountCell(amount *money.Amount) any {
	if amount == nil {
		return ""
	}
	return *amount
}
