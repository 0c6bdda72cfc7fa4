package budget_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
)

// office is a project with two owners, an agent, and 100.00 in the budget "render".
type office struct {
	*queuetest.World
	dana, omar, agent policy.Actor
}

func each(t *testing.T, test func(t *testing.T, o office)) {
	t.Helper()
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		o := office{w, w.Person("dana", policy.BudgetOwner), w.Person("omar", policy.BudgetOwner), w.Agent("renderer")}
		_, _, err := w.Budgets.Create(t.Context(), o.dana, budget.Request{Name: "render", Ceiling: new(100 * money.Unit)})
		w.OK(err)
		test(t, o)
	})
}

func (o office) topUp(actor policy.Actor, key string, units money.Amount) budget.Receipt {
	o.T.Helper()
	receipt, err := o.Budgets.TopUp(o.T.Context(), actor, "render", budget.TopUpRequest{Key: key, Amount: units * money.Unit, Reason: "more shots"})
	o.OK(err)
	return receipt
}

func (o office) adjust(actor policy.Actor, kind budget.Kind, units money.Amount) (budget.Receipt, error) {
	return o.Budgets.Adjust(o.T.Context(), actor, "render", budget.Adjustment{Key: fmt.Sprint(kind, units), Kind: kind, Amount: units * money.Unit, Reason: "a correction"})
}

func (o office) vote(owner policy.Actor, id string, units money.Amount) error {
	_, err := o.Reviews.Decide(o.T.Context(), owner, id, review.Ballot{Choice: budget.AddBudget, Revision: 1, Amount: new(units * money.Unit)})
	return err
}

// want compares the balance and the chain of authorizations with their short spelling.
func (o office) want(want string) {
	o.T.Helper()
	b, err := o.Budgets.Get(o.T.Context(), o.agent, "render")
	o.OK(err)
	got := fmt.Sprint(b.Balance)
	for _, a := range b.Authorizations[1:] {
		got += fmt.Sprintf(" %s:%s:%s", a.Kind, a.Amount, a.By)
		if a.Second != "" {
			got += "+" + a.Second
		}
	}
	if first := b.Authorizations[0]; got != want || first.Kind != budget.Ceiling || first.Amount != 100*money.Unit || b.Ceiling != first.Amount {
		o.T.Fatalf("got %s after %+v, want %s after the untouched ceiling", got, first, want)
	}
}

func TestOnlyAnOwnerCreatesABudgetAndNobodyEditsIt(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		_, _, err := o.Budgets.Create(t.Context(), o.agent, budget.Request{Name: "mine", Ceiling: new(money.Unit)})
		o.Refused(err, "forbidden")
		if len(o.Events("access.denied")) != 1 {
			t.Error("the agent's try was not recorded")
		}
		_, _, err = o.Budgets.Create(t.Context(), o.dana, budget.Request{Name: "render", Ceiling: new(200 * money.Unit)})
		o.Refused(err, "key_reused")
		if _, created, err := o.Budgets.Create(t.Context(), o.omar, budget.Request{Name: "render", Ceiling: new(100 * money.Unit)}); created || err != nil {
			t.Errorf("a repeat gave %v, %v", created, err)
		}
		_, err = o.Budgets.Get(t.Context(), o.AddProject("other").Agent("stranger"), "render")
		o.Refused(err, "not_found")
	})
}

func TestATopUpSentAgainIsOneAuthorization(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		if first, again := o.topUp(o.dana, "form", 20), o.topUp(o.dana, "form", 20); !first.Created || again.Created || first.Entry.Seq != again.Entry.Seq {
			t.Errorf("got %+v, then %+v", first, again)
		}
		_, err := o.Budgets.TopUp(t.Context(), o.dana, "render", budget.TopUpRequest{Key: "form", Amount: money.Unit, Reason: "less"})
		o.Refused(err, "key_reused")
		_, err = o.Budgets.TopUp(t.Context(), o.dana, "render", budget.TopUpRequest{Key: "huge", Amount: money.Max, Reason: "all of it"})
		o.Refused(err, "invalid")
		o.want("{120.00 0.00 0.00} top_up:20.00:dana")
	})
}

