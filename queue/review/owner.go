package review

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
)

// A review has an owner if the agent's token that asked for it has one. That changes only who is told of the review,
// and where it stands in the owner's own list. No check of who may see or decide reads it.

// Owned records a review's owner. It follows Opened in the same command.
type Owned struct {
	Owner string `json:"owner"`
}

func (Owned) EventType() string  { return "review.owned" }
func (e Owned) Describe() string { return "noted that the agent belongs to " + e.Owner }

func (e Owned) apply(r *Review, _ store.Event) { r.Owner = e.Owner }

// openFor is open for a review that an actor has submitted. It also records the owner of the actor's token.
func openFor(tx *store.Tx, actor policy.Actor, opened RoundOpened, content Content) (Review, error) {
	owner, err := account.OwnerOf(tx, actor)
	if err != nil {
		return Review{}, err
	}
	review, err := open(tx, opened, content)
	if err != nil || owner == "" {
		return review, err
	}
	return observe(tx, review.ID, Owned{Owner: owner})
}

// IsOwnedBy reports whether one of the actor's agents asked for the review.
func (r Review) IsOwnedBy(actor policy.Actor) bool {
	return r.Owner != "" && actor.IsPerson() && r.Owner == actor.Name
}

// Reach says who is told of a review. The zero value is for one that notifies as usual.
type Reach struct {
	Owner     string // It is empty unless the review has an owner who could approve it now.
	OwnerOnly bool   // The owner can finish the review alone, so nobody else is told.
}

// ReachAt works out who is told of the review at a time. Others are left out only while the owner is enough:
// not while the owner is away, the review needs a second vote, or it has been escalated.
func (r Review) ReachAt(reader store.Reader, now time.Time) (Reach, error) {
	if r.Owner == "" {
		return Reach{}, nil
	}
	member, found, err := account.EnabledMember(reader, r.Project, r.Owner)
	if err != nil || !found {
		return Reach{}, err
	}
	owner := member.ActorAt(now)
	couldApprove := owner.Sees(r.SeenBy()) && r.couldGrant(owner, policy.Approve) == nil
	if !couldApprove {
		return Reach{}, nil
	}
	isEnough := !member.IsAway(now) && r.Quorum <= 1 && len(r.EscalatedTo) == 0
	return Reach{Owner: r.Owner, OwnerOnly: isEnough}, nil
}

// Reach is ReachAt now, for a review that the actor has read.
func (s *Service) Reach(ctx context.Context, actor policy.Actor, review Review) (Reach, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (Reach, error) {
		return review.ReachAt(r, s.guard.Store().Now())
	})
}
