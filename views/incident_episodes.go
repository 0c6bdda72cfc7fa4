package views

import (
	"strconv"

	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/store"
)

// episodesShown is how many episodes an incident's own page has.
const episodesShown = 5

// IncidentEpisodes is a page of an incident's episodes.
type IncidentEpisodes struct {
	incident.Incident
	Cursor   string
	Episodes store.Page[incident.Episode]
}

func (e IncidentEpisodes) pages() (first, next string) {
	link := func(cursor string) string { return Link(incident.Path(e.ID)+"/episodes", "cursor", cursor) }
	return pick(e.Cursor != "", link(""), ""), pick(e.Episodes.Next != "", link(e.Episodes.Next), "")
}

func episodeNumber(e incident.Episode) string { return strconv.FormatInt(e.Number, 10) }
