package web_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestOutsidersSeeNothingOfAPrivateTeamsAllowance(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		f.Policy("teams: {people: {private: true}}")
		member, outsider := f.TeamMember("sam", "people"), f.Person("ana", policy.Approver)
		askPrivately := func() review.Detail {
			request := f.command("shared", `{"command": "show MARKER"}`)
			request.Title = "MARKER"
			request.Team = "people"
			return f.Submit(f.agent, request)
		}
		ballot := review.Ballot{Choice: review.Approve, Revision: 1, Allow: &review.Allow{For: duration.Duration(time.Hour)}}
		first, err := f.Reviews.Decide(t.Context(), member, askPrivately().ID, ballot)
		f.OK(err)
		id := first.GaveAllowance
		if used := askPrivately(); !used.UnderAllowance() || !used.Private {
			t.Fatalf("the second review is %s, and private is %t", used.State, used.Private)
		}
		public := f.Submit(f.agent, f.command("shared", testsCommand))

		for _, path := range []string{"/allowances?state=all", views.RunPath("shared"), review.Path(public.ID)} {
			f.SignedIn(member).Get(path).Want(http.StatusOK, "MARKER")
			f.SignedIn(outsider).Get(path).Want(http.StatusOK).Lacks("MARKER", id, first.ID)
		}
		api := f.WithToken(f.PersonalToken(outsider))
		api.Get("/api/v1/allowances").Want(http.StatusOK, `"items":[]`)
		api.Get("/api/v1/events").Want(http.StatusOK).Lacks("MARKER", id)
		api.Get("/api/v1/allowances/" + id).Want(http.StatusNotFound).Lacks(first.ID)
		api.Do(http.MethodDelete, "/api/v1/allowances/"+id, nil).Want(http.StatusNotFound)
		api.Post("/api/v1/runs/cancel", `{"run_id": "shared"}`).Want(http.StatusOK)
		if !askPrivately().UnderAllowance() {
			t.Error("an outsider ended the team's allowance")
		}
	})
}
