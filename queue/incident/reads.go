package incident

import (
	"context"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Find reads an incident of the actor's project by its ID, or by the ID of one that was merged into it.
func (s *Service) Find(ctx context.Context, actor policy.Actor, id string) (Incident, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (Incident, error) {
		return Find(r, actor.Project, id)
	})
}

// Summary is Find with the incident's counts.
func (s *Service) Summary(ctx context.Context, actor policy.Actor, id string) (Summary, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (Summary, error) {
		return ReadSummary(r, actor.Project, id)
	})
}

// AtVendor reads a vendor's incident, resolved or not. It is nil if the vendor has never had one.
func (s *Service) AtVendor(ctx context.Context, actor policy.Actor, vendor string) (*Incident, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (*Incident, error) {
		return AtVendor(r, actor.Project, vendor)
	})
}

// Operators names the people who can act on the project's incidents. Like the list of members, it is not for machines.
func (s *Service) Operators(ctx context.Context, actor policy.Actor) ([]string, error) {
	return policy.Query(ctx, s.guard, actor, policy.View, func(r store.Reader) ([]string, error) {
		return Operators(r, actor.Project)
	})
}

// Services names, for each of some incidents, the first services of its alerts, up to a limit.
func (s *Service) Services(
	ctx context.Context, actor policy.Actor, ids []string, limit int,
) (map[string][]string, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (map[string][]string, error) {
		services := make(map[string][]string, len(ids))
		for _, id := range ids {
			names, err := store.All(r, store.Column[string], selectTies, actor.Project, id, serviceTie, limit)
			if err != nil {
				return nil, err
			}
			services[id] = names
		}
		return services, nil
	})
}
