package web_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/reporttest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/webtest"
)

// page is one page of the console, for the tests that walk them all.
type page struct {
	route string
	// open makes something for the page to show. It returns the page's address, and a change that a colleague or an
	// agent could make to it. The change is nil if nothing that happens elsewhere alters the page.
	open func(f *fixture) (path string, change func())
}

// newPageFixture is a site on which any of the pages can be opened.
func newPageFixture(t *testing.T) *fixture {
	f := newFixture(webtest.SQLite(t))
	f.Clock.Advance(4 * time.Hour) // past the times in the sample reports
	return f
}

func unchanging(path string) func(*fixture) (string, func()) {
	return func(*fixture) (string, func()) { return path, nil }
}

// listOf is a page that lists things: it has one when it opens, and the change adds another.
func listOf(path string, add func(f *fixture)) func(*fixture) (string, func()) {
	return func(f *fixture) (string, func()) {
		add(f)
		return path, func() { add(f) }
	}
}

var pages = []page{
	{"/", func(f *fixture) (string, func()) {
		f.Policy("rules: [{name: two, when: category == 'pairs', quorum: 2}]")
		first := f.dueReview("pairs", risk.Irreversible)
		closing := f.dueReview("", risk.Costly)
		f.pendingReview()
		f.pendingReview()
		return "/", func() {
			f.Decide(f.owner, first, review.Approve)
			f.Decide(f.owner, closing, review.Reject)
			f.pendingReview()
			f.dueReview("", risk.Costly)
		}
	}},
	{"/reviews/:id", func(f *fixture) (string, func()) {
		id := f.dueReview("", risk.Costly)
		f.Decide(f.owner, id, review.Approve)
		return review.Path(id), func() {
			f.do(f.Reviews.Cancel(f.T.Context(), f.agent, id, "no longer needed"))
			f.erase(id)
		}
	}},
	{"/batch", func(f *fixture) (string, func()) {
		f.Policy("rules: [{name: two, when: 'true', quorum: 2}]")
		f.pendingReview()
		voted := f.pendingReview()
		rejected := f.pendingReview()
		return "/batch?category=previs", func() {
			f.Decide(f.owner, voted, review.Approve)
			f.Decide(f.owner, rejected, review.Reject)
			f.pendingReview()
			f.Policy("{}")
		}
	}},
	{"/load", listOf("/load", func(f *fixture) { f.Decide(f.owner, f.pendingReview(), review.Reject) })},
	{"/audit", listOf("/audit", func(f *fixture) { f.pendingReview() })},
	{"/audit/decisions", listOf("/audit/decisions", func(f *fixture) {
		f.Decide(f.owner, f.pendingReview(), review.Reject)
	})},
	{"/search", listOf("/search?q=harbour", askInNewRun)},
	{"/allowances", func(f *fixture) (string, func()) {
		revoked := f.allowance()
		return "/allowances?state=all", func() {
			f.do(f.Reviews.RevokeAllowance(f.T.Context(), f.owner, revoked))
			f.allowance()
		}
	}},
	{"/runs", listOf("/runs", askInNewRun)},
	{"/runs/:id", onSpending(func(s spending) string { return views.RunPath(s.run) })},
	{"/actions/:id", func(f *fixture) (string, func()) {
		return gate.Path(f.actionIn(gate.Running).ActionID), func() {} // Its lease ends as the clock moves.
	}},
	{"/outcomes", func(f *fixture) (string, func()) {
		f.actionIn(gate.Unknown)
		settled := f.actionIn(gate.Unknown)
		return "/outcomes", func() {
			f.do(f.Gate.RecordFinding(f.T.Context(), f.owner, settled.ActionID, gate.Discovery{Applied: true, Note: "paid"}))
			f.actionIn(gate.Unknown)
		}
	}},
	{"/outcomes/statement", listOf("/outcomes/statement", func(f *fixture) { f.actionIn(gate.Unknown) })},
	{"/halts", func(f *fixture) (string, func()) {
		f.halt(gate.Target{RunID: f.name()})
		lifted := f.halt(gate.Target{RunID: f.name()})
		return "/halts", func() {
			f.do(f.Gate.Lift(f.T.Context(), f.owner, lifted.ID))
			f.halt(gate.Target{RunID: f.name()})
		}
	}},
	{"/agents/cancel-reviews", listOf("/agents/cancel-reviews?agent=maker", func(f *fixture) { f.pendingReview() })},
	{"/budgets", onSpending(func(spending) string { return "/budgets" })},
	{"/budgets/:name", onSpending(func(s spending) string { return budget.Path(s.budget) })},
	{"/budgets/:name/close", onSpending(func(s spending) string { return budget.Path(s.budget) + "/close" })},
	{"/budgets/:name/ledger", onSpending(func(s spending) string { return budget.Path(s.budget) + "/ledger" })},
	{"/budgets/:name/costs", onSpending(func(s spending) string { return budget.Path(s.budget) + "/costs" })},
	{"/spend", onSpending(func(spending) string { return "/spend" })},
	{"/incidents", onIncident(func(string) string { return "/incidents" })},
	{"/incidents/:id", onIncident(incident.Path)},
	{"/incidents/:id/alerts", onIncident(func(id string) string { return incident.Path(id) + "/alerts" })},
	{"/incidents/:id/episodes", onIncident(func(id string) string { return incident.Path(id) + "/episodes" })},
	{"/incidents/:id/resolve", onIncident(func(id string) string { return incident.Path(id) + "/resolve" })},
	{"/incidents/:id/halt", onIncident(func(id string) string { return incident.Path(id) + "/halt" })},
	{"/experiments", listOf("/experiments", func(f *fixture) { f.failedReport() })},
	{"/experiments/reports/:id", func(f *fixture) (string, func()) {
		id := f.failedReport().ID
		judgement := experiment.Judgement{Point: "expected/cause", Verdict: report.Pass, Reason: "It is in the logs."}
		return experiment.ReportPath(id), func() { f.OK(f.Experiments.Judge(f.T.Context(), f.owner, id, judgement)) }
	}},
	{"/experiments/findings", listOf("/experiments/findings", func(f *fixture) { f.failedReport() })},
	{"/experiments/findings/:id", func(f *fixture) (string, func()) {
		id := f.failedReport().Findings[0].ID
		accepted := experiment.Acceptance{Owner: "owner", Reason: "rare", ExpiresAt: f.Clock.Now().AddDate(0, 0, 7)}
		return "/experiments/findings/" + id, func() { f.do(f.Experiments.AcceptRisk(f.T.Context(), f.owner, id, accepted)) }
	}},
	{"/experiments/releases", func(f *fixture) (string, func()) {
		f.failedReport()
		return "/experiments/releases", func() { f.Policy("experiments: {required_plans: [another]}") }
	}},
	{"/experiments/releases/:release", func(f *fixture) (string, func()) {
		return experiment.ReleasePath(reporttest.Release), func() { f.Policy("experiments: {required_plans: [another]}") }
	}},
	{"/experiments/plans", onProposedPlan(func(string) string { return "/experiments/plans" })},
	{"/experiments/plans/:id", onProposedPlan(experiment.PlanPath)},
	{"/experiments/plans/:id/revisions/:revision", onProposedPlan(func(id string) string {
		return experiment.PlanPath(id) + "/revisions/1"
	})},
	{"/settings", listOf("/settings", func(f *fixture) { f.Person(f.name(), policy.Viewer) })},
	{"/settings/people/:name", func(f *fixture) (string, func()) {
		name := f.Person(f.name(), policy.Viewer).Name
		return "/settings/people/" + name, func() { f.OK(f.Accounts.SetDisabled(f.T.Context(), f.owner, name, true)) }
	}},
	{"/teams", func(f *fixture) (string, func()) {
		f.Policy("{teams: {crew: {}}, rules: [{name: all, when: 'true', team: crew}]}")
		member := f.TeamMember(f.name(), "crew")
		return "/teams", func() {
			f.Away(member, duration.Day)
			f.pendingReview()
		}
	}},
	{"/settings/tokens", listOf("/settings/tokens", func(f *fixture) { f.Agent(f.name()) })},
	{"/settings/policy", listOf("/settings/policy", func(f *fixture) { f.Policy("# " + f.name() + "\n{}") })},
	{"/settings/keys", listOf("/settings/keys", func(f *fixture) {
		f.do(f.Experiments.RegisterKey(f.T.Context(), f.owner, f.newSigningKey()))
	})},
	{"/settings/notifications", listOf("/settings/notifications", func(f *fixture) {
		addTestChannel(f.Site, f.name(), outbound.Webhook)
	})},
	{"/settings/notifications/channels/:name", func(f *fixture) (string, func()) {
		name := f.name()
		addTestChannel(f.Site, name, outbound.Webhook)
		return views.ChannelPath(name), func() { f.do(f.Notifications.SendTest(f.T.Context(), f.owner, name)) }
	}},
	{"/settings/notifications/new", unchanging("/settings/notifications/new")},
	{"/settings/projects", unchanging("/settings/projects")},
	{"/settings/account", unchanging("/settings/account")},
	{"/connect", unchanging("/connect")},
	{"/upstreams", unchanging("/upstreams")},
	{"/connect/api", unchanging("/connect/api")},
}

