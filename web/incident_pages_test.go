package web_test

import (
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

// linkNamed returns the address of a page's first link with this text.
func linkNamed(t *testing.T, page webtest.Response, text string) string {
	t.Helper()
	found := regexp.MustCompile(`href="([^"]*)"[^>]*>` + regexp.QuoteMeta(text) + `<`).FindStringSubmatch(page.Body)
	if found == nil {
		t.Fatalf("no link %q in: %s", text, page.Body)
	}
	return html.UnescapeString(found[1])
}

func (f *fixture) rootOf(incidentID string) string {
	i, err := f.Incidents.Find(f.T.Context(), f.owner, incidentID)
	f.OK(err)
	return i.RootTraceID
}

// loseReply leaves an action on a trace with an unknown outcome.
func (f *fixture) loseReply(key, traceID string) {
	request := gate.Request{Key: key, Action: review.Action{Name: key}, Vendor: "acme"}
	request.Origin = trace.Origin{TraceID: traceID}
	grant, err := f.Gate.Begin(f.T.Context(), f.agent, request)
	f.OK(err)
	result := gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Unknown}
	f.do(f.Gate.Report(f.T.Context(), f.agent, grant.ActionID, result))
}

func TestYesterdaysIncidentIsFoundOnThePageAndInTheAPI(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		dana := s.Person("dana", policy.Operator)
		monitor := s.Client(s.MachineToken("prometheus", policy.Monitor))
		alert := client.Alert{Name: "Slow", Summary: "Invoices lag", Service: "billing", Group: `{}:{alertname="Slow"}`}
		s.OK(monitor.SendAlerts(t.Context(), alert))
		alert.Status = client.AlertResolved
		s.OK(monitor.SendAlerts(t.Context(), alert))
		yesterday := s.Clock.Now()
		s.Clock.Advance(24 * time.Hour)
		s.OK(monitor.SendAlerts(t.Context(), client.Alert{Name: "DiskFull", Severity: client.SeverityCritical}))

		console, api := s.SignedIn(dana), s.WithToken(s.PersonalToken(dana))
		day := yesterday.Format(time.DateOnly)
		for _, query := range []string{"q=billing", "service=billing&severity=warning", "from=" + day + "&to=" + day} {
			console.Get("/incidents?"+query).Want(http.StatusOK, "Invoices lag", "billing · Group alertname=Slow").
				Lacks("DiskFull", "{}:")
			api.Get("/api/v1/incidents?"+query).Want(http.StatusOK, "Invoices lag").Lacks("DiskFull")
		}
		searched := console.Get("/incidents?q=billing")
		console.Get(linkNamed(t, searched, "Unresolved 1")).Want(http.StatusOK, "No incident here matches")
		console.Get("/incidents?assignee=dana").Want(http.StatusOK, "No incident here matches")
		console.Get("/incidents?from=soon").Want(http.StatusUnprocessableEntity, "From (UTC) must be a date")
		api.Get("/api/v1/incidents?from=soon").Want(http.StatusUnprocessableEntity, `"field":"from"`)

		filter := client.IncidentFilter{
			Words: "lag", Service: "billing", Severity: client.SeverityWarning, From: yesterday, To: s.Clock.Now(),
		}
		var titles []string
		for i, err := range s.Client(s.MachineToken("reader", policy.Agent)).Incidents(t.Context(), filter) {
			s.OK(err)
			titles = append(titles, i.Title)
		}
		if strings.Join(titles, ",") != "Invoices lag" {
			t.Errorf("the client lists %q", titles)
		}

		s.OK(monitor.SendAlerts(t.Context(), client.Alert{Name: "Slow", Summary: "Mail lags", Group: alert.Group}))
		console.Get("/incidents?to="+day).Want(http.StatusOK, "Mail lags", "Episode 1: Invoices lag")
	})
}

