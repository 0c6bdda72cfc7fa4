package gate_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

func TestAnUnknownOutcomeIsRankedAsItsActionAndOutlivesItsDeadline(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		due := f.Clock.Now().Add(time.Hour)
		later := review.Due{Deadline: due.Add(time.Hour)}
		f.Submit(f.agent, review.Request{Key: "less urgent", OnDeadline: review.Escalate, Due: later})
		grant := f.begin(pay("a", run("r1"), func(q *gate.Request) { q.Deadline = due }))
		id := f.report(grant, gate.Unknown).OutcomeReviewID

		f.Advance(90 * duration.Day)
		_, err := f.Reviews.CancelRun(t.Context(), f.agent, "r1", "")
		f.OK(err)
		pending, err := f.Reviews.List(t.Context(), f.dana, review.Filter{})
		f.OK(err)
		equal(t, "the first in the queue", pending.Items[0].ID, id)
		equal(t, "its money at risk", pending.Items[0].AtRisk(), *amount("10"))
		f.wantMoney("0", "10")
	})
}

func TestEachRefusalOfMoreMoneyStandsUntilTheMonthEnds(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.budget(budget.Request{
			Name:       "monthly",
			Ceiling:    amount("50"),
			RunCeiling: amount("20"),
			Period:     budget.Monthly,
		})
		pastTheRun := pay("a", from("monthly"), run("r1"), cost("30"))
		pastTheBudget := pay("b", from("monthly"), run("r2"), cost("60"))

		for _, choice := range []string{budget.SwitchApproach, budget.ReduceScope, budget.Cancel} {
			for _, request := range []gate.Request{pastTheRun, pastTheBudget} {
				id := f.exhausts(request)
				equal(t, "the new month's question", f.Review(id).State, review.Pending)
				f.Decide(f.dana, id, choice)
				equal(t, "the answer", f.refuses(request, "budget_exhausted").Extra["choice"], any(choice))
			}
			f.Advance(31 * duration.Day)
		}
		equal(t, "escalations", len(f.Events("budget.exhausted")), 6)
	})
}

func TestAddingBudgetTakesAnAmountAndRecordsWhoWhyAndForWhichRun(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.budget(budget.Request{Name: "shots", Ceiling: amount("40"), RunCeiling: amount("5")})
		id := f.exhausts(pay("a", from("shots"), run("r1")))
		ballot := review.Ballot{Choice: budget.AddBudget, Revision: 1, Note: "one more take"}
		_, err := f.Reviews.Decide(t.Context(), f.dana, id, ballot)
		f.Refused(err, "invalid")

		ballot.Amount = amount("7")
		_, err = f.Reviews.Decide(t.Context(), f.dana, id, ballot)
		f.OK(err)
		b, err := f.Budgets.Get(t.Context(), f.dana, "shots")
		f.OK(err)
		added := b.Authorizations[1]
		record := fmt.Sprintf("%s, %s, %s, %s", added.By, added.Amount, added.Reason, added.RunID)
		equal(t, "the record", record, "dana, 7.00, one more take, r1")
		equal(t, "the budget's own authorization", b.Authorized, *amount("40"))
	})
}