// do takes all the results of a command, and fails the test if the last one is an error.
func (f *fixture) do(results ...any) {
	f.T.Helper()
	err, _ := results[len(results)-1].(error)
	f.OK(err)
}

// dueReview submits a review that becomes overdue in five minutes.
func (f *fixture) dueReview(category string, level risk.Level) string {
	key := f.name()
	args := []byte(`{"invoice": "` + key + `", "amount": 900.10}`)
	return f.Submit(f.agent, review.Request{
		Key:             key,
		Category:        category,
		Irreversibility: level,
		Editable:        true,
		Action:          &review.Action{Name: "invoice.pay" + f.nameEnding, Args: args},
		Due:             review.Due{Timeout: duration.Duration(5 * time.Minute)},
		OnDeadline:      review.Escalate,
	}).ID
}

func (f *fixture) erase(id string) {
	f.WithToken(f.PersonalToken(f.Person(f.name(), policy.Admin))).
		Post("/api/v1/reviews/"+id+"/erase", `{"reason": "private"}`).Want(http.StatusOK)
}

func (f *fixture) halt(target gate.Target) gate.Halt {
	halt, _, err := f.Gate.Halt(f.T.Context(), f.owner, gate.HaltRequest{Target: target, Reason: "it loops"})
	f.OK(err)
	return halt
}

