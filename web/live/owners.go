package live

import (
	"context"
	"slices"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
)

// keepForOwner marks the arrival of a review that only its owner is to be notified of.
func (h *Hub) keepForOwner(ctx context.Context, news *reviewNews, current review.Review) error {
	if !news.Arrived || current.Owner == "" {
		return nil
	}
	reach, err := h.q.Reviews.Reach(ctx, hubActor(current.Project), current)
	if reach.OwnerOnly {
		news.onlyFor = reach.Owner
	}
	return err
}

// announcedTo takes away the arrivals that are for other people. The actor's page still learns of those reviews.
func (u update) announcedTo(actor policy.Actor) update {
	u.Reviews = slices.Clone(u.Reviews)
	for i, news := range u.Reviews {
		if news.onlyFor != "" && news.onlyFor != actor.Name {
			u.Reviews[i].Arrived = false
		}
	}
	return u
}

// hasArrivalOnlyFor reports whether the actor is to be notified of something that others are not.
func (u update) hasArrivalOnlyFor(actor policy.Actor) bool {
	return slices.ContainsFunc(u.Reviews, func(news reviewNews) bool {
		return news.onlyFor != "" && news.onlyFor == actor.Name
	})
}
