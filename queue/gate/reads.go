package gate

import (
	"context"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Find reads an action of the actor's project, without its content.
func (s *Service) Find(ctx context.Context, actor policy.Actor, id string) (Action, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (Action, error) {
		return Find(r, actor.Project, id)
	})
}

// FindByKey reads an action by its key, and reports whether there is one.
func (s *Service) FindByKey(
	ctx context.Context, actor policy.Actor, key string,
) (action Action, found bool, err error) {
	err = s.guard.Read(ctx, actor, policy.Read, func(r store.Reader) error {
		action, found, err = FindByKey(r, actor.Project, key)
		return err
	})
	return action, found, err
}

// HaltsOn lists the halts in force on exactly these targets. The zero Target is the whole project.
func (s *Service) HaltsOn(ctx context.Context, actor policy.Actor, targets ...Target) ([]Halt, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) ([]Halt, error) {
		return HaltsOn(r, actor.Project, targets...)
	})
}

// DoubtsByVendor sums up the actions in doubt, the vendor with the most first.
func (s *Service) DoubtsByVendor(ctx context.Context, actor policy.Actor) ([]Doubts, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) ([]Doubts, error) {
		return DoubtsByVendor(r, actor.Project)
	})
}
