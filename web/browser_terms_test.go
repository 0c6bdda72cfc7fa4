package web_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestAnAdminSetsTheTermsHaltsAnAgentAndStopsWaitingForIt(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	dana := s.Person("dana", policy.Admin)
	b := s.Browser(dana)
	agent := s.Client(s.MachineToken("refund-agent", policy.Agent))
	_, err := s.Client(s.PersonalToken(dana)).CreateBudget(t.Context(), client.BudgetRequest{
		Name:    "refunds",
		Ceiling: "500",
	})
	s.OK(err)
	refund := client.Action{Name: "refund.issue", Args: map[string]any{"customer": "c1", "amount": 49}}
	ask := func(key, run string) client.Review {
		review, err := agent.Submit(t.Context(), client.ReviewRequest{
			Key:    key,
			RunID:  run,
			Title:  "Refund order " + key,
			Action: &refund,
			Facts:  map[string]string{"channel": "chat"},
		})
		s.OK(err)
		return review
	}
	ask("1041", "monday")

	b.Open("/settings/policy")
	b.Fill("[name=source]", `rules:
  - name: refunds
    when: action.name == "refund.issue"
    cost: action.args.amount
    budget: refunds
  - name: small-refunds
    when: action.name == "refund.issue" && budget_risk < 50
    auto_approve: true
    up_to: {count: 1, total: 100, per: action.args.customer}
  - name: large-payments
    when: action.name == "invoice.pay" && budget_risk > 1000
    quorum: 1
  - name: grave
    when: irreversibility == "irreversable"
    individual: true
`)
	b.Follow("Check the change")
	b.Sees(".notice li", "Line 11: rule large-payments goes by budget_risk")
	b.Sees(".notice li", `Line 14: rule grave compares irreversibility with "irreversable"`)
	b.Sees("dd", "Approved automatically, up to 1 time and $100.00 for each customer in 24 h")
	b.Inspect("policy-warnings")
	b.Follow("Apply")

	approval := ask("1042", "tuesday")
	call := client.ActionRequest{Key: "1042", RunID: "tuesday", Action: refund, Lease: client.Duration(time.Hour)}
	grant, err := agent.Begin(t.Context(), call)
	s.OK(err)
	b.Open("/reviews/" + ask("1043", "wednesday").ID)
	b.Sees("li", "Rule refunds sets its cost to $49.00 from budget refunds")
	b.Sees("li", "This would be the 2nd refund.issue for this customer in 24 h")
	b.Inspect("review-past-a-limit")

	b.Open("/halts")
	b.Fill("[name=scope]", "agent")
	typeInto(b, "Its ID or name", "refund-agent")
	typeInto(b, "Reason", "It refunds in a loop")
	b.Loads(func() { b.Press(webtest.Enter) })
	b.Sees("li", "Agent refund-agent")
	b.Inspect("halts-of-an-agent")
	next := client.ActionRequest{Key: "next", Action: client.Action{Name: "mail.send"}}
	if _, err := agent.Begin(t.Context(), next); client.Code(err) != "halted" {
		t.Errorf("under the halt: %v", err)
	}

	b.Open("/actions/" + grant.ID)
	b.Sees("main", "It refunds in a loop")
	b.Sees("dd", "$49.00, by rule refunds")
	b.Sees(`a[href="/reviews/`+approval.ID+`?project=default"]`, "The review that it used")
	b.Inspect("action-running")
	b.FollowByKeys("Mark the outcome unknown")
	b.Sees("main", "is required")
	typeInto(b, "How you know that it has stopped", "Its pod is gone")
	b.FollowByKeys("Mark the outcome unknown")
	b.Sees("[role=status]", "Its outcome is now unknown")
	b.Sees("#action-history", "Its pod is gone")
	b.Inspect("action-marked-unknown")
}
