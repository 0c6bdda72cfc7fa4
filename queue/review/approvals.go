package review

import (
	"slices"

	"github.com/sluice-console/sluice/store"
)

// Use binds an unused approval to the one action that it is good for.
func Use(tx *store.Tx, id, actionID string) error { return tx.Append(id, Used{actionID}) }

// Objection finds a review of exactly this action, in one run, that people have not approved as it was asked.
// The gate uses Asker.Objection, which also looks beyond the run.
func Objection(r store.Reader, project, runID, digest string) (Review, bool, error) {
	const query = "SELECT record FROM reviews WHERE project = ? AND run_id = ? AND action_digest = ? LIMIT 1"
	return store.One(r, store.Record[Review], query, project, runID, digest)
}

// LapseUnused ends every approval that could still be used, and counts them. A restore needs this, because the
// backup cannot know which of them were used after it was made.
func LapseUnused(tx *store.Tx, reason string) (int, error) {
	usable, err := usableApprovals(tx)
	if err != nil {
		return 0, err
	}
	for _, id := range usable {
		if err := tx.Append(id, Lapsed{reason}); err != nil {
			return 0, err
		}
	}
	return len(usable), nil
}

// usableApprovals lists the IDs of the unused approvals that have not lapsed. Its index holds no used approval, and
// it skips the lapsed, so its cost does not grow with a project's history.
func usableApprovals(tx *store.Tx) ([]string, error) {
	const query = "SELECT id FROM reviews WHERE project = ? AND unused_until > 0 AND unused_until > ?"
	ids, err := store.All(tx, store.Column[string], query, tx.Stream(), tx.Now())
	slices.Sort(ids)
	return ids, err
}
