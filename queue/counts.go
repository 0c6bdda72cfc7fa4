package queue

import (
	"cmp"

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
}

// ReadCounts reads a project's kept counters.
func ReadCounts(r store.Reader, project string) (Counts, error) {
	pending, pendingErr := review.PendingByKind(r, project)
	incidents, incidentsErr := incident.CountUnresolved(r, project)
	unknown, unknownErr := store.Counter(r, project, gate.UnknownCounter)
	counts := Counts{
		Incidents: int(incidents), Outcomes: int(unknown), Budgets: pending[review.Budget],
		Experiments: pending[review.Plan] + pending[review.Report], ByKind: pending,
	}
	for _, count := range pending {
		counts.Queue += count
	}
	return counts, cmp.Or(pendingErr, incidentsErr, unknownErr)
}
