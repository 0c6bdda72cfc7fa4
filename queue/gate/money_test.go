package gate_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

func (f fixture) exhausts(request gate.Request) string {
	f.T.Helper()
	return f.refuses(request, "budget_exhausted").Extra["review_id"].(string)
}

func (f fixture) addBudget(owner policy.Actor, id, text string) review.Detail {
	f.T.Helper()
	ballot := review.Ballot{Choice: budget.AddBudget, Revision: f.Review(id).Revision, Amount: amount(text)}
	detail, err := f.Reviews.Decide(f.T.Context(), owner, id, ballot)
	f.OK(err)
	return detail
}

func TestEightHoldsAtOnceCannotOverdraw(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.budget(budget.Request{Name: "one", Ceiling: amount("1.00")})
		requests := make([]gate.Request, 8)
		for i := range requests {
			requests[i] = pay(fmt.Sprint(i), from("one"), cost("0.60"))
		}
		codes := f.race(requests)
		equal(t, "grants", codes[""], 1)
		equal(t, "told to try again", codes["budget_held"], 7)
		equal(t, "escalations", len(f.Events("budget.exhausted")), 0)
		f.wantMoneyIn("one", "0", "0.60")
	})
}

func TestMoneyIsExact(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.budget(budget.Request{Name: "exact", Ceiling: amount("0.8")})
		for _, c := range []string{"0.1", "0.7"} {
			f.report(f.begin(pay(c, from("exact"), cost(c))), gate.Succeeded)
		}
		f.exhausts(pay("crumb", from("exact"), cost("1e-12")))
		reported := f.report(f.begin(pay("float")), gate.Succeeded, amount("0.0023400000000000001"))
		equal(t, "the spend", reported.Spent.String(), "0.00234")
	})
}

func TestACostAboveItsHoldIsRecordedWithAnAlert(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		other := f.begin(pay("other"))
		f.report(f.begin(pay("a")), gate.Succeeded, amount("130"))
		f.wantMoney("130", "10")
		equal(t, "alerts", len(f.Events("action.overran")), 1)
		f.exhausts(pay("b", cost("0.01")))

		err := f.tryReport(other, gate.Result{Outcome: gate.Succeeded, Cost: amount("1000000000000")})
		f.Refused(err, "invalid")
		f.wantMoney("130", "10")
	})
}

func TestAnExhaustedRunIsOneEscalationWithItsWorkSoFar(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.budget(budget.Request{Name: "shots", Ceiling: amount("40"), RunCeiling: amount("15")})
		shot := func(key, runID string) gate.Request { return pay(key, from("shots"), run(runID)) }
		equal(t, "the field", f.refuses(shot("a", ""), "invalid").Field, "run_id")
		first := f.begin(shot("take-1", "r1"))
		output := gate.Output{
			Label:  "Take 1",
			URL:    "https://example.org/1.mp4",
			Checks: map[string]bool{"identity": false, "length": true},
		}
		f.OK(f.tryReport(first, gate.Result{Outcome: gate.Succeeded, Outputs: []gate.Output{output}}))

		codes := f.race([]gate.Request{shot("take-2", "r1"), shot("take-3", "r1"), shot("take-4", "r1")})
		equal(t, "refusals", codes["budget_exhausted"], 3)
		equal(t, "escalations", len(f.Events("budget.exhausted")), 1)
		id := f.exhausts(shot("take-2", "r1"))
		var text string
		for _, e := range f.Review(id).Content.Evidence {
			text += e.Label + e.Text()
		}
		wantText(t, text,
			"$10.00 spent and $0.00 held of $15.00",
			"take-1, attempt 1: succeeded",
			"identity failed · length passed",
			"1.mp4",
		)

		f.addBudget(f.dana, id, "1000")
		f.begin(shot("take-2", "r1"))
		f.report(f.begin(shot("b", "r2")), gate.Succeeded)
		f.exhausts(shot("c", "r2")) // only r1's ceiling rose
		own := f.exhausts(pay("big", from("shots"), run("r1"), cost("25")))
		equal(t, "the title", f.Review(own).Title, "Budget shots is used up")
	})
}