func TestAnAgentsTopUpIsOnlyARequest(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		id := o.topUp(o.agent, "more", 50).ReviewID
		if again := o.topUp(o.agent, "more", 50); again.ReviewID != id || again.Entry != nil {
			t.Errorf("a repeat gave %+v", again)
		}
		o.Refused(o.vote(o.agent, id, 50), "forbidden")
		o.want("{100.00 0.00 0.00}")
		for range 2 {
			o.OK(o.vote(o.dana, id, 30))
		}
		if granted := o.topUp(o.agent, "more", 50).Entry; granted.Amount != 30*money.Unit {
			t.Errorf("the agent is told of %+v", granted)
		}
		o.want("{130.00 0.00 0.00} top_up:30.00:dana")
	})
}

func TestPastTheLimitATopUpTakesASecondOwner(t *testing.T) {
	each(t, func(_ *testing.T, o office) {
		o.Policy("budgets: {top_up_limit: 50}")
		o.topUp(o.dana, "a", 50)
		proposed := o.topUp(o.dana, "b", 1).ReviewID
		o.Refused(o.vote(o.dana, proposed, 1), "self_approval")
		o.OK(o.vote(o.omar, proposed, 2)) // another amount is no agreement
		o.want("{150.00 0.00 0.00} top_up:50.00:dana")
		o.OK(o.vote(o.omar, proposed, 1))

		requested := o.topUp(o.agent, "c", 10).ReviewID
		o.OK(o.vote(o.dana, requested, 10))
		o.OK(o.vote(o.omar, requested, 5))
		o.OK(o.vote(o.dana, requested, 5))
		o.Advance(24 * time.Hour)
		o.topUp(o.dana, "d", 40)
		o.want("{196.00 0.00 0.00} top_up:50.00:dana top_up:1.00:dana+omar top_up:5.00:omar+dana top_up:40.00:dana")
	})
}

func TestAnAdjustmentIsAFurtherRecordAndNoWayRoundTheLimit(t *testing.T) {
	each(t, func(_ *testing.T, o office) {
		o.Policy("budgets: {top_up_limit: 10}")
		_, err := o.adjust(o.agent, budget.Charge, 60)
		o.Refused(err, "forbidden")
		_, err = o.adjust(o.dana, budget.Charge, 60)
		o.OK(err)
		for kind, units := range map[budget.Kind]money.Amount{budget.Refund: 61, budget.Reduction: 41, budget.TopUp: 1, budget.Charge: -1} {
			_, err = o.adjust(o.dana, kind, units)
			o.Refused(err, "invalid")
		}
		_, err = o.adjust(o.dana, budget.Reduction, 40)
		o.OK(err)
		refund, err := o.adjust(o.dana, budget.Refund, 20)
		o.OK(err)
		o.want("{60.00 60.00 0.00} charge:60.00:dana reduction:40.00:dana")
		o.OK(o.vote(o.omar, refund.ReviewID, 20))
		o.want("{60.00 40.00 0.00} charge:60.00:dana reduction:40.00:dana refund:20.00:dana+omar")
	})
}

func TestAnOwnerWhoIsDemotedNoLongerCounts(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		o.Policy("budgets: {top_up_limit: 10}")
		demoted := o.Person("demoted", policy.BudgetOwner)
		proposed := o.topUp(demoted, "proposed", 50).ReviewID
		requested := o.topUp(o.agent, "requested", 70).ReviewID
		o.OK(o.vote(demoted, requested, 70))
		o.OK(o.Accounts.SetRoles(t.Context(), o.Local(), "demoted", []policy.Role{policy.Viewer}))

		first := o.Person("first", policy.BudgetOwner)
		second := o.Person("second", policy.BudgetOwner)
		for id, units := range map[string]money.Amount{proposed: 50, requested: 70} {
			o.OK(o.vote(first, id, units))
			if state := o.Review(id).State; state != review.Pending {
				t.Fatalf("with one owner, the top-up of %d is %s", units, state)
			}
			o.OK(o.vote(second, id, units))
		}
		topUps := o.Events(budget.ToppedUp{}.EventType())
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
