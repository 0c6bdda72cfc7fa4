package budget

import (
	"cmp"
	"context"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Service is the commands and queries of budgets.
type Service struct {
	guard    *policy.Guard
	policies *policy.Policies
}

// New registers the slice's events and tables, and the budget kind of review.
func New(guard *policy.Guard, policies *policy.Policies, reviews *review.Service) *Service {
	s := &Service{guard: guard, policies: policies}
	schema := guard.Store().Schema()
	registerTables(schema)
	store.React(schema, dropRunsQuestions)
	reviews.AddKind(review.Budget, kind{s})
	return s
}

// Create adds a budget. The same name and terms again is the same budget.
func (s *Service) Create(ctx context.Context, actor policy.Actor, terms Terms) (detail Detail, created bool, err error) {
	terms.Period = cmp.Or(terms.Period, Total)
	err = s.guard.Do(ctx, actor, policy.OwnBudgets, func(tx *store.Tx, _ policy.Actor) error {
		if err := terms.validate(); err != nil {
			return err
		}
		earlier, err := Find(tx, tx.Stream(), terms.Name)
		switch {
		case problem.Is(err, problem.NotFound):
			created, err = true, tx.Append(terms.Name, Created{terms})
		case err == nil && earlier.Terms != terms:
			err = problem.New(problem.Invalid, "key_reused", "budget %s exists with other ceilings, and those are never edited; top it up, or choose another name", terms.Name).At("name")
		}
		if err == nil {
			detail, err = ReadDetail(tx, tx.Stream(), terms.Name, tx.Now())
		}
		return err
	})
	return detail, created, err
}

func (t Terms) validate() error {
	switch {
	case t.Ceiling < 0:
		return problem.Field("ceiling", "cannot be negative")
	case t.RunCeiling < 0:
		return problem.Field("run_ceiling", "cannot be negative")
	default:
		return cmp.Or(check.Name("name", t.Name), check.OneOf("period", t.Period, Total, Monthly))
	}
}
