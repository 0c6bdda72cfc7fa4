package budget

import (
	"context"
	"errors"

	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Sweep withdraws the questions about a month that has ended, so that whoever waits on them tries again.
// It also withdraws those that the cancelling of a run has left.
func (s *Service) Sweep(ctx context.Context, project string) error {
	monthsErr := s.sweepEndedMonths(ctx, project)
	runsErr := s.sweepCancelledRuns(ctx, project)
	return errors.Join(monthsErr, runsErr)
}

func (s *Service) sweepEndedMonths(ctx context.Context, project string) error {
	const ended = `SELECT review_id FROM budget_questions
		WHERE project = ? AND pending = 1 AND month > '' AND month < ? ORDER BY review_id`
	st := s.guard.Store()
	due, err := store.All(st.Read(ctx), store.Column[string], ended, project, st.Now().UTC().Format(monthLayout))
	if err != nil {
		return err
	}
	return s.inPieces(ctx, project, due, withdrawIfEnded)
}

func (s *Service) inPieces(
	ctx context.Context, project string, reviewIDs []string, each func(*store.Tx, string) error,
) error {
	do := func(run func(*store.Tx) error) error {
		return s.guard.Store().Do(ctx, store.Command{Stream: project, Actor: store.SystemActor, Run: run})
	}
	return store.InPieces(reviewIDs, do, each)
}

// withdrawIfEnded checks again, because an owner may have answered since Sweep read the question.
func withdrawIfEnded(tx *store.Tx, reviewID string) error {
	q, err := FindQuestion(tx, tx.Stream(), reviewID)
	if err != nil {
		return err
	}
	if !q.Pending || q.Scope.Month >= tx.Now().UTC().Format(monthLayout) {
		return nil
	}
	return q.withdraw(tx, "its month has ended, and the ceiling starts afresh")
}

func (q Question) withdraw(tx *store.Tx, reason string) error {
	if err := review.Withdraw(tx, q.ReviewID, reason); err != nil {
		return err
	}
	return q.recordAnswer(tx, "")
}
