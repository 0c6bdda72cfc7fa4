package budget

import (
	"cmp"
	"context"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// OnExhausted says what happens when a run has used up its share of a budget.
// When the budget's own money is gone, an owner is asked either way.
type OnExhausted string

// The things that can happen.
const (
	AskOwner  OnExhausted = "ask"
	RefuseRun OnExhausted = "refuse"
)

func (o OnExhausted) validate() error { return check.OneOf("on_exhausted", o, AskOwner, RefuseRun) }

// OnExhaustedSet records an owner's choice of what happens at a run's ceiling.
type OnExhaustedSet struct {
	OnExhausted OnExhausted `json:"on_exhausted"`
}

func (OnExhaustedSet) EventType() string { return "budget.on_exhausted_set" }

func (e OnExhaustedSet) Describe() string {
	if e.OnExhausted == RefuseRun {
		return "chose to refuse a run at its ceiling, without asking an owner"
	}
	return "chose to ask an owner when a run reaches its ceiling"
}

func applyOnExhaustedSet(w store.Writer, e store.Event, c OnExhaustedSet) error {
	b, err := Find(w, e.Stream, e.Subject)
	if err != nil {
		return err
	}
	b.amended.OnExhausted = c.OnExhausted
	return b.saveAmendments(w)
}

// OnExhausted says what happens when a run reaches its ceiling.
func (b Budget) OnExhausted() OnExhausted { return cmp.Or(b.amended.OnExhausted, AskOwner) }

// SetOnExhausted changes what happens when a run reaches its ceiling. It frees no money, so one owner is enough.
// Reviews that are already open stay open. A repeat changes nothing.
func (s *Service) SetOnExhausted(
	ctx context.Context, actor policy.Actor, name string, choice OnExhausted,
) (detail Detail, err error) {
	_, err = s.onBudget(ctx, actor, policy.OwnBudgets, name, func(c command) (Receipt, error) {
		if err := cmp.Or(choice.validate(), c.budget.requireOpen()); err != nil {
			return Receipt{}, err
		}
		if c.budget.OnExhausted() != choice {
			if err := c.Append(name, OnExhaustedSet{choice}); err != nil {
				return Receipt{}, err
			}
		}
		detail, err = ReadDetail(c, c.Stream(), name, c.Now())
		return Receipt{}, err
	})
	return detail, err
}

// settleOnExhausted applies the choice that came with a request to create a budget.
// A request that repeats an earlier one may leave the choice out, but cannot change it.
func settleOnExhausted(tx *store.Tx, name string, choice OnExhausted, created bool) error {
	if choice == "" {
		return nil
	}
	if err := choice.validate(); err != nil {
		return err
	}
	b, err := Find(tx, tx.Stream(), name)
	switch {
	case err != nil:
		return err
	case b.OnExhausted() == choice:
		return nil
	case created:
		return tx.Append(name, OnExhaustedSet{choice})
	default:
		const format = "budget %s already exists, with another choice for a run at its ceiling (%s). " +
			"Change that choice, or choose another name"
		return problem.New(problem.Invalid, "key_reused", format, name, b.OnExhausted()).At("name")
	}
}

// refuseSpentRun refuses a call whose run is out of money, if the budget asks nobody about that.
//
// The refusal has the choice "cancel", as if an owner had given it. A client that gets budget_exhausted with no choice
// waits for the review, and here there is none.
func (b Budget) refuseSpentRun(shortfalls []Shortfall, need Need) error {
	if b.OnExhausted() != RefuseRun {
		return nil
	}
	for _, short := range shortfalls {
		left := short.Balance.Unspent()
		if short.Scope.RunID == "" || need.Amount <= left {
			continue
		}
		const format = "%s has %s left of %s, and this needs %s; the budget stops a run at its ceiling, and asks nobody"
		return problem.New(problem.Conflict, "budget_exhausted", format,
			short.Scope, left, short.Balance.Authorized, need.Amount).
			With("choice", Cancel).
			With("on_exhausted", RefuseRun)
	}
	return nil
}
