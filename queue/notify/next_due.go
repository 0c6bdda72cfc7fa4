package notify

import (
	"time"

	"github.com/sluice-console/sluice/store"
)

// NextDue is when Sweep will next find a digest to close, or the zero time if nothing is held for one.
// It leaves out the expiry of deliveries, which need not be punctual.
func (s *Service) NextDue(r store.Reader, project string) (time.Time, error) {
	const query = `SELECT min((SELECT min(held_at) FROM digest_items d WHERE d.project = c.project AND d.channel = c.name))
		FROM channels c WHERE c.project = ? AND c.disabled = 0`
	first, err := store.Value[time.Time](r, query, project)
	if err != nil {
		return time.Time{}, err
	}
	if first.IsZero() {
		return time.Time{}, nil
	}
	rules, err := s.policies.Current(r, project)
	if err != nil {
		return time.Time{}, err
	}
	return first.Add(rules.Notifications.DigestAfter.Std()), nil
}
