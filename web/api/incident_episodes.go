package api

import (
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/incident"
)

type incidentEpisode struct {
	Number     int64              `json:"number" doc:"The first is 1."`
	Title      string             `json:"title" doc:"The incident's title when the episode was at its worst."`
	Severity   incident.Severity  `json:"severity" enum:"info,warning,critical" doc:"The worst in this episode."`
	OpenedAt   time.Time          `json:"opened_at"`
	EndedAt    time.Time          `json:"ended_at,omitzero" doc:"When it was resolved, or gave way to the next."`
	ResolvedAt time.Time          `json:"resolved_at,omitzero"`
	ResolvedBy string             `json:"resolved_by,omitempty" doc:"sluice if it resolved by itself."`
	SafeState  *incidentSafeState `json:"safe_state,omitempty" doc:"As it was at the resolve."`
	Notes      []incident.Note    `json:"notes" doc:"The latest 50, oldest first."`
	MoreNotes  bool               `json:"more_notes,omitempty" doc:"Earlier notes are left out."`
}

type incidentEpisodesQuery struct {
	ByID
	Paged
}

func (a *API) listIncidentEpisodes(c *call, query incidentEpisodesQuery, _ none) (list[incidentEpisode], error) {
	page, err := a.q.Incidents.Episodes(c.ctx, c.actor, query.ID, query.paging())
	if err != nil {
		return list[incidentEpisode]{}, err
	}
	return listOf(page, incidentEpisodeOf), nil
}

func incidentEpisodeOf(e incident.Episode) incidentEpisode {
	doc := incidentEpisode{
		Number:     e.Number,
		Title:      e.Title,
		Severity:   e.Severity,
		OpenedAt:   e.OpenedAt,
		EndedAt:    e.EndedAt,
		ResolvedBy: policy.NameOf(e.ResolvedBy),
		Notes:      e.Notes,
		MoreNotes:  e.MoreNotes,
	}
	if e.ResolvedBy != "" {
		doc.ResolvedAt = e.EndedAt
	}
	if e.SafeState != nil {
		doc.SafeState = new(incidentSafeStateOf(*e.SafeState))
	}
	return doc
}
