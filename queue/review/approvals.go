package review

import "github.com/sluice-console/sluice/store"

// Use binds an unused approval to the one action that it is good for.
func Use(tx *store.Tx, id, actionID string) error { return tx.Append(id, Used{actionID}) }

// Objection finds a review of this very action in the run that stands against it.
// The gate uses Asker.Objection, which also looks beyond the run.
func Objection(r store.Reader, project, runID, digest string) (Review, bool, error) {
	reviews, err := selectReviews(r, project, "run_id = ? AND action_digest = ? LIMIT 1", runID, digest)
	if len(reviews) == 0 {
		return Review{}, false, err
	}
	return reviews[0], true, err
}

// LapseUnused ends every approval that could still be used, as a restore must, and counts them.
func LapseUnused(tx *store.Tx, reason string) (int, error) {
	var usable []string
	err := tx.Each(func(row store.Row) error {
		review, err := scanReview(row)
		if review.IsUnusedApproval() && !review.Lapsed(tx.Now()) {
			usable = append(usable, review.ID)
		}
		return err
	}, "SELECT record FROM reviews WHERE project = ? AND state = 'approved' ORDER BY id", tx.Stream())
	for _, id := range usable {
		if err == nil {
			err = tx.Append(id, Lapsed{reason})
		}
	}
	return len(usable), err
}
