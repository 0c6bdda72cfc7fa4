package web_test

import (
	"net/url"
	"strings"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/store"
)

const (
	alertSenders   = "operator admin agent monitor"
	incidentActors = "operator admin"
)

var incidentAccess = []accessRule{
	incidentRule("POST /api/v1/alerts", alertSenders, `{"alerts": [{"name": "Slow"}]}`),
	incidentRule("POST /api/v1/alerts/alertmanager", alertSenders, `{"alerts": [{"labels": {"alertname": "Slow"}}]}`),
	incidentRule("POST /v1/traces", alertSenders, `{}`),
	incidentRule("GET /api/v1/incidents", readers, nil),
	incidentRule("GET /api/v1/incidents/:id", readers, nil),
	incidentRule("GET /api/v1/incidents/:id/alerts", readers, nil),
	incidentRule("GET /api/v1/incidents/:id/episodes", readers, nil),
	incidentRule("GET /api/v1/incidents/:id/timeline", readers, nil),
	incidentRule("GET /api/v1/incidents/:id/export", readers, nil),
	incidentRule("POST /api/v1/incidents/:id/acknowledge", incidentActors, nil),
	incidentRule("POST /api/v1/incidents/:id/resolve", incidentActors, nil),
	incidentRule("POST /api/v1/incidents/:id/reopen", incidentActors, nil),
	incidentRule("POST /api/v1/incidents/:id/notes", incidentActors, `{"note": "seen"}`),
	incidentRule("POST /api/v1/incidents/:id/assign", incidentActors, `{"assignee": "owner"}`),
	incidentRule("POST /api/v1/incidents/:id/snooze", incidentActors, `{"duration": "1h"}`),

	incidentRule("GET /incidents", people, nil),
	incidentRule("GET /incidents/:id", people, nil),
	incidentRule("GET /incidents/:id/alerts", people, nil),
	incidentRule("GET /incidents/:id/episodes", people, nil),
	incidentRule("GET /incidents/:id/export", people, nil),
	incidentRule("GET /incidents/:id/resolve", people, nil),
	incidentRule("GET /incidents/:id/halt", people, nil),
	incidentRule("POST /incidents/:id/acknowledge", incidentActors, url.Values{}),
	incidentRule("POST /incidents/:id/resolve", incidentActors, url.Values{}),
	incidentRule("POST /incidents/:id/reopen", incidentActors, url.Values{}),
	incidentRule("POST /incidents/:id/notes", incidentActors, url.Values{"note": {"seen"}}),
	incidentRule("POST /incidents/:id/assign", incidentActors, url.Values{"assignee": {"owner"}}),
	incidentRule("POST /incidents/:id/snooze", incidentActors, url.Values{"duration": {"1h"}}),
	incidentRule("POST /incidents/:id/halt", incidentActors, url.Values{
		"root_trace_id": {"stuck"},
		"reason":        {"testing"},
	}),
	{"POST /incidents/:id/lift", incidentActors, func(f *fixture) (string, any) {
		halt, _, err := f.Gate.Halt(f.T.Context(), f.owner, gate.HaltRequest{
			Target: gate.Target{RunID: f.name()},
			Reason: "testing",
		})
		f.OK(err)
		return incident.Path(f.openIncident()) + "/lift", url.Values{"halt": {halt.ID}}
	}},
	{"POST /incidents", incidentActors, func(f *fixture) (string, any) {
		return "/incidents", url.Values{"id": {f.openIncident()}}
	}},
}

// incidentRule puts a fresh incident in place of a route's :id.
func incidentRule(route, allowed string, body any) accessRule {
	return accessRule{route: route, allowed: allowed, request: func(f *fixture) (string, any) {
		_, path, _ := strings.Cut(route, " ")
		if before, after, found := strings.Cut(path, ":id"); found {
			path = before + f.openIncident() + after
		}
		return path, body
	}}
}

func (f *fixture) openIncident() string {
	root := f.name()
	notice := incident.Notice{About: incident.About{Name: "Slow", Origin: trace.Origin{TraceID: root}}}
	_, err := f.Incidents.Receive(f.T.Context(), f.agent, []incident.Offer{{Notice: notice}})
	f.OK(err)
	page, err := f.Incidents.List(f.T.Context(), f.agent, incident.Filter{Trace: root}, store.Paging{})
	f.OK(err)
	return page.Items[0].ID
}
