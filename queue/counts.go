package queue

import (
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Counts is how much waits in each part of the console.
type Counts struct {
	Queue       int `json:"queue"`
	Incidents   int `json:"incidents"`
	Outcomes    int `json:"outcomes"`
	Budgets     int `json:"budgets"`
	Experiments int `json:"experiments"`

	ByKind map[review.KindName]int `json:"-"`
	// Backlog is Queue by lane and kind, from which a page works out the count of the teams that it shows.
	Backlog review.Backlog `json:"lanes,omitempty"`
}

// ReadCounts reads a project's kept counters.
func ReadCounts(r store.Reader, project string) (Counts, error) {
	backlog, err := review.ReadBacklog(r, project)
	if err != nil {
		return Counts{}, err
	}
	incidents, err := incident.CountUnresolved(r, project)
	if err != nil {
		return Counts{}, err
	}
	unknown, err := store.Counter(r, project, gate.UnknownCounter)
	if err != nil {
		return Counts{}, err
	}
	pending := backlog.ByKind(nil)
	counts := Counts{
		Incidents:   int(incidents),
		Outcomes:    int(unknown),
		Budgets:     pending[review.Budget],
		Experiments: pending[review.Plan] + pending[review.Report],
		ByKind:      pending,
		Backlog:     backlog,
	}
	for _, count := range pending {
		counts.Queue += count
	}
	return counts, nil
}
