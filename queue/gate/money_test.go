package gate_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

func (d desk) exhausts(request gate.Request) string {
	d.T.Helper()
	return d.refuses(request, "budget_exhausted").Extra["review_id"].(string)
}

func (d desk) addBudget(owner policy.Actor, id, text string) review.Detail {
	d.T.Helper()
	detail, err := d.Reviews.Decide(d.T.Context(), owner, id, review.Ballot{Choice: budget.AddBudget, Revision: d.Review(id).Revision, Amount: amount(text)})
	d.OK(err)
	return detail
}

func TestEightHoldsAtOnceCannotOverdraw(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		d.budget(budget.Request{Name: "one", Ceiling: amount("1.00")})
		requests := make([]gate.Request, 8)
		for i := range requests {
			requests[i] = pay(fmt.Sprint(i), from("one"), cost("0.60"))
		}
		codes := d.race(requests)
		equal(t, "grants", codes[""], 1)
		equal(t, "told to try again", codes["budget_held"], 7)
		equal(t, "escalations", len(d.Events("budget.exhausted")), 0)
		d.wantMoneyIn("one", "0", "0.60")
	})
}

func TestMoneyIsExact(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		d.budget(budget.Request{Name: "exact", Ceiling: amount("0.8")})
		for _, c := range []string{"0.1", "0.7"} {
			d.report(d.begin(pay(c, from("exact"), cost(c))), gate.Succeeded)
		}
		d.exhausts(pay("crumb", from("exact"), cost("1e-12")))
		equal(t, "the spend", d.report(d.begin(pay("float")), gate.Succeeded, amount("0.0023400000000000001")).Spent.String(), "0.00234")
	})
}

func TestACostAboveItsHoldIsRecordedWithAnAlert(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		other := d.begin(pay("other"))
		d.report(d.begin(pay("a")), gate.Succeeded, amount("130"))
		d.wantMoney("130", "10")
		equal(t, "alerts", len(d.Events("action.overran")), 1)
		d.exhausts(pay("b", cost("0.01")))

		_, err := d.Gate.Report(t.Context(), d.agent, other.ActionID, gate.Result{AttemptID: other.AttemptID, Outcome: gate.Succeeded, Cost: amount("1000000000000")})
		d.Refused(err, "invalid")
		d.wantMoney("130", "10")
	})
}

func TestAnExhaustedRunIsOneEscalationWithItsWorkSoFar(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		d.budget(budget.Request{Name: "shots", Ceiling: amount("40"), RunCeiling: amount("15")})
		shot := func(key, runID string) gate.Request { return pay(key, from("shots"), run(runID)) }
		equal(t, "the field", d.refuses(shot("a", ""), "invalid").Field, "run_id")
		first := d.begin(shot("take-1", "r1"))
		_, err := d.Gate.Report(t.Context(), d.agent, first.ActionID, gate.Result{AttemptID: first.AttemptID, Outcome: gate.Succeeded, Outputs: []gate.Output{
			{Label: "Take 1", URL: "https://example.org/1.mp4", Checks: map[string]bool{"identity": false, "length": true}},
		}})
		d.OK(err)

		equal(t, "refusals", d.race([]gate.Request{shot("take-2", "r1"), shot("take-3", "r1"), shot("take-4", "r1")})["budget_exhausted"], 3)
		equal(t, "escalations", len(d.Events("budget.exhausted")), 1)
		id := d.exhausts(shot("take-2", "r1"))
		var text string
		for _, e := range d.Review(id).Content.Evidence {
			text += e.Label + e.Text()
		}
		for _, part := range []string{"$10.00 spent and $0.00 held of $15.00", "take-1, attempt 1: succeeded", "identity failed · length passed", "1.mp4"} {
			equal(t, "the package has "+part, strings.Contains(text, part), true)
		}

		d.addBudget(d.dana, id, "1000")
		d.begin(shot("take-2", "r1"))
		d.report(d.begin(shot("b", "r2")), gate.Succeeded)
		d.exhausts(shot("c", "r2")) // only r1's ceiling rose
		own := d.exhausts(pay("big", from("shots"), run("r1"), cost("25")))
		equal(t, "the title", d.Review(own).Title, "Budget shots is used up")
	})
}

