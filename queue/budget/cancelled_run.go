package budget

import (
	"context"

	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// applyRunCancelled keeps the run in the table cancelled_runs until all the questions about its ceilings are withdrawn.
func applyRunCancelled(w store.Writer, e store.Event, _ review.RunCancelled) error {
	const upsert = `INSERT INTO cancelled_runs VALUES (?, ?, ?)
		ON CONFLICT (project, run_id) DO UPDATE SET seq = excluded.seq`
	if err := w.Exec(upsert, e.Stream, e.Subject, e.Seq); err != nil {
		return err
	}
	return forgetRunIfDone(w, e.Stream, e.Subject)
}

// forgetRunIfDone takes a run out of cancelled_runs if it has nothing left to withdraw.
func forgetRunIfDone(w store.Writer, project, runID string) error {
	left, err := leftToWithdraw(w, project, runID, 1)
	if err != nil {
		return err
	}
	if len(left) > 0 {
		return nil
	}
	return w.Exec("DELETE FROM cancelled_runs WHERE project = ? AND run_id = ?", project, runID)
}

// cancelledAt is the sequence number of the run's cancelling, or zero if that has nothing left to withdraw.
func cancelledAt(r store.Reader, project, runID string) (int64, error) {
	return store.Value[int64](r, "SELECT seq FROM cancelled_runs WHERE project = ? AND run_id = ?", project, runID)
}

// leftToWithdraw lists the reviews of up to limit pending questions that were asked before the run was cancelled.
// A run may go on after it was cancelled, and what it asks then stays.
func leftToWithdraw(r store.Reader, project, runID string, limit int) ([]string, error) {
	seq, err := cancelledAt(r, project, runID)
	if err != nil {
		return nil, err
	}
	if seq == 0 {
		return nil, nil
	}
	const query = `SELECT review_id FROM budget_questions q WHERE project = ? AND run_id = ? AND ` + canBeOutdated + `
		AND (SELECT moved_seq FROM reviews WHERE project = q.project AND id = q.review_id) < ?
		ORDER BY review_id LIMIT ?`
	return store.All(r, store.Column[string], query, project, runID, seq, limit)
}

// withdrawQuestionsOfRun reacts to the cancelling of a run.
func withdrawQuestionsOfRun(tx *store.Tx, e store.Event, _ review.RunCancelled) error {
	reviewIDs, err := leftToWithdraw(tx, tx.Stream(), e.Subject, mostWithdrawnAtOnce)
	if err != nil {
		return err
	}
	return withdrawEach(tx, reviewIDs)
}

// sweepCancelledRuns goes on with the run that was cancelled first. A sweep that writes is followed by another.
func (s *Service) sweepCancelledRuns(ctx context.Context, project string) error {
	r := s.guard.Store().Read(ctx)
	const oldest = "SELECT run_id FROM cancelled_runs WHERE project = ? ORDER BY seq LIMIT 1"
	runID, found, err := store.One(r, store.Column[string], oldest, project)
	if err != nil {
		return err
	}
	if !found {
		return nil
	}
	reviewIDs, err := leftToWithdraw(r, project, runID, mostWithdrawnInSweep)
	if err != nil {
		return err
	}
	return s.withdrawInPieces(ctx, project, reviewIDs)
}

// wasCancelled reports whether the question's run was cancelled after it was asked.
func (q Question) wasCancelled(r store.Reader, project string) (bool, error) {
	seq, err := cancelledAt(r, project, q.Scope.RunID)
	if err != nil {
		return false, err
	}
	asked, err := review.Find(r, project, q.ReviewID)
	if err != nil {
		return false, err
	}
	return asked.MovedSeq < seq, nil
}
