package budget_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// fixture is a project with two owners, an agent, and 100.00 in the budget "render".
type fixture struct {
	*queuetest.World
	dana, omar, agent policy.Actor
}

func each(t *testing.T, test func(t *testing.T, f fixture)) {
	t.Helper()
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		f := fixture{
			World: w,
			dana:  w.Person("dana", policy.BudgetOwner),
			omar:  w.Person("omar", policy.BudgetOwner),
			agent: w.Agent("renderer"),
		}
		_, _, err := w.Budgets.Create(t.Context(), f.dana, budget.Request{Name: "render", Ceiling: new(100 * money.Unit)})
		w.OK(err)
		test(t, f)
	})
}

func (f fixture) topUp(actor policy.Actor, key string, units money.Amount) budget.Receipt {
	f.T.Helper()
	request := budget.TopUpRequest{Key: key, Amount: units * money.Unit, Reason: "more shots"}
	receipt, err := f.Budgets.TopUp(f.T.Context(), actor, "render", request)
	f.OK(err)
	return receipt
}

func (f fixture) adjust(actor policy.Actor, kind budget.Kind, units money.Amount) (budget.Receipt, error) {
	a := budget.Adjustment{Key: fmt.Sprint(kind, units), Kind: kind, Amount: units * money.Unit, Reason: "a correction"}
	return f.Budgets.Adjust(f.T.Context(), actor, "render", a)
}

func (f fixture) vote(owner policy.Actor, id string, units money.Amount) error {
	ballot := review.Ballot{Choice: budget.AddBudget, Revision: 1, Amount: new(units * money.Unit)}
	_, err := f.Reviews.Decide(f.T.Context(), owner, id, ballot)
	return err
}

// want compares the balance and the chain of authorizations with their short spelling.
func (f fixture) want(want string) {
	f.T.Helper()
	b, err := f.Budgets.Get(f.T.Context(), f.agent, "render")
	f.OK(err)
	got := fmt.Sprint(b.Balance)
	for _, a := range b.Authorizations[1:] {
		got += fmt.Sprintf(" %s:%s:%s", a.Kind, a.Amount, a.By)
		if a.Second != "" {
			got += "+" + a.Second
		}
	}
	first := b.Authorizations[0]
	if got != want || first.Kind != budget.Ceiling || first.Amount != 100*money.Unit || b.Ceiling != first.Amount {
		f.T.Fatalf("got %s after %+v, want %s after the untouched ceiling", got, first, want)
	}
}

func TestOnlyAnOwnerCreatesABudgetAndNobodyEditsIt(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		_, _, err := f.Budgets.Create(t.Context(), f.agent, budget.Request{Name: "mine", Ceiling: new(money.Unit)})
		f.Refused(err, "forbidden")
		if len(f.Events("access.denied")) != 1 {
			t.Error("the agent's try was not recorded")
		}
		_, _, err = f.Budgets.Create(t.Context(), f.dana, budget.Request{Name: "render", Ceiling: new(200 * money.Unit)})
		f.Refused(err, "key_reused")
		same := budget.Request{Name: "render", Ceiling: new(100 * money.Unit)}
		_, created, err := f.Budgets.Create(t.Context(), f.omar, same)
		if created || err != nil {
			t.Errorf("a repeat gave %v, %v", created, err)
		}
		_, err = f.Budgets.Get(t.Context(), f.AddProject("other").Agent("stranger"), "render")
		f.Refused(err, "not_found")
	})
}

func TestATopUpSentAgainIsOneAuthorization(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		first := f.topUp(f.dana, "form", 20)
		again := f.topUp(f.dana, "form", 20)
		if !first.Created || again.Created || first.Entry.Seq != again.Entry.Seq {
			t.Errorf("got %+v, then %+v", first, again)
		}
		less := budget.TopUpRequest{Key: "form", Amount: money.Unit, Reason: "less"}
		_, err := f.Budgets.TopUp(t.Context(), f.dana, "render", less)
		f.Refused(err, "key_reused")
		huge := budget.TopUpRequest{Key: "huge", Amount: money.Max, Reason: "all of it"}
		_, err = f.Budgets.TopUp(t.Context(), f.dana, "render", huge)
		f.Refused(err, "invalid")
		f.want("{120.00 0.00 0.00} top_up:20.00:dana")
	})
}

