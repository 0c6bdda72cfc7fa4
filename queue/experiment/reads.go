package experiment

import (
	"context"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// CountFindings gives the number of findings in each state, as of the last sweep.
func (s *Service) CountFindings(ctx context.Context, actor policy.Actor) (map[FindingState]int64, error) {
	count := func(r store.Reader) (map[FindingState]int64, error) { return CountFindings(r, actor.Project) }
	return policy.Query(ctx, s.guard, actor, policy.ReadExperiments, count)
}
