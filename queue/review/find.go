package review

import (
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
)

// rowKey is the key under which a batch remembers a review. See store.Recall.
type rowKey struct{ project, id string }

// Find reads a review by its ID. Another project's review is not found.
func Find(r store.Reader, project, id string) (Review, error) {
	return store.Recall(r, rowKey{project, id}, func() (Review, error) {
		const query = "SELECT record FROM reviews WHERE project = ? AND id = ?"
		review, found, err := store.One(reviewTable.Only(r, "id", id), store.Record[Review], query, project, id)
		if err != nil {
			return Review{}, err
		}
		if !found {
			return Review{}, problem.Missing("review", id)
		}
		return review, nil
	})
}

// FindByKey reads a review by its key. Each kind has keys of its own.
func FindByKey(r store.Reader, project string, kind KindName, key string) (Review, bool, error) {
	const query = "SELECT record FROM reviews WHERE project = ? AND kind = ? AND key = ?"
	return store.One(reviewTable.Only(r, "key", key), store.Record[Review], query, project, kind, key)
}

// findSubmitted is FindByKey for approvals and questions, which share their keys.
func findSubmitted(tx *store.Tx, key string) (Review, bool, error) {
	const query = "SELECT record FROM reviews WHERE project = ? AND kind IN ('approval', 'question') AND key = ?"
	return store.One(reviewTable.Only(tx, "key", key), store.Record[Review], query, tx.Stream(), key)
}

// selectReviews reads the reviews of a project that meet a condition, which may end in ORDER BY and LIMIT.
func selectReviews(r store.Reader, project, condition string, args ...any) ([]Review, error) {
	query := "SELECT record FROM reviews WHERE project = ? AND " + condition
	return store.All(r, store.Record[Review], query, append([]any{project}, args...)...)
}
