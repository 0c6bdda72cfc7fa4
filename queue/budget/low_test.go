package budget_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
)

func TestABudgetWarnsEachTimeItsSpendCrossesTheMark(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		wantWarnings := func(want int) {
			t.Helper()
			equal(t, "the number of warnings", len(f.Events("budget.low")), want)
		}
		f.createShots(nil)
		f.finish(f.hold("", 95), gate.Failed)
		f.spend("", 79)
		wantWarnings(0)
		f.spend("", 1)
		f.spend("", 1)
		wantWarnings(1)

		f.change(budget.TopUp, 100, "", "")
		f.change(budget.Charge, 79, "", "")
		wantWarnings(2)
		f.change(budget.TopUp, 100, "", "")
		late := f.hold("", 100)

		f.toNextMonth()
		f.finish(late, gate.Succeeded) // It counts in a month that is over.
		f.spend("", 40)
		wantWarnings(2)
		f.ceilings(budget.FromNow, whole(50), nil)
		wantWarnings(3)

		f.toNextMonth()
		f.Policy("budgets: {warn_at: 0.5}")
		f.spend("", 25)
		wantWarnings(4)
		f.toNextMonth()
		f.Policy("budgets: {warn_at: 0}")
		f.spend("", 50)
		wantWarnings(4)
	})
}

func TestAMarkInPercentIsRefusedWithAnExample(t *testing.T) {
	t.Parallel()
	_, err := policy.Parse([]byte("budgets: {warn_at: 80}"))
	if err == nil || !strings.Contains(err.Error(), "0.8 for 80%") {
		t.Errorf("got %v", err)
	}
}

func TestTheForecastGoesByTheLastWeek(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		pace := func() string {
			p := f.shots().Pace
			return fmt.Sprint(p.PerDay, " ", p.RunsOutAt.UTC().Format(time.DateOnly))
		}
		f.createShots(nil) // It is the 5th of January.
		equal(t, "the pace", f.shots().Pace, budget.Pace{})
		f.spend("", 20)
		equal(t, "the pace after one call", pace(), "20.00 2027-01-09")
		f.Advance(2 * duration.Day)
		equal(t, "the pace", pace(), "10.00 2027-01-15")

		f.Advance(8 * duration.Day)
		equal(t, "the pace", f.shots().Pace, budget.Pace{})
		f.spend("", 7)
		equal(t, "the pace of money that outlasts the month", f.shots().Pace, budget.Pace{PerDay: *whole(1)})
		f.spend("", 63)
		equal(t, "the pace", pace(), "10.00 2027-01-16")
		if data := string(f.Events("budget.low")[0].Data); !strings.Contains(data, `"runs_out_at":"2027-01-16`) {
			t.Errorf("the warning is %s", data)
		}
	})
}

func TestTheDearestRunsAreThoseOfThisMonth(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.createShots(nil)
		f.spend("old", 90)
		f.spend("a", 9)
		f.toNextMonth()
		f.spend("a", 5)
		f.spend("b", 7)
		f.change(budget.Charge, 4, "a", "")
		f.spend("", 50)
		f.hold("only held", 20)
		runs, err := f.Budgets.Runs(t.Context(), f.dana, "shots")
		f.OK(err)
		equal(t, "the runs", fmt.Sprint(runs.IDs(), runs.Dearest[0].Spent, runs.Dearest[1].Spent), "[a b] 9.00 7.00")
	})
}
