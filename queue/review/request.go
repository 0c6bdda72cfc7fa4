package review

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/trace"
)

// MaxBlocks bounds the count of blocked tasks.
const MaxBlocks = 1_000_000_000

const (
	maxChoices  = 20
	maxCategory = 100
)

// Request asks people to approve one action, or to answer a question.
type Request struct {
	Key             string            `json:"key,omitempty" doc:"Your stable name for this review. Required, here or as Idempotency-Key."`
	Title           string            `json:"title"`
	Summary         string            `json:"summary,omitempty" doc:"Markdown."`
	Action          *Action           `json:"action,omitempty" doc:"Without one, the title is what is approved."`
	Category        string            `json:"category,omitempty"`
	Team            string            `json:"team,omitempty" doc:"The team that should decide. It applies only where no rule names one."`
	Irreversibility risk.Level        `json:"irreversibility,omitempty" enum:"irreversible,costly,reversible" doc:"costly by default."`
	OnDeadline      string            `json:"on_deadline,omitempty" enum:"expire,escalate" doc:"expire by default."`
	Blocks          int               `json:"blocks,omitempty" doc:"How many downstream tasks wait for this."`
	BudgetRisk      *money.Amount     `json:"budget_risk,omitempty" doc:"The money at risk. The gate lets the action spend and hold no more. A rule's cost raises it."`
	RequestedBy     string            `json:"requested_by,omitempty" doc:"The person on whose behalf this is asked. They cannot approve it."`
	Editable        bool              `json:"editable,omitempty" doc:"A reviewer may change the arguments."`
	Choices         []Choice          `json:"choices,omitempty" doc:"Answers to offer besides approve and reject."`
	Inputs          map[string]string `json:"inputs,omitempty" doc:"The version of each input that the work was made from."`
	Admission       string            `json:"admission,omitempty" doc:"The key of an admission to take a place from."`
	ValidFor        duration.Duration `json:"valid_for,omitempty" doc:"How long the approval may be used."`
	Metadata        json.RawMessage   `json:"metadata,omitempty" doc:"Returned as sent."`
	Facts           json.RawMessage   `json:"facts,omitempty" doc:"An object that describes the action to the policy's rules, which read it as facts."`
	Evidence        []Evidence        `json:"evidence,omitempty"`
	Question        *Form             `json:"question,omitempty" doc:"Instead of an action: the values to ask a person for."`
	Revisable       bool              `json:"revisable,omitempty" doc:"A reviewer may also choose request_changes, with a note."`
	Supersedes      string            `json:"supersedes,omitempty" doc:"The ID of your own earlier review, which this one replaces and cancels."`
	Due
	Relayed `json:"-"`
	trace.Origin

	// These are set by following.
	inherited Inheritance
	expected  bool // A paused queue does not turn the request away.
}

// Due is a deadline, given as a time or as a length.
type Due struct {
	Deadline time.Time         `json:"deadline,omitzero"`
	Timeout  duration.Duration `json:"timeout,omitempty" doc:"Instead of deadline: how long from now."`
}

// resolve returns the deadline, or the zero time if there is none.
func (d Due) resolve(now time.Time, onDeadline string) (time.Time, error) {
	switch {
	case d.Timeout > 0 && !d.Deadline.IsZero():
		return time.Time{}, problem.Field("timeout", "cannot be given together with deadline; keep one")
	case d.Timeout > 0:
		return now.Add(d.Timeout.Std()).Truncate(time.Microsecond), nil
	case d.Deadline.IsZero():
		return time.Time{}, nil
	case onDeadline != Escalate && !d.Deadline.After(now):
		return time.Time{}, problem.Field("deadline", "has passed: it is now %s", now.Format(time.RFC3339))
	default:
		return d.Deadline.UTC().Truncate(time.Microsecond), ValidateDeadline(d.Deadline)
	}
}

