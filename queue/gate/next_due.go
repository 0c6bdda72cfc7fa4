package gate

import (
	"time"

	"github.com/sluice-console/sluice/internal/clock"
	"github.com/sluice-console/sluice/store"
)

// NextDue is when Sweep will next find a lease that has ended or a recovery that is late.
// It is the zero time if there is neither to wait for.
func NextDue(r store.Reader, project string) (time.Time, error) {
	const firstLease = "SELECT lease_until FROM actions WHERE project = ? AND lease_until > 0 ORDER BY lease_until LIMIT 1"
	leaseEnds, err := store.Value[time.Time](r, firstLease, project)
	if err != nil {
		return time.Time{}, err
	}
	// This has the conditions of selectOverdue. While a vendor's breaker is open, only give_up_at counts.
	const firstRecovery = `SELECT min(CASE
			WHEN r.review_at < r.give_up_at
				AND r.vendor NOT IN (SELECT vendor FROM breakers WHERE project = ? AND is_open = 1)
			THEN r.review_at ELSE r.give_up_at END)
		FROM recoveries r CROSS JOIN actions a
		WHERE r.project = ? AND a.project = r.project AND a.id = r.action_id AND a.lease_until = 0`
	recoveryEnds, err := store.Value[time.Time](r, firstRecovery, project, project)
	if err != nil {
		return time.Time{}, err
	}
	return clock.Earliest(leaseEnds, recoveryEnds), nil
}