func TestAnAgentsTopUpIsOnlyARequest(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		id := f.topUp(f.agent, "more", 50).ReviewID
		if again := f.topUp(f.agent, "more", 50); again.ReviewID != id || again.Entry != nil {
			t.Errorf("a repeat gave %+v", again)
		}
		f.Refused(f.vote(f.agent, id, 50), "forbidden")
		f.want("{100.00 0.00 0.00}")
		for range 2 {
			f.OK(f.vote(f.dana, id, 30))
		}
		if granted := f.topUp(f.agent, "more", 50).Entry; granted.Amount != 30*money.Unit {
			t.Errorf("the agent is told of %+v", granted)
		}
		f.want("{130.00 0.00 0.00} top_up:30.00:dana")
	})
}

func TestPastTheLimitATopUpTakesASecondOwner(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.Policy("budgets: {top_up_limit: 50}")
		f.topUp(f.dana, "a", 50)
		proposed := f.topUp(f.dana, "b", 1).ReviewID
		f.Refused(f.vote(f.dana, proposed, 1), "self_approval")
		f.OK(f.vote(f.omar, proposed, 2)) // Another amount is no agreement.
		f.want("{150.00 0.00 0.00} top_up:50.00:dana")
		f.OK(f.vote(f.omar, proposed, 1))

		requested := f.topUp(f.agent, "c", 10).ReviewID
		f.OK(f.vote(f.dana, requested, 10))
		f.OK(f.vote(f.omar, requested, 5))
		f.OK(f.vote(f.dana, requested, 5))
		f.Advance(24 * time.Hour)
		f.topUp(f.dana, "d", 40)
		f.want("{196.00 0.00 0.00} top_up:50.00:dana top_up:1.00:dana+omar top_up:5.00:omar+dana top_up:40.00:dana")
	})
}

func TestAnAdjustmentIsAFurtherRecordAndNoWayRoundTheLimit(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.Policy("budgets: {top_up_limit: 10}")
		_, err := f.adjust(f.agent, budget.Charge, 60)
		f.Refused(err, "forbidden")
		_, err = f.adjust(f.dana, budget.Charge, 60)
		f.OK(err)
		invalid := map[budget.Kind]money.Amount{budget.Refund: 61, budget.Reduction: 41, budget.TopUp: 1, budget.Charge: -1}
		for kind, units := range invalid {
			_, err = f.adjust(f.dana, kind, units)
			f.Refused(err, "invalid")
		}
		_, err = f.adjust(f.dana, budget.Reduction, 40)
		f.OK(err)
		refund, err := f.adjust(f.dana, budget.Refund, 20)
		f.OK(err)
		f.want("{60.00 60.00 0.00} charge:60.00:dana reduction:40.00:dana")
		f.OK(f.vote(f.omar, refund.ReviewID, 20))
		f.want("{60.00 40.00 0.00} charge:60.00:dana reduction:40.00:dana refund:20.00:dana+omar")
	})
}

func TestAnOwnerWhoIsDemotedNoLongerCounts(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy("budgets: {top_up_limit: 10}")
		demoted := f.Person("demoted", policy.BudgetOwner)
		proposed := f.topUp(demoted, "proposed", 50).ReviewID
		requested := f.topUp(f.agent, "requested", 70).ReviewID
		f.OK(f.vote(demoted, requested, 70))
		f.OK(f.Accounts.SetRoles(t.Context(), f.Local(), "demoted", []policy.Role{policy.Viewer}))

		first := f.Person("first", policy.BudgetOwner)
		second := f.Person("second", policy.BudgetOwner)
		for id, units := range map[string]money.Amount{proposed: 50, requested: 70} {
			f.OK(f.vote(first, id, units))
			if state := f.Review(id).State; state != review.Pending {
				t.Fatalf("with one owner, the top-up of %d is %s", units, state)
			}
			f.OK(f.vote(second, id, units))
		}
		topUps := f.Events(budget.ToppedUp{}.EventType())
		for _, e := range topUps {
			if !strings.Contains(string(e.Data), `"first"`) || !strings.Contains(string(e.Data), `"second"`) {
				t.Errorf("it is not recorded in the two owners' names: %s", e.Data)
			}
		}
		if len(topUps) != 2 {
			t.Errorf("there are %d top-ups, want 2", len(topUps))
		}
	})
}