func TestResolveOutcomesKeepsToTheIncidentAndLeadsBack(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		id := f.openIncident()
		f.loseReply("first", f.rootOf(id))
		f.loseReply("unrelated", "elsewhere")
		f.loseReply("second", f.rootOf(id))
		console := s.SignedIn(f.owner)
		settle := func(page webtest.Response, action string) (next string) {
			form := page.Filled(action, "choice", gate.Applied, "note", "on their dashboard", "checked", "yes")
			return console.Post(action, form).Want(http.StatusSeeOther).Header.Get("Location")
		}
		settleAction := func(address string) (next string) {
			path, _, _ := strings.Cut(address, "?")
			return settle(console.Get(address), path+"/resolve")
		}
		wantBack := func(next string) {
			t.Helper()
			if !strings.HasPrefix(next, incident.Path(id)) {
				t.Fatalf("the last outcome leads to %s", next)
			}
		}

		list := console.Get(linkNamed(t, console.Get(incident.Path(id)), "Settle outcomes")).
			Want(http.StatusOK, ">first<", ">second<", incident.Path(id)).Lacks("unrelated")
		second := settleAction(linkNamed(t, list, "first"))
		console.Get(second).Want(http.StatusOK, "second")
		wantBack(settleAction(second))
		console.Get("/outcomes?incident="+id).Want(http.StatusOK, "No outcome of this incident is unknown")
		console.Get("/outcomes?incident=none").Want(http.StatusNotFound)

		f.loseReply("alone", f.rootOf(id)) // One outcome opens as its review.
		address := linkNamed(t, console.Get(incident.Path(id)), "Settle outcomes")
		path, _, _ := strings.Cut(address, "?")
		wantBack(settle(console.Get(address), path+"/decision"))
	})
}

func TestAnIncidentsCheckPagesRehearseTheirCommands(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		id := f.openIncident()
		f.alertOn(id, "Full", incident.Warning)
		path := incident.Path(id)
		console, viewer := s.SignedIn(f.owner), s.SignedIn(s.Person("vic", policy.Viewer))
		before := lastSeqs(f)
		console.Get(path+"/resolve").Want(http.StatusOK, "ends the 2 alerts still firing")
		page := console.Get(path+"/halt").Want(http.StatusOK, "Afterwards: Contained.")
		viewer.Get(path+"/resolve").Want(http.StatusOK, "You need the operator role")
		viewer.Get(path+"/halt").Want(http.StatusOK, "You need the operator role")
		wantNoChange(t, f, before, "a check page")

		console.Submit(path+"/halt", page.Filled(path+"/halt", "reason", "it loops")).Want(http.StatusOK, ">Contained<")
		// Somebody who still has the first page open must not find that its button now lifts the halt.
		console.Get(path+"/halt").Want(http.StatusOK, "Already halted", "it loops").Lacks("Lift the halt")
		console.Get(linkNamed(t, console.Get(path), "Lift…")).Want(http.StatusOK, "Afterwards: Unknown.")

		// A late link makes the halted trace a child, and the incident ends.
		child := f.rootOf(id)
		about := incident.About{Name: "Slow", Origin: trace.Origin{TraceID: child, RootTraceID: "above"}}
		f.do(f.Incidents.Receive(t.Context(), f.agent, []incident.Offer{{Notice: incident.Notice{About: about}}}))
		page = console.Get(path+"/resolve").Want(http.StatusOK, "The halt on trace "+child+" stays in force")
		page = console.Submit(path+"/resolve", page.Filled(path+"/resolve")).Lacks("Nothing is left to do")
		lift := linkNamed(t, page, "Lift…")
		console.Submit(path+"/lift", console.Get(lift).Filled(path+"/lift")).
			Want(http.StatusOK, "Nothing is left to do", "lifted the halt on trace "+child)
		console.Get(lift).Want(http.StatusOK, "Nothing to lift")
	})
}

func TestASpansFactsNeedNoHover(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		id := f.openIncident()
		parent := incident.Span{TraceID: f.rootOf(id), SpanID: "a", Name: "plan", Service: "director"}
		parent.StartsAt, parent.EndsAt = s.Clock.Now(), s.Clock.Now()
		child := parent
		child.SpanID, child.ParentID, child.Name, child.Service, child.Failed = "b", "a", "chat", "writer", true
		child.Attributes = map[string]string{"gen_ai.request.model": "<big>"}
		s.OK(s.Incidents.ReceiveSpans(t.Context(), f.agent, []incident.Span{parent, child}))
		s.SignedIn(f.owner).Get(incident.Path(id)).Want(http.StatusOK,
			">plan › chat<", ">director · trace "+parent.TraceID+"<", ">writer · gen_ai.request.model=&lt;big&gt;<")
	})
}
