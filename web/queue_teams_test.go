package web_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

// tabsFixture is a shop with a review for each of two teams, and one with no team.
type tabsFixture struct {
	*webtest.Site
	agent, sam, mia policy.Actor
	refund          review.Detail
}

func newTabsFixture(s *webtest.Site) tabsFixture {
	s.Policy(`
teams:
  support: {slo: 20m, hours: {zone: UTC, open: ["mon-fri 09:00-17:00"]}}
  finance: {slo: 4h}
  managers: {}
rules:
  - {name: refunds, when: category == "refund", team: support, escalate: [{after: 30m, team: managers}]}`)
	f := tabsFixture{
		Site: s, agent: s.Agent("shop"), sam: s.TeamMember("sam", "support"), mia: s.TeamMember("mia", "managers"),
	}
	s.TeamMember("fay", "finance")
	f.refund = s.Submit(f.agent, review.Request{Key: "Refund order 17", Category: "refund"})
	s.Submit(f.agent, review.Request{Key: "Pay invoice 9", Team: "finance"})
	s.Submit(f.agent, review.Request{Key: "Water the plants"})
	return f
}

func (f tabsFixture) askForMails(team string, count int) {
	for i := range count {
		key := fmt.Sprint("Mail ", i, " of ", team)
		f.Submit(f.agent, review.Request{Key: key, Team: team, Category: "mail", Irreversibility: risk.Reversible})
	}
}

func TestAQueueOpensOnThePersonsOwnTeams(t *testing.T) {
	f := newTabsFixture(webtest.SQLite(t))
	sam, mia := f.SignedIn(f.sam), f.SignedIn(f.mia)
	sam.Get("/").Want(http.StatusOK, "(2) Queue", "Refund order 17", "Water the plants").Lacks("Pay invoice 9")
	sam.Get("/runs").Want(http.StatusOK, "(2) Runs")
	sam.Get("/?team=finance").Want(http.StatusOK, "(1) Queue", "Pay invoice 9").Lacks("Refund order", "Water the")
	sam.Get("/?team=-").Want(http.StatusOK, "Water the plants").Lacks("Refund order", "Pay invoice")
	sam.Get("/?team=*").Want(http.StatusOK, "(3) Queue")
	sam.Get("/?team=gone").Want(http.StatusOK, "The policy has no team named gone")
	f.SignedIn(f.Person("ada", policy.Admin)).Get("/").Want(http.StatusOK, "(3) Queue")
	f.SignedIn(f.Person("noor", policy.Approver)).Get("/").Want(http.StatusOK, "(1) Queue", "Water the plants")

	mia.Get("/").Lacks("Refund order 17")
	f.Advance(30 * time.Minute)
	mia.Get("/").Want(http.StatusOK, "Refund order 17", "support, escalated to managers")
	sam.Get("/").Want(http.StatusOK, "Refund order 17", "New work is slowed for support")
	sam.Get("/?team=finance").Lacks("New work is")
}

