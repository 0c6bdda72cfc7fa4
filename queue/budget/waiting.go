package budget

import (
	"context"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Waiting lists the pending reviews about one budget, in queue order. It has a Next if more than limit are waiting.
func (s *Service) Waiting(
	ctx context.Context, actor policy.Actor, name string, limit int,
) (store.Page[review.Review], error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (store.Page[review.Review], error) {
		const query = `SELECT reviews.record FROM budget_questions asked CROSS JOIN reviews
			WHERE asked.project = ? AND asked.budget = ? AND asked.pending = 1
				AND reviews.project = asked.project AND reviews.id = asked.review_id
			ORDER BY reviews.position LIMIT ?`
		read := func(r store.Reader) ([]review.Review, error) {
			return store.All(r, store.Record[review.Review], query, actor.Project, name, limit+1)
		}
		return store.ReadPage(r, store.Paging{Limit: limit}, review.Review.Position, read)
	})
}
