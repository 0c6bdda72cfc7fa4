package web_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestAnErrorPageSaysWhatHappenedAndWhatToDo(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	sam := s.SignedIn(s.Person("sam", policy.Approver))
	sam.Get("/nowhere").Want(http.StatusNotFound, "Page not found", "Check the link").Lacks("GET")
	sam.Get("/settings/notifications").Want(http.StatusForbidden, "You do not have access", "ask an admin")
	s.SignedIn(s.Person("dana", policy.Admin)).Get("/settings/notifications?cursor=x").
		Want(http.StatusUnprocessableEntity, "a later page of the list").Lacks("Cursor", "Unprocessable")
	s.WithToken("").Get("/api/v1/nowhere").Want(http.StatusNotFound, `"title":"Not Found"`)
}

func TestThePolicyCheckPointsOutANewcomersMistakes(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	dana := s.Person("dana", policy.Admin)
	console := s.SignedIn(dana)
	check := func(rule string) webtest.Response {
		return console.Post("/settings/policy/check", url.Values{"source": {"rules: [" + rule + "]"}})
	}
	check(`{name: a, when: action == "pay", quorum: 1}`).
		Want(http.StatusUnprocessableEntity, "a rule can use action.name")

	const priced, warning = `{name: a, when: action.name == "pay", budget: refunds}`, "refunds, which does not exist"
	check(priced).Want(http.StatusOK, warning)
	s.WithToken(s.PersonalToken(dana)).Post("/api/v1/budgets", `{"name": "refunds", "ceiling": 10}`).
		Want(http.StatusCreated)
	check(priced).Want(http.StatusOK).Lacks(warning)
}

func TestTheTeamsPageSaysWhyAMemberDoesNotCountAsAnApprover(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	s.Policy("{teams: {on-call: {}}, rules: [{name: all, when: 'true', team: on-call}]}")
	omar := s.SignedIn(s.Person("omar", policy.Operator))
	s.OK(s.Accounts.JoinTeam(t.Context(), s.Local(), "omar", account.Membership{Team: "on-call"}))
	const why = "without the approver role"
	omar.Get("/teams").Want(http.StatusOK, "Too few people", why)

	s.OK(s.Accounts.SetRoles(t.Context(), s.Local(), "omar", []policy.Role{policy.Operator, policy.Approver}))
	omar.Get("/teams").Want(http.StatusOK).Lacks("Too few people", why)
}
