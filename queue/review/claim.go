package review

import (
	"context"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Claim tells colleagues that the actor is looking at the review. It replaces anyone else's claim, and renews the
// actor's own.
func (s *Service) Claim(ctx context.Context, actor policy.Actor, id string) (Detail, error) {
	return s.change(ctx, actor, id, func(tx *store.Tx, actor policy.Actor, review Review) error {
		if _, err := s.requireDecider(tx, actor, review); err != nil {
			return err
		}
		if review.State != Pending {
			return store.Refuse(review.tooLate())
		}
		if other := review.ClaimedBy(tx.Now()); other != "" && other != actor.Name {
			if err := tx.RequireSeen(other, "%s has just claimed this; claim it again to take it over", other); err != nil {
				return err
			}
		}
		return s.claim(tx, id)
	})
}

// Unclaim ends the actor's own claim, if they have one.
func (s *Service) Unclaim(ctx context.Context, actor policy.Actor, id string) (Detail, error) {
	return s.change(ctx, actor, id, func(tx *store.Tx, actor policy.Actor, review Review) error {
		if _, err := s.requireDecider(tx, actor, review); err != nil {
			return err
		}
		if review.ClaimedBy(tx.Now()) != actor.Name {
			return nil
		}
		return tx.Append(id, Claimed{})
	})
}

func (s *Service) claim(tx *store.Tx, id string) error {
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return err
	}
	return tx.Append(id, Claimed{Until: tx.Now().Add(rules.Reviews.ClaimFor.Std())})
}
