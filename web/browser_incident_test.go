package web_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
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

const outageRoot = "4bf92f3577b34da6a3ce929d0e0e4736"

// outageFixture is a site whose render vendor is in trouble.
type outageFixture struct {
	*webtest.Site
	dana, agent policy.Actor
	monitor     *client.Client
}

func newOutageFixture(t *testing.T) outageFixture {
	s := webtest.SQLite(t)
	f := outageFixture{
		Site:    s,
		dana:    s.Person("dana", policy.Admin),
		agent:   s.Agent("render-agent"),
		monitor: s.Client(s.MachineToken("prometheus", policy.Monitor)),
	}
	s.Policy("incidents: {trace_url: 'https://jaeger.example.org/trace/{trace_id}'}")
	_, _, err := s.Budgets.Create(t.Context(), f.dana, budget.Request{Name: "renders", Ceiling: new(100 * money.Unit)})
	s.OK(err)
	return f
}

func (f outageFixture) alert(alerts ...client.Alert) {
	f.OK(f.monitor.SendAlerts(f.T.Context(), alerts...))
}

func (f outageFixture) storm() {
	for minute, count := range []int{1, 2, 9, 16, 20, 18, 20, 12, 5, 2} {
		for shot := range count {
			f.alert(client.Alert{
				Name:        "VendorTimeout",
				Severity:    client.SeverityCritical,
				Summary:     "Render vendor is timing out",
				Service:     "render",
				RootTraceID: outageRoot,
				Labels:      map[string]string{"shot": strconv.Itoa(shot)},
				RunbookURL:  "https://wiki.example.org/render",
			})
		}
		if minute > 3 {
			f.alert(client.Alert{Name: "RetryBacklog", Service: "editor", RootTraceID: outageRoot})
		}
		f.Advance(time.Minute)
	}
}

func (f outageFixture) render(shot int, outcome gate.State) (actionID string) {
	key := fmt.Sprint("ep4/shot-", shot)
	grant, err := f.Gate.Begin(f.T.Context(), f.agent, gate.Request{
		Key:    key,
		Action: review.Action{Name: "render.submit", Args: json.RawMessage(strconv.Itoa(shot))},
		Vendor: "acme-render",
		Budget: "renders",
		Cost:   new(money.Unit * 5 / 4),
		Origin: trace.Origin{RunID: key, RootTraceID: outageRoot},
	})
	f.OK(err)
	_, err = f.Gate.Report(f.T.Context(), f.agent, grant.ActionID, gate.Result{
		AttemptID: grant.AttemptID,
		Outcome:   outcome,
	})
	f.OK(err)
	return grant.ActionID
}

func (f outageFixture) trace() {
	span := func(name, parent string, from, to time.Duration, cause string) incident.Span {
		at := f.Clock.Now().Add(-2 * time.Minute)
		return incident.Span{
			TraceID: outageRoot, SpanID: name + from.String(), ParentID: parent, Name: name, Service: "render",
			StartsAt: at.Add(from * time.Second), EndsAt: at.Add(to * time.Second), Failed: cause != "", Cause: cause,
		}
	}
	root := span("episode.produce", "", 0, 52, "")
	f.OK(f.Incidents.ReceiveSpans(f.T.Context(), f.agent, []incident.Span{
		root, span("shot.plan", root.SpanID, 1, 7, ""), span("render.submit", root.SpanID, 7, 26, "Timeout"),
		span("render.submit", root.SpanID, 28, 47, "Timeout"), span("edit.assemble", root.SpanID, 47, 51, ""),
	}))
}

