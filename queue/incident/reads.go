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
