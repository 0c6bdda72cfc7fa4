package review

import (
	"time"

	"github.com/sluice-console/sluice/internal/clock"
	"github.com/sluice-console/sluice/store"
)

// NextDue is when Sweep will next find a deadline that has passed, or a bulk change that its request has left
// unfinished. It is the zero time if there is neither.
func NextDue(r store.Reader, project string) (time.Time, error) {
	const query = `SELECT deadline FROM reviews
		WHERE project = ? AND state = 'pending' AND deadline > 0 AND overdue = 0 ORDER BY deadline LIMIT 1`
	deadline, err := store.Value[time.Time](r, query, project)
	if err != nil {
		return time.Time{}, err
	}
	open, err := openBulkChanges(r, project)
	if err != nil {
		return time.Time{}, err
	}
	if len(open) == 0 {
		return deadline, nil
	}
	return clock.Earliest(deadline, open[0].At.Add(requestCatchUp)), nil
}
