package gate_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/store"
)

// metered makes a request a metered call with an estimate of 4.00. All such calls have the same arguments.
func metered(q *gate.Request) {
	q.Estimate = amount("4")
	q.Vendor = "models"
	q.Action.Args = []byte(`{"model": "small"}`)
}

func (f fixture) settle(grant gate.Answer, cost, estimatedFor string) gate.Detail {
	f.T.Helper()
	f.OK(f.Gate.SettleMetered(f.T.Context(), f.agent, &grant, gate.Metering{
		Result:       gate.Result{Outcome: gate.Succeeded, Cost: amount(cost)},
		EstimatedFor: estimatedFor,
	}))
	return f.action(grant.ActionID)
}

func (f fixture) lastEntry() budget.Entry {
	f.T.Helper()
	ledger, err := f.Budgets.Ledger(f.T.Context(), f.dana, "pay", budget.Span{NewestFirst: true})
	f.OK(err)
	return ledger.Items[0]
}

func TestAMeteredCallWhoseLeaseLapsesIsChargedItsEstimateUntilUsageArrives(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		grant := f.begin(pay("a", metered))
		f.Advance(50 * time.Second)
		f.OK(f.Gate.RenewRelayed(t.Context(), f.agent, &grant))
		f.Advance(50 * time.Second)
		f.wantMoney("0", "10")

		f.Advance(time.Minute)
		f.wantMoney("4", "0")
		lapsed := f.action(grant.ActionID).Document("")
		equal(t, "the state", lapsed.State, gate.Succeeded)
		equal(t, "the action's mark", lapsed.Estimated, true)
		equal(t, "the ledger's mark", f.lastEntry().Estimated, true)
		equal(t, "the outcome review", lapsed.OutcomeReviewID, "")
		equal(t, "the unknown outcomes", f.unknowns(), 0)
		file, err := f.Budgets.Export(t.Context(), f.dana, "pay", budget.Span{})
		f.OK(err)
		wantText(t, string(file), ",estimated,")

		// A second guess changes nothing. Real usage does, once.
		f.settle(grant, "9", gate.BrokeOff)
		f.wantMoney("4", "0")
		equal(t, "the mark after usage", f.settle(grant, "1.5", "").IsEstimated(), false)
		f.settle(grant, "3", "")
		f.wantMoney("1.5", "0")
		equal(t, "the correction's mark", f.lastEntry().Estimated, false)
	})
}

func TestAnEstimateStaysWithinItsHoldAndUsageOfZeroIsZero(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		first, second := f.begin(pay("a", metered)), f.begin(pay("b", metered))
		equal(t, "the mark of no usage at all", f.settle(first, "0", "").IsEstimated(), false)
		f.wantMoney("0", "10")
		f.settle(second, "11", gate.CallerLeft)
		f.wantMoney("10", "0")
	})
}

func TestARestoreOrAnOperatorSettlesAMeteredCallAtItsEstimate(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		stopped, restored := f.begin(pay("a", metered)), f.begin(pay("b", metered))
		for range 2 {
			_, err := f.Gate.MarkUnknown(t.Context(), f.dana, stopped.ActionID, stopped.AttemptID, "its server is gone")
			f.OK(err)
		}
		f.wantMoney("4", "10")

		restore := func(tx *store.Tx) error {
			_, err := f.Gate.HaltAfterRestore(tx, "restored")
			return err
		}
		f.OK(f.Store.Do(t.Context(), store.Command{Stream: f.Project, Actor: store.SystemActor, Run: restore}))
		f.wantMoney("8", "0")
		equal(t, "the mark", f.action(restored.ActionID).IsEstimated(), true)
		equal(t, "the unknown outcomes", f.unknowns(), 0)
	})
}

func TestAnAgentCannotSpeakForAMeteredCall(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		grant := f.begin(pay("a", metered))
		for _, outcome := range []gate.State{gate.Succeeded, gate.Failed, gate.Unknown} {
			f.Refused(f.tryReport(grant, gate.Result{Outcome: outcome, Cost: amount("0")}), "forbidden")
		}
		_, err := f.Gate.Heartbeat(t.Context(), f.agent, grant.ActionID, grant.AttemptID)
		f.Refused(err, "forbidden")
		f.refuses(pay("a", metered, func(q *gate.Request) { q.Estimate = nil }), "key_reused")
		f.wantMoney("0", "10")

		plain := f.begin(pay("b"))
		if f.Gate.SettleMetered(t.Context(), f.agent, &plain, gate.Metering{Result: gate.Result{Outcome: "failed"}}) == nil {
			t.Fatal("a call that is not metered was settled without a check of its token")
		}
	})
}

func TestOnlyTheVendorsOwnFaultsInMeteredCallsOpenItsBreaker(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		for n := range 5 {
			f.begin(pay(fmt.Sprint("crashed ", n), metered))
		}
		f.Advance(2 * time.Minute)
		for n := range 5 {
			f.settle(f.begin(pay(fmt.Sprint("left ", n), metered)), "1", gate.CallerLeft)
		}
		for n := range 6 {
			f.settle(f.begin(pay(fmt.Sprint("cut ", n), metered)), "1", gate.BrokeOff)
		}
		f.refuses(pay("next", metered), "vendor_open")
	})
}

func TestABudgetThatRefusesAsksNobodyAtARunsCeiling(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		terms := budget.Request{Name: "runs", Ceiling: amount("25"), RunCeiling: amount("15"), OnExhausted: "refuse"}
		f.budget(terms)
		f.budget(terms)
		terms.OnExhausted = budget.AskOwner
		_, _, err := f.Budgets.Create(t.Context(), f.dana, terms)
		f.Refused(err, "key_reused")

		first := f.begin(pay("a", from("runs"), run("r1")))
		f.refuses(pay("b", from("runs"), run("r1")), "budget_held")
		f.report(first, gate.Succeeded)
		for _, price := range []string{"10", "1000"} {
			refusal := f.refuses(pay("b", from("runs"), run("r1"), cost(price)), "budget_exhausted")
			equal(t, "the review", refusal.Extra["review_id"], nil)
			equal(t, "the choice, which ends a client's wait", refusal.Extra["choice"], any(budget.Cancel))
		}
		equal(t, "the reviews opened", len(f.Events("review.opened")), 0)

		// The budget's own ceiling still asks, and so does a run's once an owner has changed the choice.
		f.report(f.begin(pay("c", from("runs"), run("r2"))), gate.Succeeded)
		f.refuses(pay("d", from("runs"), run("r3")), "budget_exhausted")
		equal(t, "the reviews opened", len(f.Events("review.opened")), 1)
		_, err = f.Budgets.SetOnExhausted(t.Context(), f.Person("sam", policy.Approver), "runs", budget.AskOwner)
		f.Refused(err, "forbidden")
		_, err = f.Budgets.SetOnExhausted(t.Context(), f.dana, "runs", "never")
		f.Refused(err, "invalid")
		_, err = f.Budgets.SetOnExhausted(t.Context(), f.dana, "runs", budget.AskOwner)
		f.OK(err)
		more := budget.TopUpRequest{Key: "k", Amount: *amount("50"), Reason: "r"}
		_, err = f.Budgets.TopUp(t.Context(), f.dana, "runs", more)
		f.OK(err)
		f.refuses(pay("b", from("runs"), run("r1")), "budget_exhausted")
		equal(t, "the reviews opened", len(f.Events("review.opened")), 2)
	})
}
