package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

// askForShots has an agent ask for some reviews, each with as much at risk as its number.
func askForShots(s *webtest.Site, agent policy.Actor, count int) (ids []string) {
	for n := range count {
		ids = append(ids, s.Submit(agent, review.Request{
			Key:        fmt.Sprintf("%s/shot-%d", agent.Name, n),
			Title:      fmt.Sprintf("Render shot %d for %s", n, agent.Name),
			Action:     &review.Action{Name: "shot.render"},
			BudgetRisk: new(money.Amount(n) * money.Unit),
			Origin:     trace.Origin{RunID: fmt.Sprintf("%s-episode-%d", agent.Name, n/3)},
		}).ID)
	}
	return ids
}

func TestTheSearchBoxFindsAnythingFromAnyPage(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		dana := s.Person("dana", policy.Admin)
		agent := s.Agent("harbour")
		b := s.Browser(dana)
		b.Open("/runs")
		b.Sees("main", "No runs yet")

		for _, id := range askForShots(s, agent, 7)[3:] {
			s.Decide(dana, id, review.Approve)
		}
		origin := trace.Origin{RunID: "harbour-payroll", TraceID: "4bf92f3577b34da6a3ce929d0e0e4736"}
		call := gate.Request{Key: "harbour/" + strings.Repeat("pay", 30), Action: review.Action{Name: "pay"}, Origin: origin}
		grant, err := s.Gate.Begin(t.Context(), agent, call)
		s.OK(err)
		result := gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Unknown}
		_, err = s.Gate.Report(t.Context(), agent, grant.ActionID, result)
		s.OK(err)
		alert := incident.Notice{About: incident.About{Name: "HarbourIsSlow", Origin: origin}}
		_, err = s.Incidents.Receive(t.Context(), agent, []incident.Offer{{Notice: alert}})
		s.OK(err)
		_, _, err = s.Budgets.Create(t.Context(), dana, budget.Request{Name: "harbour", Ceiling: new(money.Unit)})
		s.OK(err)

		b.Open("/audit")
		b.Loads(func() { b.Press("/harbour" + webtest.Enter) })
		b.Sees("#found-actions", "Unknown")
		b.Sees("#found-runs", "harbour-payroll")
		b.Sees("#found-budgets", "harbour")
		b.Inspect("search")
		b.Loads(func() { b.Press("/shot" + webtest.Enter) })
		b.Sees("h1", "Search for “shot”")
		if query := b.Eval("location.search"); query != "?project=default&q=shot" {
			t.Errorf("the search's address ends in %s", query)
		}
		b.Follow("Look for more reviews")
		b.Sees("#found-reviews", "Render shot 0 for harbour")
		b.Loads(func() { b.Click(".rail a", "Runs") })
		b.Sees("#runs li:first-child", "1 action, 1 in doubt")
		b.Sees("#runs li:nth-child(2)", "3 reviews, 3 waiting")
		b.Inspect("runs")

		b.WithoutScripts()
		b.Phone()
		b.Open("/load")
		b.Click("#find", "")
		b.Loads(func() { b.Press("00-" + origin.TraceID + "-00f067aa0ba902b7-01" + webtest.Enter) })
		b.Sees("#found-incidents", origin.TraceID)
		s.SignedIn(dana).Get("/search?q=nowhere").Want(http.StatusOK, "Nothing in this project matches")
	})
}

func TestAFilterIsKeptWhileOpeningAndDeciding(t *testing.T) {
	webtest.Each(t, func(_ *testing.T, s *webtest.Site) {
		askForShots(s, s.Agent("studio"), 4)
		askForShots(s, s.Agent("other"), 5)
		b := s.Browser(s.Person("dana", policy.Approver))
		b.Open("/")
		b.Inspect("queue-filter-folded")
		b.Click("#filters summary", "Filter")
		b.Fill("[name=agent]", "studio")
		b.Fill("[name=min_amount]", "two")
		b.Loads(func() { b.Click("button", "Apply filter") })
		b.Sees("#filters .error", "Lowest amount must")
		b.Inspect("queue-filter-mistake")
		b.Fill("input[name=min_amount]:not([type=hidden])", "2")
		b.Loads(func() { b.Click("button", "Apply filter") })

		b.Follow("Render shot 3 for studio")
		b.Loads(func() { b.Click("button", "Approve") })
		b.Sees("#review-title", "Render shot 2 for studio")
		b.Until(`document.querySelectorAll("#rows tbody tr").length === 1`)
		b.Until(`location.search.includes("agent=studio&min_amount=2")`)

		b.Follow("Decided")
		b.Sees("#rows", "Render shot 3 for studio")
		b.Sees("#filters summary", "Agent: studio · Lowest amount: 2")
		b.Click("#filters summary", "Filter")
		b.Inspect("decided-filter")
		b.Fill("[name=decider]", "omar")
		b.Loads(func() { b.Click("button", "Apply filter") })
		b.Sees("#rows", "Nothing here matches the filter")
		b.Click("#filters summary", "Filter")
		b.Follow("Clear filter")
		b.Sees("#rows", "Render shot 3 for studio")
	})
}

func TestAFilterIsKeptAcrossPagesAndServesTheAPI(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		dana := s.Person("dana", policy.Approver)
		ids := askForShots(s, s.Agent("studio"), 53)
		s.Decide(dana, ids[2], review.Reject)
		console := s.SignedIn(dana)
		console.Get("/?agent=studio").Want(http.StatusOK, `href="/?agent=studio&amp;cursor=`)
		console.Get("/?outcome=rejected").Want(http.StatusOK, "Render shot 2 for")
		console.Get("/?from=soon").Want(http.StatusUnprocessableEntity, "From (UTC) must be a date", `value="soon"`)

		rejected := review.Path(ids[2])
		form := console.Get(rejected + "?tab=decided&decider=dana").Filled(rejected + "/reopen")
		console.Submit(rejected+"/reopen", form).Want(http.StatusOK, "Decided by: dana")
		s.Decide(dana, ids[2], review.Reject)

		token := s.PersonalToken(dana)
		s.WithToken(token).Get("/api/v1/reviews?to=soon").Want(http.StatusUnprocessableEntity, `"field":"to"`)
		now := s.Store.Now()
		filter := client.ReviewFilter{
			Agent: "studio", Action: "shot.render", Decider: "dana", Outcome: client.Rejected,
			MinAmount: "2", MaxAmount: "2", From: now, To: now.Add(time.Second),
		}
		var found []string
		for r, err := range s.Client(token).Reviews(t.Context(), filter) {
			s.OK(err)
			found = append(found, r.ID)
		}
		if len(found) != 1 || found[0] != ids[2] {
			t.Errorf("got %q, want only %s", found, ids[2])
		}
	})
}

// askInNewRun adds a review and a run that a search for "harbour" finds.
func askInNewRun(f *fixture) {
	name := "harbour-" + f.name()
	f.Submit(f.agent, review.Request{Key: name, Origin: trace.Origin{RunID: name}})
}
