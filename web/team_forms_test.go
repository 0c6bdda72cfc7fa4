package web_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/sluice-console/sluice/policy"
)

func TestAnAdminGivesABudgetToATeamInTheConsole(t *testing.T) {
	f := newCompanyFixture(t)
	root := f.Person("root", policy.Admin)
	admin := f.SignedIn(root)
	wantTeam := func(team string) {
		t.Helper()
		b, err := f.Budgets.Get(t.Context(), root, "b")
		if err != nil || b.Team() != team {
			t.Fatalf("the budget's team is %q, want %q: %v", b.Team(), team, err)
		}
	}
	admin.Submit("/budgets", url.Values{"name": {"b"}, "ceiling": {"5"}, "team": {"finance"}}).Want(http.StatusOK)
	wantTeam("finance")

	const path = "/budgets/b/team"
	first := admin.Get("/budgets/b")
	admin.Submit(path, first.Filled(path, "team", "support")).Want(http.StatusOK, "now belongs to the team support")
	admin.Post(path, first.Filled(path, "team", "managers")).Want(http.StatusConflict, "has changed since you read it")
	wantTeam("support")
	admin.Submit(path, admin.Get("/budgets/b").Filled(path, "team", "")).Want(http.StatusOK)
	wantTeam("")
}

func TestAnOperatorIsToldThatAFloodOfTeamReviewsTakesAnAdmin(t *testing.T) {
	f := newCompanyFixture(t)
	f.ask("Refund the kettle", "refund.issue", 40)
	const path = "/agents/cancel-reviews"
	form := url.Values{"agent": {"shop"}, "reason": {"it loops"}}
	f.SignedIn(f.Person("otto", policy.Operator)).Submit(path, form).
		Want(http.StatusOK, "It takes an admin").Lacks("had no pending review")
	f.SignedIn(f.Person("root", policy.Admin)).Submit(path, form).
		Want(http.StatusOK, "Cancelled 1 pending review").Lacks("It takes an admin")
}
