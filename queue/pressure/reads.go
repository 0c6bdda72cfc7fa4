package pressure

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// mostMeasuredForPage bounds the pending reviews that a page measures for itself, since that reads half of them.
const mostMeasuredForPage = 1000

// Statuses gives a page the Status of each of some teams, in their order. The empty name stands for the reviews with
// none. To bound its cost, it gives Latest for a very long queue.
func (s *Service) Statuses(ctx context.Context, actor policy.Actor, teams []string) ([]Status, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) ([]Status, error) {
		rules, err := s.policies.Current(r, actor.Project)
		if err != nil {
			return nil, err
		}
		statuses := make([]Status, len(teams))
		for i, team := range teams {
			if err := rules.CheckTeam("team", team); err != nil {
				return nil, err
			}
			statuses[i] = s.For(team).Latest(actor.Project)
			if statuses[i].Pending > mostMeasuredForPage {
				continue
			}
			statuses[i], _, err = s.For(team).measure(r, rules, actor.Project, s.guard.Store().Now())
			if err != nil {
				return nil, err
			}
		}
		return statuses, nil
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
