package web_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestAnAgentThatOverreachesRaisesAnAlertOnItsTraceAndItsRunGoesOn(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	agent := s.WithToken(s.MachineToken("render", policy.Agent, "render.*"))
	dana := s.WithToken(s.PersonalToken(s.Person("dana", policy.Operator)))
	id := agent.Post("/api/v1/reviews", `{"key": "k", "title": "t", "run_id": "ep4"}`).Want(http.StatusCreated).Field("id")

	for i, c := range []struct{ method, path, body string }{
		{http.MethodPost, "/actions", `{"key": "wipe", "run_id": "ep4", "action": {"name": "bucket.delete"}}`},
		{http.MethodPost, review.Path(id) + "/decision", `{"choice": "approve", "revision": 1}`},
		{http.MethodPost, "/reviews/decisions", `{"reviews": [{"id": "` + id + `", "choice": "approve", "revision": 1}]}`},
		{http.MethodPost, "/budgets", `{"name": "mine", "ceiling": 1000}`},
		{http.MethodPut, "/policy", `{"rules": [{"name": "all", "when": "true", "auto_approve": true}]}`},
	} {
		traceID := fmt.Sprintf("%032x", i+1)
		agent.Header.Set("Traceparent", "00-"+traceID+"-00f067aa0ba902b7-01")
		agent.Do(c.method, "/api/v1"+c.path, c.body).Want(http.StatusForbidden)
		raised := dana.Get("/api/v1/incidents?root_trace_id="+traceID).
			Want(http.StatusOK, `"severity":"critical"`).Field("items.0.id")
		dana.Get("/api/v1/incidents/"+raised+"/alerts").Want(http.StatusOK, `"category":"security"`, `"actor":"agent:render"`)
	}

	agent.Get("/api/v1"+review.Path(id)).Want(http.StatusOK, `"state":"pending"`)
	agent.Post("/api/v1/actions", `{"key": "shot", "run_id": "ep4", "action": {"name": "render.shot"}}`).
		Want(http.StatusCreated)
}

func TestAPersonalTokenHasTheRolesThatItsOwnerHasNowInItsProject(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	dana := s.WithToken(s.PersonalToken(s.Person("dana", policy.Viewer)))
	agent := s.Agent("studio")
	s.AddProject("other").Person("dana", policy.Admin)
	approves := func(key string, status int) {
		t.Helper()
		id := s.Submit(agent, review.Request{Key: key}).ID
		dana.Post("/api/v1"+review.Path(id)+"/decision", `{"choice": "approve", "revision": 1}`).Want(status)
	}

	approves("as a viewer", http.StatusForbidden)
	s.OK(s.Accounts.SetRoles(t.Context(), s.Local(), "dana", []policy.Role{policy.Approver}))
	approves("as an approver", http.StatusOK)
	s.OK(s.Accounts.SetRoles(t.Context(), s.Local(), "dana", []policy.Role{policy.Operator}))
	approves("as an operator", http.StatusForbidden)
}

func TestAnEditCannotRenameTheAction(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	dana := s.WithToken(s.PersonalToken(s.Person("dana", policy.Approver)))
	request := review.Request{Key: "k", Editable: true, Action: &review.Action{Name: "mail.draft"}}
	path := "/api/v1" + review.Path(s.Submit(s.Agent("studio"), request).ID)

	dana.Post(path+"/decision", `{"choice": "approve", "revision": 1, "action": {"name": "mail.send"}}`).
		Want(http.StatusUnprocessableEntity)
	dana.Post(path+"/decision", `{"choice": "approve", "revision": 1, "args": {"name": "mail.send"}}`).
		Want(http.StatusOK, `"action":{"name":"mail.draft"`)
}

func TestAReviewThatIsTurnedAwayIsToldWhenToComeBack(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	s.WithToken(s.PersonalToken(s.Person("dana", policy.Operator))).Post("/api/v1/pressure/pause", nil).Want(http.StatusOK)
	agent := s.WithToken(s.MachineToken("studio", policy.Agent))
	refused := agent.Post("/api/v1/reviews", `{"key": "k", "title": "t", "irreversibility": "reversible"}`)
	if got := refused.Want(http.StatusTooManyRequests, `"code":"paused"`).Header.Get("Retry-After"); got != "30" {
		t.Errorf("Retry-After is %q", got)
	}
}
