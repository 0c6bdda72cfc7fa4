package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/intake"
)

func (s *Server) routeIncidents() {
	receiver := intake.Receiver{Incidents: s.q.Incidents, Tokens: s.tokens, Log: s.q.Store.Logger()}
	s.echo.POST(intake.TracesPath, echo.WrapHandler(receiver))
	s.get("/incidents", s.showIncidents)
	s.post("/incidents", s.respondToIncidents, s.showIncidents)
	s.get("/incidents/:id", s.showIncident)
	s.get("/incidents/:id/alerts", s.showIncidentAlerts)
	s.get("/incidents/:id/episodes", s.showIncidentEpisodes)
	s.get("/incidents/:id/export", s.exportIncident)
	s.get("/incidents/:id/resolve", s.showIncidentResolve)
	s.get("/incidents/:id/halt", s.showIncidentHalt)
	s.post("/incidents/:id/resolve", s.resolveIncident, s.showIncidentResolve)
	s.post("/incidents/:id/halt", s.haltIncident, s.showIncidentHalt)
	s.post("/incidents/:id/lift", s.liftIncidentHalt, s.showIncidentHalt)
	s.post("/incidents/:id/acknowledge", s.acknowledgeIncident, s.showIncident)
	s.post("/incidents/:id/reopen", s.reopenIncident, s.showIncident)
	s.post("/incidents/:id/notes", s.noteIncident, s.showIncident)
	s.post("/incidents/:id/assign", s.assignIncident, s.showIncident)
	s.post("/incidents/:id/snooze", s.snoozeIncident, s.showIncident)
}

func (s *Server) showIncidents(v *visit) error {
	page := views.ReadIncidentList(v.pageQuery())
	filter := page.Filter(v.actor.Name)
	listed, err := s.q.Incidents.List(v.ctx, v.actor, filter, store.Paging{Cursor: page.Cursor})
	page.FilterFault, err = v.filterFault(err, page.HasField)
	if err != nil {
		return err
	}
	page.Next = listed.Next
	for _, i := range listed.Items {
		page.Rows = append(page.Rows, views.IncidentRow{ListedAs: i.ID, Summary: i})
	}
	listedAs := func(row views.IncidentRow) string { return row.ListedAs }
	page.Rows, err = withDeparted(v, page.Rows, listedAs, func(id string) (views.IncidentRow, error) {
		summary, err := s.q.Incidents.Summary(v.ctx, v.actor, id)
		return views.IncidentRow{ListedAs: id, Summary: summary}, err
	})
	if err != nil {
		return err
	}
	if err := s.describeIncidentRows(v, filter, page.Rows); err != nil {
		return err
	}
	v.frame.Refresh = page.RefreshLink()
	return v.render(views.IncidentsPage(page))
}

// describeIncidentRows adds each row's services, and the earlier episode by which the filter found it.
func (s *Server) describeIncidentRows(v *visit, filter incident.Filter, rows []views.IncidentRow) error {
	ids := make([]string, len(rows))
	for n, row := range rows {
		ids[n] = row.ID
	}
	services, err := s.q.Incidents.Services(v.ctx, v.actor, ids, views.ServicesShown+1)
	if err != nil {
		return err
	}
	earlier, err := s.q.Incidents.EarlierEpisodes(v.ctx, v.actor, filter, ids)
	if err != nil {
		return err
	}
	for n, row := range rows {
		rows[n].Services = services[row.ID]
		rows[n].FoundBy = earlier[row.ID]
	}
	return nil
}

// incidentStory reads the incident in the path, from whichever of the person's projects has it.
func (v *visit) incidentStory() (incident.Story, error) {
	_, err := readInAnyProject(v, func(actor policy.Actor) (incident.Incident, error) {
		return v.server.q.Incidents.Find(v.ctx, actor, v.param("id"))
	})
	if err != nil {
		return incident.Story{}, err
	}
	return v.server.q.Incidents.Tell(v.ctx, v.actor, v.param("id"))
}

func (s *Server) showIncident(v *visit) (err error) {
	var page views.Incident
	page.Story, err = v.incidentStory()
	if err != nil {
		return err
	}
	page.Operators, err = s.q.Incidents.Operators(v.ctx, v.actor)
	if err != nil {
		return err
	}
	page.Upstream, err = s.findUpstream(v, page.Vendor)
	if err != nil {
		return err
	}
	v.frame.Refresh = page.RefreshLink()
	return v.render(views.IncidentPage(page))
}

func (s *Server) showIncidentAlerts(v *visit) error {
	story, err := v.incidentStory()
	if err != nil {
		return err
	}
	page := views.IncidentAlerts{Summary: story.Summary, Kind: v.field("kind"), Cursor: v.field("cursor")}
	page.Alerts, err = s.q.Incidents.Alerts(v.ctx, v.actor, story.ID, page.Kind, store.Paging{Cursor: page.Cursor})
	if err != nil {
		return err
	}
	return v.render(views.IncidentAlertsPage(page))
}

func (s *Server) exportIncident(v *visit) error {
	story, err := v.incidentStory()
	if err != nil {
		return err
	}
	v.attach(story.Filename(), incident.MarkdownType)
	return v.Blob(http.StatusOK, incident.MarkdownType, story.Markdown(s.q.PublicURL))
}