func TestCancellingARunEndsAnyNumberOfRequestsAtOnceAndRecordsThemInPieces(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		const waiting = 60
		perRun := budget.Request{Name: "shots", Ceiling: new(100 * money.Unit), RunCeiling: new(money.Unit)}
		_, _, err := f.Budgets.Create(t.Context(), f.dana, perRun)
		f.OK(err)
		ask := func(key, run string) string {
			request := budget.TopUpRequest{Key: key, Amount: money.Unit, Reason: "more", RunID: run}
			receipt, err := f.Budgets.TopUp(t.Context(), f.agent, "shots", request)
			f.OK(err)
			return receipt.ReviewID
		}
		var asked []string
		for n := range waiting {
			asked = append(asked, ask(fmt.Sprint(n), "loop"))
		}
		stillPending := func() []string {
			return slices.DeleteFunc(slices.Clone(asked), func(id string) bool { return f.Review(id).State != review.Pending })
		}
		elsewhere := ask("elsewhere", "other")

		_, err = f.Reviews.CancelRun(t.Context(), f.agent, "loop", "")
		f.OK(err)
		left := stillPending()
		if len(left) != 10 {
			t.Fatalf("the command that cancelled the run left %d requests, want 10", len(left))
		}
		afterwards := ask("afterwards", "loop")
		f.Refused(f.vote(f.dana, left[0], 1), "already_decided")
		if state := f.Review(left[0]).State; state != review.Cancelled {
			t.Errorf("the request that an owner tried to grant is %s", state)
		}

		f.Advance(time.Second)
		if withdrawn := len(f.Events("budget.answered")); withdrawn != waiting || len(stillPending()) > 0 {
			t.Errorf("%d requests were withdrawn, and %d are pending", withdrawn, len(stillPending()))
		}
		runs, err := store.Value[int](f.Read(), "SELECT COUNT(*) FROM cancelled_runs")
		f.OK(err)
		if runs != 0 {
			t.Error("the sweep still has the run to look at")
		}
		f.OK(f.vote(f.dana, afterwards, 1))
		f.OK(f.vote(f.dana, elsewhere, 1))
		if topUps := len(f.Events(budget.ToppedUp{}.EventType())); topUps != 2 {
			t.Errorf("there are %d top-ups, want the 2 that the cancelling did not concern", topUps)
		}
	})
}

func TestTheEndOfAMonthWithdrawsItsRequestsInSeveralCommands(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		const waiting = 110
		monthly := budget.Request{Name: "shots", Ceiling: new(100 * money.Unit), Period: budget.Monthly}
		_, _, err := f.Budgets.Create(t.Context(), f.dana, monthly)
		f.OK(err)
		for n := range waiting {
			request := budget.TopUpRequest{Key: fmt.Sprint(n), Amount: money.Unit, Reason: "more"}
			_, err := f.Budgets.TopUp(t.Context(), f.agent, "shots", request)
			f.OK(err)
		}
		forGood := f.topUp(f.agent, "of a budget with no months", 1).ReviewID
		perCommand := map[*store.Tx]int{}
		store.React(f.Store.Schema(), func(tx *store.Tx, _ store.Event, _ budget.Answered) error {
			perCommand[tx]++
			return nil
		})

		f.Advance(31 * 24 * time.Hour)
		if withdrawn := len(f.Events("budget.answered")); withdrawn != waiting || len(perCommand) < 2 {
			t.Errorf("%d requests were withdrawn, in %d commands", withdrawn, len(perCommand))
		}
		if state := f.Review(forGood).State; state != review.Pending {
			t.Errorf("a request that has no month is %s", state)
		}
	})
}
