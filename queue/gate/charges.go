package gate

import (
	"slices"

	"github.com/sluice-console/sluice/internal/money"
)

// assessment is what a result or a finding means for the action's money, and whether it contradicts what was believed.
// The functions here work it out from the action as it was before. They are pure.
type assessment struct {
	source Source
	// month is the budget month that the charge belongs to.
	month string
	// charge is how far the action's spend moves.
	charge money.Amount
	// cost is what the attempt has cost in all, after the charge.
	cost money.Amount
	// contradiction describes the disagreement with what was believed. It is empty if there is none.
	contradiction string
	// secondSuccess is true if the side effect may have happened twice.
	secondSuccess bool
	// estimated is true if the charge is an estimate.
	estimated bool
}

// overruns reports whether the attempt has now cost more than was held for it.
// An action with no budget held nothing, so any cost is an overrun.
func (s assessment) overruns(a Action) bool { return s.charge > 0 && s.cost > a.Cost }

func costOr(cost *money.Amount, otherwise money.Amount) money.Amount {
	if cost == nil {
		return otherwise
	}
	return *cost
}

// addCapped adds to a total that is only shown, and stops at the largest amount.
func addCapped(total, amount money.Amount) money.Amount { return min(total+amount, money.Max) }

// assessResult assesses what a worker reports of its attempt.
func (a Action) assessResult(attempt Attempt, result Result) assessment {
	var assessed assessment
	switch result.Outcome {
	case Succeeded:
		assessed = a.assessSuccess(attempt, result.Cost)
	case Failed:
		assessed = a.assessFailure(attempt, result.Cost)
	default:
		assessed = assessment{month: attempt.Month}
	}
	// If the result of a running attempt ends a doubt, that doubt was about an earlier attempt.
	assessed.source = FromWorker
	if attempt.running() {
		assessed.source = FromRetry
	}
	return assessed
}

func (a Action) assessSuccess(attempt Attempt, cost *money.Amount) assessment {
	assessed := assessment{month: attempt.Month, cost: a.costFromAgent(cost)}
	switch {
	case attempt.Found == NotApplied:
		assessed.contradiction = "its worker reports success, after it was found not applied"
	case attempt.State == Failed && attempt.Found == "":
		assessed.contradiction = "its worker reports success, after reporting failure"
	}
	alreadyPaid := attempt.Found == Applied || a.appliedExactlyOnce()
	if alreadyPaid {
		assessed.month = a.monthPaid()
		assessed.charge = a.costCorrection(cost)
		return assessed
	}
	assessed.charge = assessed.cost
	if attempt.State == Failed {
		// What the failure was reported to cost has been charged already.
		assessed.charge = max(0, assessed.cost-attempt.CostOr(0))
	}
	if a.anyAttempt(Attempt.applied) {
		assessed.secondSuccess = true
		assessed.contradiction = "two attempts succeeded, and the vendor may have applied both"
	}
	return assessed
}

// assessFailure never gives back money that a finding has spent: the vendor's books count for more than the worker.
func (a Action) assessFailure(attempt Attempt, cost *money.Amount) assessment {
	assessed := assessment{month: attempt.Month, cost: costOr(cost, 0), charge: costOr(cost, 0)}
	anotherMayBeApplied := a.anyAttempt(func(other Attempt) bool {
		return other.AttemptID != attempt.AttemptID && other.State != Failed && other.Found != NotApplied
	})
	if attempt.Found == Applied && !anotherMayBeApplied {
		assessed.contradiction = "its worker reports failure, after it was found applied"
		assessed.charge = max(0, a.costCorrection(cost))
	}
	return assessed
}

// assessFinding assesses what somebody learnt from the vendor.
func (a Action) assessFinding(found Found) assessment {
	assessed := assessment{source: found.Source, month: a.Last().Month}
	if !found.Applied {
		return assessed
	}
	assessed.cost = a.costFromFinding(found.Cost, found.Source)
	assessed.charge = assessed.cost
	switch {
	case a.anyAttempt(Attempt.applied):
		assessed.secondSuccess = true
		assessed.contradiction = "a second attempt was found applied"
	case !a.InDoubt():
		assessed.contradiction = "it was found applied, after it was taken to have failed"
	}
	return assessed
}

// costFromAgent is what the action costs when an agent says that it was applied: never less than a rule set.
func (a Action) costFromAgent(cost *money.Amount) money.Amount {
	return max(costOr(cost, a.Cost), a.LeastCost)
}

// costFromFinding takes a person's figure as it is, since that comes from the vendor's books.
func (a Action) costFromFinding(cost *money.Amount, source Source) money.Amount {
	if source.isPerson() {
		return costOr(cost, a.Cost)
	}
	return a.costFromAgent(cost)
}

// costCorrection is how far a further report moves the cost of a side effect that is already paid for.
// A cost that was only assumed gives way to any that is stated. A cost that was stated can only rise.
// One that a person has corrected from the vendor's statement stays as it is.
func (a Action) costCorrection(cost *money.Amount) money.Amount {
	if cost == nil || a.wasCorrected() {
		return 0
	}
	var stated []money.Amount
	for _, attempt := range a.Attempts {
		if attempt.State == Succeeded && attempt.Cost != nil {
			stated = append(stated, a.costFromAgent(attempt.Cost))
		}
	}
	for _, finding := range a.Findings {
		if finding.Applied && finding.Cost != nil {
			stated = append(stated, a.costFromFinding(finding.Cost, finding.Source))
		}
	}
	if len(stated) == 0 {
		return a.costFromAgent(cost) - a.Cost
	}
	return max(0, *cost-slices.Max(stated))
}

// monthPaid is the budget month of the first attempt that was applied. There must be one.
func (a Action) monthPaid() string {
	return a.Attempts[slices.IndexFunc(a.Attempts, Attempt.applied)].Month
}