func TestTheAPIAndTheClientGoByTeam(t *testing.T) {
	f := newTabsFixture(webtest.SQLite(t))
	token := f.MachineToken("fan", policy.Agent)
	agent, api := f.Client(token), f.WithToken(token)
	for team, want := range map[string]string{"support": "Refund order 17", client.NoTeam: "Water the plants"} {
		var titles string
		for found, err := range agent.Reviews(t.Context(), client.ReviewFilter{Team: team}) {
			f.OK(err)
			titles += found.Title
		}
		if titles != want {
			t.Errorf("the team %s lists %q", team, titles)
		}
	}
	api.Get("/api/v1/reviews?team=suppor7").Want(http.StatusUnprocessableEntity, "did you mean support")
	api.Get("/api/v1/pressure?team=suppor7").Want(http.StatusUnprocessableEntity, "did you mean support")
	api.Get("/api/v1/pressure").Want(http.StatusOK, `"pending":1`).Lacks("team", "opens_at")

	operator := f.WithToken(f.PersonalToken(f.Person("omar", policy.Operator)))
	operator.Post("/api/v1/pressure/pause", map[string]string{"team": "finance"}).Want(http.StatusOK, `"paused"`)
	operator.Post("/api/v1/pressure/resume", map[string]string{"reason": "it is ignored"}).Want(http.StatusOK)
	operator.Post("/api/v1/pressure/resume?team=support", map[string]string{"team": "finance"}).
		Want(http.StatusUnprocessableEntity, "give it once")
	f.Advance(0)
	f.WithToken(f.MachineToken("prometheus", policy.Monitor)).Get("/metrics").Want(http.StatusOK,
		`sluice_team_pressure_level{level="paused",project="default",team="finance"} 1`,
		`sluice_pressure_level{level="open",project="default"} 1`,
		`sluice_team_reviews_pending{project="default",team="support"} 1`,
		`sluice_reviews_pending{kind="approval",project="default"} 3`,
	)
	operator.Post("/api/v1/pressure/resume?team=finance", nil).Want(http.StatusOK, `"level":"open"`)

	f.Clock.Advance(9 * time.Hour)
	closed, err := agent.TeamPressure(t.Context(), "support")
	f.OK(err)
	if closed.Team != "support" || closed.OpensAt.Hour() != 9 || closed.MedianWaitSeconds != 8*3600 {
		t.Errorf("got %+v", closed)
	}
	request := client.AdmissionRequest{Key: "bills", Count: 2, Team: "finance"}
	f.OK(agent.FanOut(t.Context(), request, func(ctx context.Context, _ int, _ string) error {
		finance, err := agent.TeamPressure(ctx, "finance")
		if finance.Room != 2 {
			t.Errorf("with 1 waiting and 2 admitted, finance has %+v", finance)
		}
		return err
	}))
}

func TestTabsCountsAndDecisionsStayWithTheTeamInABrowser(t *testing.T) {
	f := newTabsFixture(webtest.SQLite(t))
	const railCount = `document.querySelector("[data-count=queue]").textContent`
	f.askForMails("support", 3)
	f.askForMails("finance", 4)
	b := f.Browser(f.SetTeams(f.sam, "support", "managers"))
	b.Open("/")
	b.Sees("#team-tabs [aria-current]", "Your teams 5")
	b.Inspect("queue-teams")

	b.Loads(func() { b.Click("#team-tabs a", "support") })
	b.Eval(`document.addEventListener("sluice:update", () => (window.counted = ` + railCount + `))`)
	f.Submit(f.agent, review.Request{Key: "Pay invoice 10", Team: "finance"})
	f.Submit(f.agent, review.Request{Key: "Refund order 18", Category: "refund"})
	b.Until(`window.counted === "5"`) // This is what the socket wrote, before any refresh.

	b.Open(review.Path(f.refund.ID) + "?team=support")
	b.Follow("Approve")
	b.Sees(".review h2", "Refund order 18")
	b.Follow("Approve")
	b.Sees("h1", "Compare 3 mail reviews")
	b.Fill("[name=rest]", "approve")
	b.Loads(func() { b.Click("#record", "Approve") })
	b.Sees("#team-tabs [aria-current]", "support")
	b.Sees("#rows", "Nothing is waiting here")
	b.Loads(func() { b.Click("#team-tabs a", "All teams 7") })
	b.Sees("#rows", "4 mail reviews")
}

func TestTheLoadPageShowsAndPausesOneTeamInABrowser(t *testing.T) {
	f := newTabsFixture(webtest.SQLite(t))
	f.Advance(9 * time.Hour)
	b := f.Browser(f.TeamMember("omar", "support", policy.Operator))
	b.Open("/load")
	b.Sees("#load-now", "Working hours start again")
	b.Inspect("load-teams")

	b.Loads(func() { b.Click("#load-teams a", "finance") })
	b.Fill("[name=reason]", "year end")
	b.Follow("Pause new work")
	b.Sees("#load-now", "New work is paused for finance")
	if events := f.Events("pressure.team_paused"); len(events) != 1 || len(f.Events("pressure.paused")) != 0 {
		t.Errorf("the pause was recorded as %v", events)
	}
	b.Follow("Resume new work")
	b.Sees("main", "The pause is over")
	b.Sees("main", "Team finance")
}
