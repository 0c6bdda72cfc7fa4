package client

import (
	"context"
	"iter"
	"time"
)

// IncidentEpisode is one outage of an incident, from its opening or reopening to its end.
type IncidentEpisode struct {
	Number     int            `json:"number"` // The first is 1.
	Title      string         `json:"title"`
	Severity   Severity       `json:"severity"` // the worst in this episode
	OpenedAt   time.Time      `json:"opened_at"`
	EndedAt    time.Time      `json:"ended_at"` // when it was resolved, or gave way to the next
	ResolvedAt time.Time      `json:"resolved_at"`
	ResolvedBy string         `json:"resolved_by"`
	SafeState  *SafeState     `json:"safe_state"` // as it was at the resolve, or nil
	Notes      []IncidentNote `json:"notes"`      // the latest 50, oldest first
	MoreNotes  bool           `json:"more_notes"`
}

// IncidentNote is what a person wrote on an incident.
type IncidentNote struct {
	At   time.Time `json:"at"`
	By   string    `json:"by"`
	Text string    `json:"text"`
}

// IncidentEpisodes lists an incident's episodes, newest first.
func (c *Client) IncidentEpisodes(ctx context.Context, id string) iter.Seq2[IncidentEpisode, error] {
	return pages[IncidentEpisode](ctx, c, incidentPath(id)+"/episodes", nil)
}