// ValidateDeadline accepts a time that the queue can put in order, or none.
func ValidateDeadline(deadline time.Time) error {
	if year := deadline.UTC().Year(); !deadline.IsZero() && (year < 2000 || year > 9999) {
		return problem.Field("deadline", "must be between the years 2000 and 9999")
	}
	return nil
}

func (q Request) validate() error {
	if q.Action != nil {
		if err := q.Action.Validate(); err != nil {
			return err
		}
	}
	if q.Editable && q.Action == nil {
		return problem.Field("editable", "needs an action whose arguments can be edited")
	}
	if q.BudgetRisk != nil && *q.BudgetRisk < 0 {
		return problem.Field("budget_risk", "cannot be negative")
	}
	if !exactjson.IsAbsent(q.Facts) && q.Facts[0] != '{' {
		return problem.Field("facts", "must be an object")
	}
	return cmp.Or(
		check.Key("key", q.Key),
		check.Required("title", q.Title),
		check.Text("title", q.Title, check.MaxTitle),
		check.Line("category", q.Category, maxCategory),
		q.Irreversibility.Validate("irreversibility"),
		check.OneOf("on_deadline", cmp.Or(q.OnDeadline, Expire), Expire, Escalate),
		check.Between("blocks", q.Blocks, 0, MaxBlocks),
		check.Line("requested_by", q.RequestedBy, check.MaxKey),
		check.Line("admission", q.Admission, check.MaxKey),
		check.Line("supersedes", q.Supersedes, check.MaxKey),
		q.validateQuestion(),
		validateChoices(q.Choices, q.Revisable),
		ValidateInputs(q.Inputs),
		q.Validate(), // This is the method of the embedded Origin.
	)
}

func validateChoices(choices []Choice, revisable bool) error {
	if err := check.Count("choices", len(choices), maxChoices); err != nil {
		return err
	}
	taken := []string{Approve, Reject}
	for i, choice := range choices {
		field := fmt.Sprintf("choices[%d]", i)
		if revisable && choice.ID == RequestChanges {
			return problem.Field(field+".id", "%q is taken; a revisable review has that choice already", choice.ID)
		}
		if slices.Contains(taken, choice.ID) {
			return problem.Field(field+".id",
				"%q is taken; every review has approve and reject, and each other choice needs its own id", choice.ID)
		}
		if err := check.Key(field+".id", choice.ID); err != nil {
			return err
		}
		if err := check.Line(field+".label", choice.Label, check.MaxKey); err != nil {
			return err
		}
		taken = append(taken, choice.ID)
	}
	return nil
}

func (q Request) kind() KindName {
	if q.Question != nil {
		return Question
	}
	return Approval
}

// digest identifies what is asked: the action, or else the title with any form.
func (q Request) digest() (string, error) {
	if q.Question != nil {
		return digestOf(map[string]any{"title": q.Title, "question": q.Question})
	}
	if q.Action == nil {
		return digestOf(map[string]string{"title": q.Title})
	}
	return q.Action.Digest()
}

// split divides a request into what goes into the log and what stays outside it.
func (q Request) split() (Terms, Content) {
	terms := Terms{
		Kind:        q.kind(),
		Key:         q.Key,
		Title:       q.Title,
		Category:    q.Category,
		Vendor:      q.Vendor,
		Stated:      cmp.Or(q.Irreversibility, risk.Costly),
		OnDeadline:  cmp.Or(q.OnDeadline, Expire),
		Blocks:      q.Blocks,
		BudgetRisk:  q.BudgetRisk,
		RequestedBy: q.RequestedBy,
		Editable:    q.Editable,
		Choices:     q.Choices,
		Inputs:      q.Inputs,
		Admission:   q.Admission,
		ValidFor:    q.ValidFor,
		Origin:      q.Origin,
	}
	content := Content{
		Summary: q.Summary, Evidence: q.Evidence, Metadata: q.Metadata, Facts: q.Facts, Question: q.Question,
	}
	content.NamedBudget = q.Budget
	if q.Action != nil {
		terms.Action = q.Action.Name
		content.Args = q.Action.Args
	}
	return terms, content
}
