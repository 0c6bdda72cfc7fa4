package api

import (
	"cmp"
	"context"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/incident"
)

const incidentsTag = "Incidents"

func (a *API) routeIncidents() {
	const tag = incidentsTag
	a.routeAlerts()
	route(a, op{
		route:   "GET /incidents",
		id:      "list-incidents",
		tag:     tag,
		summary: "List incidents",
		detail: "The worst come first, then the unanswered, then the latest, and resolved ones last. " +
			"A page of a search may be short, or empty, and still have a next.",
	}, a.listIncidents)
	route(a, op{
		route:   "GET /incidents/{id}",
		id:      "get-incident",
		tag:     tag,
		summary: "Read an incident",
		detail:  "The ID of an incident that was merged gives the one that took it in.",
	}, a.getIncident)
	route(a, op{
		route:   "GET /incidents/{id}/alerts",
		id:      "list-incident-alerts",
		tag:     tag,
		summary: "List an incident's alerts",
	}, a.listIncidentAlerts)
	route(a, op{
		route:   "GET /incidents/{id}/episodes",
		id:      "list-incident-episodes",
		tag:     tag,
		summary: "List an incident's episodes, newest first",
		detail:  "Each is one outage, from the incident's opening or reopening to its end.",
	}, a.listIncidentEpisodes)
	route(a, op{
		route:   "GET /incidents/{id}/timeline",
		id:      "get-incident-timeline",
		tag:     tag,
		summary: "Read an incident's latest history, newest first",
		detail:  "If earlier events are left out, the last entry has the type timeline.cut.",
	}, a.getIncidentTimeline)
	route(a, op{
		route:    "GET /incidents/{id}/export",
		id:       "export-incident",
		tag:      tag,
		summary:  "Export an incident as Markdown",
		produces: []string{"text/markdown"},
	}, a.exportIncident)
	route(a, op{
		route:   "POST /incidents/{id}/acknowledge",
		id:      "acknowledge-incident",
		tag:     tag,
		summary: "Say that you are on it",
	}, a.incidentResponse((*incident.Service).Acknowledge))
	route(a, op{
		route:   "POST /incidents/{id}/resolve",
		id:      "resolve-incident",
		tag:     tag,
		summary: "Resolve an incident, and the alerts that still fire in it",
	}, a.incidentResponse((*incident.Service).Resolve))
	route(a, op{
		route:   "POST /incidents/{id}/reopen",
		id:      "reopen-incident",
		tag:     tag,
		summary: "Reopen a resolved incident",
	}, a.incidentResponse((*incident.Service).Reopen))
	route(a, op{
		route:   "POST /incidents/{id}/notes",
		id:      "note-incident",
		tag:     tag,
		summary: "Add a note to the timeline",
	}, a.noteIncident)
	route(a, op{
		route:   "POST /incidents/{id}/assign",
		id:      "assign-incident",
		tag:     tag,
		summary: "Hand an incident to an operator",
	}, a.assignIncident)
	route(a, op{
		route:   "POST /incidents/{id}/snooze",
		id:      "snooze-incident",
		tag:     tag,
		summary: "Hold back notifications, unless it gets worse",
	}, a.snoozeIncident)
}

type incidentQuery struct {
	Paged
	State       incident.State `query:"state" enum:"unresolved,open,acknowledged,resolved,all" doc:"unresolved by default, or all with q, service, from or to."`
	RootTraceID string         `query:"root_trace_id" doc:"A root, or any trace under it. Also finds a vendor's incident that touches it."`
	Vendor      string         `query:"vendor"`
	Assignee    string         `query:"assignee"`

	Words    string            `query:"q" doc:"Words to find in the titles, group, vendor, services or alerts; or an ID or a trace."`
	Service  string            `query:"service" doc:"The whole name of a service that an alert names, or of the vendor."`
	Severity incident.Severity `query:"severity" enum:"info,warning,critical"`
	From     string            `query:"from" doc:"A time, or a date in UTC. Picks the incidents that were open in the period."`
	To       string            `query:"to" doc:"A time, which is not included, or a date, which is."`
}

