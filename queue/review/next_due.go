package review

import (
	"time"

	"github.com/sluice-console/sluice/store"
)

// NextDue is when Sweep will next find a deadline that has passed, or the zero time if no review has one.
func NextDue(r store.Reader, project string) (time.Time, error) {
	const query = `SELECT deadline FROM reviews
		WHERE project = ? AND state = 'pending' AND deadline > 0 AND overdue = 0 ORDER BY deadline LIMIT 1`
	return store.Value[time.Time](r, query, project)
}