// spending is a run that is spending a budget.
type spending struct{ budget, run string }

// onSpending opens with one call under way. The change ends that call and starts another.
func onSpending(path func(spending) string) func(*fixture) (string, func()) {
	return func(f *fixture) (string, func()) {
		ctx := f.T.Context()
		s := spending{budget: f.name(), run: f.name()}
		f.do(f.Budgets.Create(ctx, f.owner, budget.Request{Name: s.budget, Ceiling: new(100 * money.Unit)}))
		begin := func() gate.Answer {
			key := f.name()
			call := gate.Request{Key: key, Action: review.Action{Name: key}, Budget: s.budget, Cost: new(money.Unit)}
			call.RunID = s.run
			call.Lease = duration.Duration(duration.Day)
			grant, err := f.Gate.Begin(ctx, f.agent, call)
			f.OK(err)
			return grant
		}
		first := begin()
		return path(s), func() {
			f.do(f.Gate.Report(ctx, f.agent, first.ActionID, gate.Result{AttemptID: first.AttemptID, Outcome: gate.Succeeded}))
			begin()
		}
	}
}

// onIncident opens with a warning. The change makes it critical, and halts its trace.
func onIncident(path func(id string) string) func(*fixture) (string, func()) {
	return func(f *fixture) (string, func()) {
		id := f.openIncident()
		return path(id), func() {
			found, err := f.Incidents.Find(f.T.Context(), f.owner, id)
			f.OK(err)
			about := incident.About{Name: "Down", Origin: trace.Origin{TraceID: found.RootTraceID}}
			worse := incident.Offer{Notice: incident.Notice{About: about, Severity: incident.Critical}}
			f.do(f.Incidents.Receive(f.T.Context(), f.agent, []incident.Offer{worse}))
			f.halt(gate.Target{RootTraceID: found.RootTraceID})
			f.openIncident()
		}
	}
}

// onProposedPlan opens with a new plan that waits for approval. The change approves it.
func onProposedPlan(path func(id string) string) func(*fixture) (string, func()) {
	return func(f *fixture) (string, func()) {
		id := f.name()
		source := strings.Replace(string(reporttest.PlanYAML(f.T)), "id: lost-reply", "id: "+id, 1)
		proposal, _, err := f.Experiments.SendPlan(f.T.Context(), f.Machine(f.name(), policy.Lab), []byte(source))
		f.OK(err)
		return path(id), func() { f.Decide(f.owner, proposal.ReviewID, review.Approve) }
	}
}

// A page is whatever a GET route answers with the console's frame around it.
func TestThePageWalksCoverEveryPage(t *testing.T) {
	t.Parallel()
	f := newFixture(webtest.SQLite(t))
	admin := f.SignedIn(f.owner)
	walked := map[string]bool{}
	for _, p := range pages {
		walked["GET "+p.route] = true
	}
	for _, rule := range allAccessRules() {
		path, isGet := strings.CutPrefix(rule.route, "GET ")
		if !isGet || isForPrograms(rule.route) {
			continue
		}
		if rule.request != nil {
			path, _ = rule.request(f)
		}
		if isPage := strings.Contains(admin.Get(path).Body, `id="connection"`); isPage != walked[rule.route] {
			t.Errorf("%s: it is a page: %t; it is in pages: %t", rule.route, isPage, walked[rule.route])
		}
	}
}
