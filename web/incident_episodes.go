package web

import (
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

func (s *Server) showIncidentEpisodes(v *visit) (err error) {
	page := views.IncidentEpisodes{Cursor: v.field("cursor")}
	page.Incident, err = readInAnyProject(v, func(actor policy.Actor) (incident.Incident, error) {
		return s.q.Incidents.Find(v.ctx, actor, v.param("id"))
	})
	if err != nil {
		return err
	}
	page.Episodes, err = s.q.Incidents.Episodes(v.ctx, v.actor, page.ID, store.Paging{Cursor: page.Cursor})
	if err != nil {
		return err
	}
	return v.render(views.IncidentEpisodesPage(page))
}
