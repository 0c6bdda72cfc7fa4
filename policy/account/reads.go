package account

import (
	"context"
	"slices"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
)

// NeedsSetUp reports whether Sluice has no people yet.
// It takes no actor, because the sign-in page asks before anybody has signed in.
func (s *Service) NeedsSetUp(ctx context.Context) (bool, error) {
	return NeedsSetUp(s.store.Read(ctx))
}

// HasIdentity reports whether a person signs in through an identity provider.
// People may ask about themselves, and admins and auditors about the members of their project.
func (s *Service) HasIdentity(ctx context.Context, actor policy.Actor, name string) (bool, error) {
	if err := s.requireSelfOrAdmin(ctx, actor, name); err != nil {
		return false, err
	}
	return HasIdentity(s.store.Read(ctx), name)
}

func (s *Service) requireSelfOrAdmin(ctx context.Context, actor policy.Actor, name string) error {
	if actor.Kind == policy.Person && actor.Name == name {
		return actor.Need(policy.View)
	}
	if err := actor.Need(policy.Audit); err != nil {
		return err
	}
	members, err := s.Members(ctx, actor)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(members, func(m Member) bool { return m.Name == name }) {
		return problem.Missing("person", name)
	}
	return nil
}
