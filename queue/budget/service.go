package budget

import (
	"cmp"
	"context"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Service is the commands and queries of budgets.
type Service struct {
	guard    *policy.Guard
	policies *policy.Policies
	reviews  *review.Service
	holders  Holders
}

// New registers the slice's events and tables, and the budget kind of review.
func New(guard *policy.Guard, policies *policy.Policies, reviews *review.Service) *Service {
	s := &Service{guard: guard, policies: policies, reviews: reviews}
	schema := guard.Store().Schema()
	registerTables(schema)
	s.registerTeams(schema)
	store.React(schema, withdrawQuestionsOfRun)
	reviews.AddKind(review.Budget, kind{s})
	return s
}

// Request asks for a new budget.
type Request struct {
	Name       string        `json:"name"`
	Ceiling    *money.Amount `json:"ceiling"`
	RunCeiling *money.Amount `json:"run_ceiling,omitempty" doc:"The most that one run may use. Calls must then give a run_id."`
	Period     Period        `json:"period,omitempty" enum:"total,month" doc:"total by default. With month, the ceiling starts afresh each calendar month (UTC)."`
	Team       string        `json:"team,omitempty" doc:"Only budget owners in this team may then top it up, change it or answer its escalations."`

	OnExhausted OnExhausted `json:"on_exhausted,omitempty" enum:"ask,refuse" doc:"At a run's ceiling: ask an owner (the default), or refuse with no review."`
}

// Create adds a budget. The same name again, with its first or its present terms, is the same budget.
func (s *Service) Create(
	ctx context.Context, actor policy.Actor, request Request,
) (detail Detail, created bool, err error) {
	err = s.guard.Do(ctx, actor, policy.OwnBudgets, func(tx *store.Tx, _ policy.Actor) error {
		terms, err := request.terms()
		if err != nil {
			return err
		}
		created, err = createOnce(tx, terms)
		if err != nil {
			return err
		}
		if err := s.teamOnCreation(tx, request, created); err != nil {
			return err
		}
		if err := settleOnExhausted(tx, terms.Name, request.OnExhausted, created); err != nil {
			return err
		}
		detail, err = ReadDetail(tx, tx.Stream(), terms.Name, tx.Now())
		return err
	})
	return detail, created, err
}

func createOnce(tx *store.Tx, terms Terms) (created bool, err error) {
	earlier, err := Find(tx, tx.Stream(), terms.Name)
	switch {
	case problem.Is(err, problem.NotFound):
		return true, tx.Append(terms.Name, Created{terms})
	case err != nil:
		return false, err
	case earlier.IsClosed():
		return false, earlier.requireOpen()
	case earlier.Terms != terms && earlier.at(tx.Now()).Terms != terms:
		const format = "budget %s already exists, with other terms. Change that budget, or choose another name"
		return false, problem.New(problem.Invalid, "key_reused", format, terms.Name).At("name")
	default:
		return false, nil
	}
}

func (q Request) terms() (Terms, error) {
	switch {
	case q.Ceiling == nil:
		return Terms{}, problem.Field("ceiling", "is required")
	case *q.Ceiling < 0:
		return Terms{}, problem.Field("ceiling", "cannot be negative")
	case q.RunCeiling != nil && *q.RunCeiling <= 0:
		return Terms{}, problem.Field("run_ceiling", "must be above zero. Leave it empty for no such ceiling")
	}
	t := Terms{Name: q.Name, Ceiling: *q.Ceiling, Period: cmp.Or(q.Period, Total)}
	if q.RunCeiling != nil {
		t.RunCeiling = *q.RunCeiling
	}
	return t, cmp.Or(check.Name("name", t.Name), check.OneOf("period", t.Period, Total, Monthly))
}
