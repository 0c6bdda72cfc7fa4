package web_test

import (
	"strings"

	"github.com/sluice-console/sluice/internal/trace"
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
	incidentRule("GET /api/v1/incidents/:id/timeline", readers, nil),
	incidentRule("GET /api/v1/incidents/:id/export", readers, nil),
	incidentRule("POST /api/v1/incidents/:id/acknowledge", incidentActors, nil),
	incidentRule("POST /api/v1/incidents/:id/resolve", incidentActors, nil),
	incidentRule("POST /api/v1/incidents/:id/reopen", incidentActors, nil),
	incidentRule("POST /api/v1/incidents/:id/notes", incidentActors, `{"note": "seen"}`),
	incidentRule("POST /api/v1/incidents/:id/assign", incidentActors, `{"assignee": "owner"}`),
	incidentRule("POST /api/v1/incidents/:id/snooze", incidentActors, `{"duration": "1h"}`),
}

// incidentRule puts a fresh incident in place of a route's :id.
func incidentRule(route, allowed string, body any) accessRule {
	return accessRule{route: route, allowed: allowed, request: func(f *fixture) (string, any) {
		_, path, _ := strings.Cut(route, " ")
		if strings.Contains(path, ":id") {
			path = strings.Replace(path, ":id", f.openIncident(), 1)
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
