package notify

import (
	"time"

	"github.com/sluice-console/sluice/internal/clock"
	"github.com/sluice-console/sluice/store"
)

// NextDue is when Sweep will next find a digest to close, a flap to end or a team that has opened, or the zero time
// if it awaits none of them. It leaves out the expiry of deliveries, which need not be punctual.
func (s *Service) NextDue(r store.Reader, project string) (time.Time, error) {
	opening, err := nextOpening(r, project)
	if err != nil {
		return time.Time{}, err
	}
	other, err := s.nextDigestOrFlap(r, project)
	return clock.Earliest(opening, other), err
}

func (s *Service) nextDigestOrFlap(r store.Reader, project string) (time.Time, error) {
	const query = `SELECT min((SELECT min(held_at) FROM digest_items d WHERE d.project = c.project AND d.channel = c.name))
		FROM channels c WHERE c.project = ? AND c.disabled = 0`
	firstHeld, err := store.Value[time.Time](r, query, project)
	if err != nil {
		return time.Time{}, err
	}
	firstChanged, err := store.Value[time.Time](r, "SELECT min(changed_at) FROM flaps WHERE project = ?", project)
	if err != nil {
		return time.Time{}, err
	}
	if firstHeld.IsZero() && firstChanged.IsZero() {
		return time.Time{}, nil
	}
	rules, err := s.policies.Current(r, project)
	if err != nil {
		return time.Time{}, err
	}
	digestAt := firstHeld.Add(rules.Notifications.DigestAfter.Std())
	steadyAt := firstChanged.Add(rules.Notifications.SteadyAfter.Std())
	if firstHeld.IsZero() || (!firstChanged.IsZero() && steadyAt.Before(digestAt)) {
		return steadyAt, nil
	}
	return digestAt, nil
}
