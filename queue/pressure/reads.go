package pressure

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// mostMeasuredForPage bounds the pending reviews that a page measures for itself, since that reads half of them.
const mostMeasuredForPage = 1000

// LatestStatus is Status for a page, at a bounded cost. For a very long queue it gives Latest instead.
func (s *Service) LatestStatus(ctx context.Context, actor policy.Actor) (Status, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (Status, error) {
		if latest := s.Latest(actor.Project); latest.Pending > mostMeasuredForPage {
			return latest, nil
		}
		status, _, err := s.measure(r, actor.Project, s.guard.Store().Now())
		return status, err
	})
}

// Samples returns one sample for each of count steps that start at from and end with the current status.
func (s *Service) Samples(
	ctx context.Context, actor policy.Actor, from time.Time, step time.Duration, count int, current Status,
) ([]Sample, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) ([]Sample, error) {
		return Samples(r, actor.Project, from, step, count, current)
	})
}
