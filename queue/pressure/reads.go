package pressure

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// LatestStatus is Latest for an actor. Unlike Status it runs no query, and may be one sweep old.
func (s *Service) LatestStatus(ctx context.Context, actor policy.Actor) (Status, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(store.Reader) (Status, error) {
		return s.Latest(actor.Project), nil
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
