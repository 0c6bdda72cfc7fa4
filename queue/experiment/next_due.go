package experiment

import (
	"time"

	"github.com/sluice-console/sluice/store"
)

// NextDue is when Sweep will next find an accepted risk that has expired, or the zero time if none is accepted.
func NextDue(r store.Reader, project string) (time.Time, error) {
	const query = `SELECT expires_at FROM experiment_findings
		WHERE project = ? AND state = 'accepted' ORDER BY expires_at LIMIT 1`
	return store.Value[time.Time](r, query, project)
}