func TestAnOwnersAnswerStandsUntilTheNextAuthorization(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		id := d.exhausts(pay("a", cost("101")))
		_, err := d.Reviews.Decide(t.Context(), d.Person("omar", policy.Approver), id, review.Ballot{Choice: budget.Cancel, Revision: 1})
		d.Refused(err, "forbidden")
		d.Decide(d.dana, id, budget.ReduceScope)
		equal(t, "the answer", d.refuses(pay("b", cost("200")), "budget_exhausted").Extra["choice"], any(budget.ReduceScope))
		equal(t, "escalations", len(d.Events("budget.exhausted")), 1)
		d.begin(pay("small"))

		topUp := func(key string) {
			_, err := d.Budgets.TopUp(t.Context(), d.dana, "pay", budget.TopUpRequest{Key: key, Amount: *amount("60"), Reason: "more work"})
			d.OK(err)
		}
		topUp("one")
		next := d.exhausts(pay("b", cost("200")))
		equal(t, "a new review", next != id, true)
		topUp("two")
		equal(t, "its choice", d.Review(next).Decision.Choice, budget.AddBudget)
		d.begin(pay("b", cost("200")))
	})
}

func TestACostBelongsToTheMonthOfItsGrant(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		d.budget(budget.Request{Name: "monthly", Ceiling: amount("10"), Period: budget.Monthly})
		d.Advance(time.Date(2027, 1, 31, 23, 59, 50, 0, time.UTC).Sub(d.Clock.Now()))
		january := d.begin(pay("a", from("monthly")))
		id := d.exhausts(pay("big", from("monthly"), cost("11")))

		d.Advance(20 * time.Second)
		equal(t, "January's escalation", d.Review(id).State, review.Cancelled)
		d.report(january, gate.Succeeded)
		d.wantMoneyIn("monthly", "0", "0")
		d.begin(pay("b", from("monthly")))
		equal(t, "February asks anew", d.exhausts(pay("big", from("monthly"), cost("11"))) != id, true)
	})
}

func TestCancellingARunDropsItsEscalation(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		d.budget(budget.Request{Name: "shots", Ceiling: amount("40"), RunCeiling: amount("5")})
		id := d.exhausts(pay("a", from("shots"), run("r1")))
		_, err := d.Reviews.CancelRun(t.Context(), d.agent, "r1", "")
		d.OK(err)
		equal(t, "the escalation", d.Review(id).State, review.Cancelled)
	})
}

func TestTheLedgerAddsUp(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		d.report(d.begin(pay("a")), gate.Succeeded, amount("4"))
		d.Advance(time.Hour)
		span := budget.Span{From: d.Clock.Now(), To: d.Clock.Now().Add(time.Hour)}
		d.report(d.begin(pay("b")), gate.Failed)
		d.report(d.begin(pay("c")), gate.Succeeded)
		d.begin(pay("d"))
		d.Advance(time.Hour)
		d.begin(pay("later"))

		var kinds []budget.Kind
		for span.Limit = 2; ; {
			ledger, err := d.Budgets.Ledger(t.Context(), d.agent, "pay", span)
			d.OK(err)
			equal(t, "the balances", fmt.Sprint(ledger.Opening, ledger.Closing), "{100.00 4.00 0.00} {100.00 14.00 10.00}")
			for _, entry := range ledger.Items {
				kinds = append(kinds, entry.Kind)
			}
			if span.Cursor = ledger.Next; span.Cursor == "" {
				break
			}
		}
		equal(t, "the entries", fmt.Sprint(kinds), "[hold release hold spend hold]")
	})
}
