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
	each(t, func(t *testing.T, d desk) {
		due := d.Clock.Now().Add(time.Hour)
		d.Submit(d.agent, review.Request{Key: "less urgent", OnDeadline: review.Escalate, Due: review.Due{Deadline: due.Add(time.Hour)}})
		id := d.report(d.begin(pay("a", run("r1"), func(q *gate.Request) { q.Deadline = due })), gate.Unknown).OutcomeReviewID

		d.Advance(90 * duration.Day)
		_, err := d.Reviews.CancelRun(t.Context(), d.agent, "r1", "")
		d.OK(err)
		pending, err := d.Reviews.List(t.Context(), d.dana, review.Filter{})
		d.OK(err)
		equal(t, "the first in the queue", pending.Items[0].ID, id)
		equal(t, "its money at risk", pending.Items[0].AtRisk(), *amount("10"))
		d.wantMoney("0", "10")
	})
}

func TestEachRefusalOfMoreMoneyStandsUntilTheMonthEnds(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		d.budget(budget.Request{Name: "monthly", Ceiling: amount("50"), RunCeiling: amount("20"), Period: budget.Monthly})
		pastTheRun, pastTheBudget := pay("a", from("monthly"), run("r1"), cost("30")), pay("b", from("monthly"), run("r2"), cost("60"))

		for _, choice := range []string{budget.SwitchApproach, budget.ReduceScope, budget.Cancel} {
			for _, request := range []gate.Request{pastTheRun, pastTheBudget} {
				id := d.exhausts(request)
				equal(t, "the new month's question", d.Review(id).State, review.Pending)
				d.Decide(d.dana, id, choice)
				equal(t, "the answer", d.refuses(request, "budget_exhausted").Extra["choice"], any(choice))
			}
			d.Advance(31 * duration.Day)
		}
		equal(t, "escalations", len(d.Events("budget.exhausted")), 6)
	})
}

func TestAddingBudgetTakesAnAmountAndRecordsWhoWhyAndForWhichRun(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		d.budget(budget.Request{Name: "shots", Ceiling: amount("40"), RunCeiling: amount("5")})
		id := d.exhausts(pay("a", from("shots"), run("r1")))
		ballot := review.Ballot{Choice: budget.AddBudget, Revision: 1, Note: "one more take"}
		_, err := d.Reviews.Decide(t.Context(), d.dana, id, ballot)
		d.Refused(err, "invalid")

		ballot.Amount = amount("7")
		_, err = d.Reviews.Decide(t.Context(), d.dana, id, ballot)
		d.OK(err)
		b, err := d.Budgets.Get(t.Context(), d.dana, "shots")
		d.OK(err)
		added := b.Authorizations[1]
		equal(t, "the record", fmt.Sprintf("%s, %s, %s, %s", added.By, added.Amount, added.Reason, added.RunID), "dana, 7.00, one more take, r1")
		equal(t, "the budget's own authorization", b.Authorized, *amount("40"))
	})
}