func (a *API) listIncidents(c *call, query incidentQuery, _ none) (list[incidentDocument], error) {
	filter := incident.Filter{
		State:    query.State,
		Trace:    query.RootTraceID,
		Vendor:   query.Vendor,
		Assignee: query.Assignee,
		Severity: query.Severity,
		Words:    query.Words,
		Service:  query.Service,
		From:     query.From,
		To:       query.To,
	}
	page, err := a.q.Incidents.ListDetails(c.ctx, c.actor, filter, query.paging())
	if err != nil {
		return list[incidentDocument]{}, err
	}
	return listOf(page, a.incidentDocument), nil
}

func (a *API) getIncident(c *call, p ByID, _ none) (incidentDocument, error) {
	return a.incidentAfter(c, p.ID, nil)
}

// incidentAfter answers with the incident, unless the command on it failed.
func (a *API) incidentAfter(c *call, id string, err error) (incidentDocument, error) {
	if err != nil {
		return incidentDocument{}, err
	}
	detail, err := a.q.Incidents.Get(c.ctx, c.actor, id)
	if err != nil {
		return incidentDocument{}, err
	}
	return a.incidentDocument(detail), nil
}

type incidentAlertsQuery struct {
	ByID
	Paged
}

func (a *API) listIncidentAlerts(c *call, query incidentAlertsQuery, _ none) (list[incident.Alert], error) {
	page, err := a.q.Incidents.Alerts(c.ctx, c.actor, query.ID, "", query.paging())
	if err != nil {
		return list[incident.Alert]{}, err
	}
	return listOf(page, func(alert incident.Alert) incident.Alert { return alert }), nil
}

func (a *API) getIncidentTimeline(c *call, p ByID, _ none) (list[incident.Entry], error) {
	story, err := a.q.Incidents.Tell(c.ctx, c.actor, p.ID)
	if err != nil {
		return list[incident.Entry]{}, err
	}
	return whole(story.Timeline), nil
}

func (a *API) exportIncident(c *call, p ByID, _ none) (download, error) {
	story, err := a.q.Incidents.Tell(c.ctx, c.actor, p.ID)
	if err != nil {
		return download{}, err
	}
	return download{
		mediaType: incident.MarkdownType,
		filename:  story.Filename(),
		content:   story.Markdown(a.q.PublicURL),
	}, nil
}

type incidentResponseRequest struct {
	Note string `json:"note,omitempty"`
}

// incidentCommand is a method of the incident service that takes an incident's ID and a note.
type incidentCommand func(s *incident.Service, ctx context.Context, actor policy.Actor, id, note string) error

func (a *API) incidentResponse(
	command incidentCommand,
) func(*call, ByID, incidentResponseRequest) (incidentDocument, error) {
	return func(c *call, p ByID, request incidentResponseRequest) (incidentDocument, error) {
		return a.incidentAfter(c, p.ID, command(a.q.Incidents, c.ctx, c.actor, p.ID, request.Note))
	}
}

type incidentNoteRequest struct {
	Note string `json:"note,omitempty"`
	Text string `json:"text,omitempty" doc:"Stands in for note, as in a review's comments."`
}

func (a *API) noteIncident(c *call, p ByID, request incidentNoteRequest) (incidentDocument, error) {
	if request.Note != "" && request.Text != "" {
		return incidentDocument{}, problem.Field("text", "stands in for note; send one of them")
	}
	return a.incidentAfter(c, p.ID, a.q.Incidents.AddNote(c.ctx, c.actor, p.ID, cmp.Or(request.Note, request.Text)))
}

type assignIncidentRequest struct {
	Assignee string `json:"assignee" doc:"An operator's name, or empty for nobody."`
}

func (a *API) assignIncident(c *call, p ByID, request assignIncidentRequest) (incidentDocument, error) {
	return a.incidentAfter(c, p.ID, a.q.Incidents.Assign(c.ctx, c.actor, p.ID, request.Assignee))
}

type snoozeIncidentRequest struct {
	Duration *duration.Duration `json:"duration" doc:"At most 7d. 0s ends a snooze."`
}

func (a *API) snoozeIncident(c *call, p ByID, request snoozeIncidentRequest) (incidentDocument, error) {
	if request.Duration == nil {
		return incidentDocument{}, problem.Field("duration", `is required, such as "1h"`)
	}
	return a.incidentAfter(c, p.ID, a.q.Incidents.Snooze(c.ctx, c.actor, p.ID, request.Duration.Std()))
}
