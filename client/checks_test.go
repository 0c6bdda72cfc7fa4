package client_test

import (
	"testing"

	"github.com/sluice-console/sluice/client"
)

func TestCheckGivesEachVerdictAndAsksNobody(t *testing.T) {
	f := newFixture(t)
	f.Policy(`rules:
- {name: priced, when: action.name == "pay", cost: action.args, budget: payments}
- {name: small, when: action.name == "pay" && budget_risk < 50, auto_approve: true}
- {name: outside, when: action.name == "write" && facts.outside == true, deny: true, reason: Stay inside.}`)
	check := func(action client.Action, want client.Verdict) client.Checked {
		t.Helper()
		request := client.ReviewRequest{Action: &action, Facts: map[string]bool{"outside": true}}
		checked, err := f.agent.Check(t.Context(), request)
		f.OK(err)
		if checked.Verdict != want {
			t.Errorf("%v: got %+v, want %s", action, checked, want)
		}
		return checked
	}

	small := check(client.Action{Name: "pay", Args: "12.5"}, client.VerdictAllow)
	if small.BudgetRisk != "12.50" || small.Budget != "payments" || len(small.Rules) != 2 {
		t.Errorf("a small payment: %+v", small)
	}
	check(client.Action{Name: "pay", Args: 50}, client.VerdictAsk)
	check(client.Action{Name: "read"}, client.VerdictNone)
	denied := check(client.Action{Name: "write"}, client.VerdictDeny)
	if denied.Reason != "rule outside denies this: Stay inside." {
		t.Errorf("the reason is %q", denied.Reason)
	}
	if opened := f.Events("review."); len(opened) > 0 {
		t.Errorf("a check wrote %s", opened[0].Type)
	}
}
