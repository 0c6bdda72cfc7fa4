package gate

import (
	"slices"

	"github.com/sluice-console/sluice/internal/money"
)

// effect is what a word on an outcome means, beyond the state of its attempts.
type effect struct {
	source        Source
	month         string       // that the charge belongs to
	charge        money.Amount // how far the action's spend moves
	cost          money.Amount // the cost that a charge brings the attempt to
	contradiction string
	secondSuccess bool
}

func costOr(cost *money.Amount, otherwise money.Amount) money.Amount {
	if cost == nil {
		return otherwise
	}
	return *cost
}

// weighResult works out what a worker's word costs, and whether it agrees with what was believed.
func (a Action) weighResult(t Attempt, outcome State, cost *money.Amount) effect {
	switch outcome {
	case Succeeded:
		return a.weighSuccess(t, cost)
	case Failed:
		return a.weighFailure(t, cost)
	default:
		return effect{month: t.Month}
	}
}

// agentsCost is what an agent's word that the action was applied costs: never less than a rule set.
// A person's figure is taken as it is, since it comes from the vendor's books.
func (a Action) agentsCost(cost *money.Amount) money.Amount {
	return max(costOr(cost, a.Cost), a.LeastCost)
}

func (a Action) foundCost(cost *money.Amount, source Source) money.Amount {
	if source.isPerson() {
		return costOr(cost, a.Cost)
	}
	return a.agentsCost(cost)
}

func (a Action) weighSuccess(t Attempt, cost *money.Amount) effect {
	e := effect{month: t.Month, cost: a.agentsCost(cost)}
	switch {
	case t.Found == NotApplied:
		e.contradiction = "its worker reports success, after it was found not applied"
	case t.State == Failed && t.Found == "":
		e.contradiction = "its worker reports success, after reporting failure"
	}
	if t.Found == Applied || a.done() {
		e.month, e.charge = a.paidIn(), a.correction(cost)
		return e
	}
	if e.charge = e.cost; t.State == Failed {
		e.charge = max(0, e.cost-costOr(t.Cost, 0))
	}
	if e.secondSuccess = a.any(Attempt.applied); e.secondSuccess {
		e.contradiction = "two attempts succeeded, and the vendor may have applied both"
	}
	return e
}

// A failure frees no money that a finding has spent: the vendor's books outweigh the worker.
func (a Action) weighFailure(t Attempt, cost *money.Amount) effect {
	e := effect{month: t.Month, cost: costOr(cost, 0), charge: costOr(cost, 0)}
	others := slices.ContainsFunc(a.Attempts, func(other Attempt) bool {
		return other.AttemptID != t.AttemptID && other.State != Failed && other.Found != NotApplied
	})
	if t.Found == Applied && !others {
		e.contradiction = "its worker reports failure, after it was found applied"
		e.charge = max(0, a.correction(cost))
	}
	return e
}

// weighApplied works out what a finding that the action was applied costs.
func (a Action) weighApplied(cost *money.Amount, source Source) effect {
	e := effect{month: a.Last().Month, cost: a.foundCost(cost, source)}
	e.charge = e.cost
	switch {
	case a.any(Attempt.applied):
		e.contradiction, e.secondSuccess = "a second attempt was found applied", true
	case !a.InDoubt():
		e.contradiction = "it was found applied, after it was taken to have failed"
	}
	return e
}

// correction is how far a further word on an effect that is already paid for moves its cost.
// A cost that was only assumed gives way to any that is stated; one that was stated only rises.
func (a Action) correction(cost *money.Amount) money.Amount {
	var stated []money.Amount
	for _, t := range a.Attempts {
		if t.State == Succeeded && t.Cost != nil {
			stated = append(stated, a.agentsCost(t.Cost))
		}
	}
	for _, f := range a.Findings {
		if f.Applied && f.Cost != nil {
			stated = append(stated, a.foundCost(f.Cost, f.Source))
		}
	}
	switch {
	case cost == nil:
		return 0
	case len(stated) == 0:
		return a.agentsCost(cost) - a.Cost
	default:
		return max(0, *cost-slices.Max(stated))
	}
}

func (a Action) paidIn() string {
	return a.Attempts[slices.IndexFunc(a.Attempts, Attempt.applied)].Month
}