func TestOnCallFollowsAnOutageFromItsAlertToItsEnd(t *testing.T) {
	t.Parallel()
	f := newOutageFixture(t)
	b := f.Browser(f.dana)
	b.Open("/incidents")
	b.Inspect("incidents-empty")

	f.storm()
	f.trace()
	f.render(11, gate.Succeeded)
	doubted := f.render(12, gate.Unknown)
	f.alert(client.Alert{
		Name:     "DiskFilling",
		Service:  "archive",
		Severity: client.SeverityInfo,
		Summary:  "The archive <b>disk</b>\u202e is 80% full",
	})
	b.Sees("tbody tr", "Critical") // An empty list fills itself, and later arrivals wait.
	b.CatchUp()
	b.Inspect("incidents")

	rows := `[...document.querySelectorAll("tbody tr")].map(row => row.id)`
	before := b.Eval(rows)
	f.alert(
		client.Alert{Name: "DiskFilling", Service: "archive", Status: client.AlertResolved},
		client.Alert{Name: "Late"},
	)
	b.Sees("tbody tr:last-child", "Resolved")
	b.Sees("#arrivals", "1 new: Late")
	if after := b.Eval(rows); after != before {
		t.Errorf("a push changed the rows from %s to %s", before, after)
	}

	b.TabTo("Render vendor is timing out") // its tick box
	b.FollowByKeys("Render vendor is timing out")
	b.Sees("#incident-safety", "1 outcome is unknown, with $1.25 held.")
	b.Sees("#incident-safety a", "Calls to acme-render")
	b.Sees("#span-failures", "episode.produce › render.submit")
	b.Inspect("incident")
	b.Phone()
	b.FollowByKeys("Acknowledge")
	b.FollowByKeys("Halt…")
	b.Inspect("incident-halt")
	typeInto(b, "Reason", "until the vendor is back")
	b.FollowByKeys("Halt new actions")

	typeInto(b, "Note for the timeline", "half a thou")
	_, err := f.Gate.RecordFinding(t.Context(), f.dana, doubted, gate.Discovery{Applied: true, Note: "on their dashboard"})
	f.OK(err)
	f.alert(client.Alert{Name: "QueueDeep", RootTraceID: outageRoot})
	b.Sees("#incident-safety", "Contained")
	b.Sees("#incident-impact", "$2.50")
	b.Sees("#arrivals", "1 new")
	if got := b.Eval(`document.querySelector("textarea[name=note]").value`); got != "half a thou" {
		t.Errorf("a push left the note as %q", got)
	}

	b.WithoutScripts()
	b.FollowByKeys("Add note")
	b.Sees("#incident-timeline", "half a thou")
	typeInto(b, "Assignee", "Nobody")
	b.FollowByKeys("Assign")
	b.FollowByKeys("Snooze")
	b.FollowByKeys("End the snooze")
	b.Sees("#incident-timeline", "dana settled ep4/shot-12")
	b.FollowByKeys("RetryBacklog")
	b.FollowByKeys("Every kind")
	b.Inspect("incident-alerts")
	b.FollowByKeys("← Render vendor")
	b.FollowByKeys("Lift…")
	b.FollowByKeys("Lift the halt")
	b.FollowByKeys("Resolve…")
	b.Inspect("incident-resolve")
	b.FollowByKeys("Resolve the incident")
	b.Sees("#incident-timeline", "dana resolved the incident")
	b.Sees("#incident-safety", "This was the state when it was resolved")
	b.FollowByKeys("Reopen")
	b.Sees("#incident-episodes", "resolved by dana")
	b.Inspect("incident-episodes")
	b.FollowByKeys("Halt…")
	typeInto(b, "Reason", "it is back")
	b.FollowByKeys("Halt new actions")
	b.Sees("#incident-safety", "are halted, by dana")
	b.Open(b.Eval("location.pathname") + "/episodes")
	b.Inspect("incident-all-episodes")

	b.Open("/incidents")
	typeInto(b, "Late", " ")
	b.FollowByKeys("Acknowledge selected")
	b.Sees("[role=status]", "Acknowledged: 1 of 1")
}

