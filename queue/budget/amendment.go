package budget

import (
	"fmt"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
)

// NewCeilings is a change of ceilings. What it leaves out stays as it is.
type NewCeilings struct {
	Ceiling    *money.Amount `json:"ceiling,omitempty"`
	RunCeiling *money.Amount `json:"run_ceiling,omitempty" doc:"Zero removes it."`
	From       string        `json:"from,omitempty" doc:"The month in which they begin. With none, they apply at once."`
}

// over returns the ceilings with the change made to them.
func (c NewCeilings) over(ceilings Ceilings) Ceilings {
	if c.Ceiling != nil {
		ceilings.Ceiling = *c.Ceiling
	}
	if c.RunCeiling != nil {
		ceilings.RunCeiling = *c.RunCeiling
	}
	return ceilings
}

// Words puts the change into a phrase, such as "a ceiling of $500.00 from 2027-02". format writes an amount.
func (c NewCeilings) Words(format func(money.Amount) string) string {
	var parts []string
	if c.Ceiling != nil {
		parts = append(parts, "a ceiling of "+format(*c.Ceiling))
	}
	if c.RunCeiling != nil && *c.RunCeiling == 0 {
		parts = append(parts, "no ceiling for each run")
	}
	if c.RunCeiling != nil && *c.RunCeiling > 0 {
		parts = append(parts, format(*c.RunCeiling)+" for each run")
	}
	phrase := strings.Join(parts, " and ")
	if c.From != "" {
		phrase += " from " + c.From
	}
	return phrase
}

// Amendment changes a budget's terms. Its kind is CeilingChange or Closure.
type Amendment struct {
	NewCeilings
	Kind   Kind   `json:"kind"`
	Key    string `json:"key"`
	Reason string `json:"reason"`
}

// repeats reports whether a is the same amendment as first. Its reason may differ, and so may the month that
// "next month" has come to mean.
func (a Amendment) repeats(first Amendment) bool {
	return a.Kind == first.Kind && (a.From == "") == (first.From == "") &&
		sameAmount(a.Ceiling, first.Ceiling) && sameAmount(a.RunCeiling, first.RunCeiling)
}

func sameAmount(a, b *money.Amount) bool {
	if a == nil || b == nil {
		return a == b
	}
	return *a == *b
}

// title says what the amendment of a budget would do, for its review.
func (a Amendment) title(budget, currency string) string {
	if a.Kind == Closure {
		return "Close budget " + budget
	}
	format := func(amount money.Amount) string { return amount.Format(currency) }
	a.From = MonthName(a.From)
	return fmt.Sprintf("Give budget %s %s", budget, a.Words(format))
}

// effect is what a change of ceilings does to a budget.
type effect struct {
	// changes is false if every month's ceilings would stay as they are.
	changes bool
	// present is how far the budget's own authorization moves in the month of the change.
	present money.Amount
	// raised is the most by which the two ceilings together rise in any one month.
	raised money.Amount
	// freesRuns is true if it removes the ceiling for each run.
	freesRuns bool
}

// effectOf works out what a change that is made in a month does.
func (b Budget) effectOf(c NewCeilings, month string) effect {
	after := b.withCeilings(c, month)
	e := effect{present: after.stepOf(month).Ceiling - b.stepOf(month).Ceiling}
	for _, next := range after.amended.Steps {
		old := b.stepOf(next.Month)
		rise := max(0, next.Ceiling-old.Ceiling)
		if old.RunCeiling > 0 {
			rise += max(0, next.RunCeiling-old.RunCeiling)
		}
		e.changes = e.changes || next.Ceilings != old.Ceilings
		e.raised = min(max(e.raised, rise), money.Max)
		e.freesRuns = e.freesRuns || (old.RunCeiling > 0 && next.RunCeiling == 0)
	}
	return e
}

// requireOpen refuses whatever would start new spending from a closed budget, or change its terms.
func (b Budget) requireOpen() error {
	if !b.IsClosed() {
		return nil
	}
	const format = "budget %s was closed on %s; use another budget"
	return problem.New(problem.Conflict, "budget_closed", format, b.Name, b.ClosedAt().UTC().Format(time.DateOnly))
}

// checkAmendment refuses an amendment that does nothing, or that takes back money which is spent or held.
func (b Budget) checkAmendment(r store.Reader, a Amendment, now time.Time) error {
	if err := b.requireOpen(); err != nil {
		return err
	}
	if a.Kind == Closure {
		return nil
	}
	month := b.MonthOf(now)
	e := b.effectOf(a.NewCeilings, month)
	if !e.changes {
		return problem.Field("ceiling", "changes nothing. Give a new amount here, or a new ceiling for each run")
	}
	before, err := b.BalanceOf(r, b.own(month))
	if err != nil {
		return err
	}
	after := before.plus(Balance{Authorized: e.present})
	switch {
	case after.overflows():
		return problem.Field("ceiling", "is too large: a balance %v", money.ErrTooLarge)
	case e.present < 0 && -e.present > before.reducible():
		const format = "cannot go below %s now, because that money is already spent or held"
		return problem.Field("ceiling", format, b.stepOf(month).Ceiling-before.reducible())
	default:
		return nil
	}
}

// amendmentNeedsSecond reports whether one owner is not enough. A raise counts like a top-up of its size. Closing
// cannot be undone, and removing the ceiling for each run has no size, so those take two owners under any limit.
func (s *Service) amendmentNeedsSecond(r store.Reader, b Budget, a Amendment, now time.Time) (bool, error) {
	rules, err := s.policies.Current(r, b.Project)
	if err != nil {
		return false, err
	}
	e := b.effectOf(a.NewCeilings, b.MonthOf(now))
	switch {
	case a.Kind == Closure || e.freesRuns:
		return rules.Budgets.TopUpLimit != nil, nil
	case e.raised == 0:
		return false, nil
	default:
		return s.NeedsSecondOwner(r, b, e.raised, now)
	}
}