func TestAnOwnersAnswerStandsUntilTheNextAuthorization(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		id := f.exhausts(pay("a", cost("101")))
		ballot := review.Ballot{Choice: budget.Cancel, Revision: 1}
		_, err := f.Reviews.Decide(t.Context(), f.Person("omar", policy.Approver), id, ballot)
		f.Refused(err, "forbidden")
		f.Decide(f.dana, id, budget.ReduceScope)
		refusal := f.refuses(pay("b", cost("200")), "budget_exhausted")
		equal(t, "the answer", refusal.Extra["choice"], any(budget.ReduceScope))
		equal(t, "escalations", len(f.Events("budget.exhausted")), 1)
		f.begin(pay("small"))

		topUp := func(key string) {
			request := budget.TopUpRequest{Key: key, Amount: *amount("60"), Reason: "more work"}
			_, err := f.Budgets.TopUp(t.Context(), f.dana, "pay", request)
			f.OK(err)
		}
		topUp("one")
		next := f.exhausts(pay("b", cost("200")))
		equal(t, "a new review", next != id, true)
		topUp("two")
		equal(t, "its choice", f.Review(next).Decision.Choice, budget.AddBudget)
		f.begin(pay("b", cost("200")))
	})
}

func TestACostBelongsToTheMonthOfItsGrant(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.budget(budget.Request{Name: "monthly", Ceiling: amount("10"), Period: budget.Monthly})
		f.Advance(time.Date(2027, 1, 31, 23, 59, 50, 0, time.UTC).Sub(f.Clock.Now()))
		january := f.begin(pay("a", from("monthly")))
		id := f.exhausts(pay("big", from("monthly"), cost("11")))

		f.Advance(20 * time.Second)
		equal(t, "January's escalation", f.Review(id).State, review.Cancelled)
		f.report(january, gate.Succeeded)
		f.wantMoneyIn("monthly", "0", "0")
		f.begin(pay("b", from("monthly")))
		equal(t, "February asks anew", f.exhausts(pay("big", from("monthly"), cost("11"))) != id, true)
	})
}

func TestCancellingARunDropsItsEscalation(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.budget(budget.Request{Name: "shots", Ceiling: amount("40"), RunCeiling: amount("5")})
		id := f.exhausts(pay("a", from("shots"), run("r1")))
		_, err := f.Reviews.CancelRun(t.Context(), f.agent, "r1", "")
		f.OK(err)
		equal(t, "the escalation", f.Review(id).State, review.Cancelled)
	})
}

func TestTheLedgerAddsUp(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.report(f.begin(pay("a")), gate.Succeeded, amount("4"))
		f.Advance(time.Hour)
		span := budget.Span{From: f.Clock.Now(), To: f.Clock.Now().Add(time.Hour)}
		f.report(f.begin(pay("b")), gate.Failed)
		f.report(f.begin(pay("c")), gate.Succeeded)
		f.begin(pay("d"))
		f.Advance(time.Hour)
		f.begin(pay("later"))

		var kinds []budget.Kind
		span.Limit = 2
		for {
			ledger, err := f.Budgets.Ledger(t.Context(), f.agent, "pay", span)
			f.OK(err)
			equal(t, "the opening balance", fmt.Sprint(ledger.Opening), "{100.00 4.00 0.00}")
			equal(t, "the closing balance", fmt.Sprint(ledger.Closing), "{100.00 14.00 10.00}")
			for _, entry := range ledger.Items {
				kinds = append(kinds, entry.Kind)
			}
			if ledger.Next == "" {
				break
			}
			span.Cursor = ledger.Next
		}
		equal(t, "the entries", fmt.Sprint(kinds), "[hold release hold spend hold]")
	})
}