func TestIncidentFormsWorkWithoutScripts(t *testing.T) {
	t.Parallel()
	f := newOutageFixture(t)
	f.alert(
		client.Alert{Name: "Slow", TraceID: "shot"},
		client.Alert{Name: "Down", TraceID: "episode", Severity: client.SeverityCritical},
	)
	listed := f.WithToken(f.PersonalToken(f.dana)).Get("/api/v1/incidents")
	down := listed.Field("items.0.id")
	slow := listed.Field("items.1.id")
	dana := f.SignedIn(f.dana)
	path := incident.Path(slow)

	dana.Post(path+"/snooze", url.Values{"duration": {"1h"}}).Want(http.StatusSeeOther)
	dana.Post(path+"/assign", url.Values{"assignee": {"dana"}}).Want(http.StatusSeeOther)
	dana.Post(path+"/notes", url.Values{"note": {"<script>x</script>"}}).Want(http.StatusSeeOther)
	dana.Get(path).Want(http.StatusOK, "Snoozed", "End the snooze", "assigned to dana", "&lt;script&gt;x")
	dana.Get("/incidents?tab=mine").Want(http.StatusOK, path)
	dana.Post(path+"/halt", url.Values{"root_trace_id": {"shot"}}).
		Want(http.StatusUnprocessableEntity, "Reason is required", `aria-invalid="true"`)
	dana.Post(path+"/halt", url.Values{"reason": {"no target is not the whole project"}}).
		Want(http.StatusUnprocessableEntity)
	f.SignedIn(f.Person("vic", policy.Viewer)).Get(path).Want(http.StatusOK, "Needs the operator role")

	dana.Post("/incidents", url.Values{"response": {"resolve"}}).
		Want(http.StatusUnprocessableEntity, "Select between 1 and 50")
	dana.Post("/incidents", url.Values{"response": {"resolve"}, "id": {down, slow}}).Want(http.StatusSeeOther)
	dana.Get("/incidents").Want(http.StatusOK, "Resolved: 2 of 2.", "No incident is open")

	f.alert(client.Alert{Name: "Again", TraceID: "shot", RootTraceID: "episode"})
	for _, id := range []string{down, slow} { // one was merged into the other
		dana.Get(incident.Path(id)).Want(http.StatusOK, "Root trace episode", "3 alerts of 3 kinds")
		dana.Get(incident.Path(id)+"/export").Want(http.StatusOK, `\<script\>x`)
	}
	f.SignedIn(f.AddProject("other").Person("sam", policy.Admin)).Get(path).Want(http.StatusNotFound)
}

func TestEveryNextActionLeadsToAPage(t *testing.T) {
	t.Parallel()
	f := newOutageFixture(t)
	origin := trace.Origin{RootTraceID: outageRoot}
	f.alert(client.Alert{Name: "Slow", RootTraceID: outageRoot})
	f.render(1, gate.Unknown)
	f.render(2, gate.Unknown)
	_, err := f.Gate.RecordFinding(t.Context(), f.dana, f.render(3, gate.Unknown), gate.Discovery{
		Applied: true,
		Cost:    new(2 * money.Unit),
	})
	f.OK(err)
	f.Submit(f.agent, review.Request{Key: "cut", Origin: origin})
	dear := gate.Request{
		Key:    "dear",
		Action: review.Action{Name: "render.all"},
		Budget: "renders",
		Cost:   new(500 * money.Unit),
		Origin: origin,
	}
	_, err = f.Gate.Begin(t.Context(), f.agent, dear)
	f.Refused(err, "budget_exhausted")
	_, err = f.Gate.Begin(t.Context(), f.Agent("narrow", "mail.*"), dear)
	f.Refused(err, "forbidden")

	dana := f.SignedIn(f.dana)
	seen := map[string]bool{}
	for i, err := range f.Client(f.PersonalToken(f.dana)).Incidents(t.Context(), client.IncidentFilter{}) {
		f.OK(err)
		for _, next := range i.NextActions {
			page := dana.Get(strings.TrimPrefix(next.URL, f.URL))
			if next.Type == string(incident.CheckAction) { // which finds the action by its key
				page = dana.Get(page.Want(http.StatusSeeOther).Header.Get("Location"))
			}
			page.Want(http.StatusOK)
			seen[next.Type] = true
		}
	}
	got := fmt.Sprint(slices.Sorted(maps.Keys(seen)))
	if got != "[acknowledge check_access check_action decide_reviews halt resolve_outcomes top_up]" {
		t.Errorf("the next actions are %s", got)
	}
}
