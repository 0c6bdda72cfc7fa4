package budget

import (
	"context"

	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Sweep withdraws the questions about a month that has ended, so that whoever waits on them tries again.
func (s *Service) Sweep(ctx context.Context, project string) error {
	const ended = selectQuestions + "pending = 1 AND month > '' AND month < ? ORDER BY review_id"
	st := s.guard.Store()
	due, err := store.All(st.Read(ctx), store.Record[Question], ended, project, st.Now().Format(monthLayout))
	if err != nil {
		return err
	}
	if len(due) == 0 {
		return nil
	}
	run := func(tx *store.Tx) error {
		stillDue, err := store.All(tx, store.Record[Question], ended, project, tx.Now().UTC().Format(monthLayout))
		if err != nil {
			return err
		}
		return withdrawAll(tx, stillDue, "its month has ended, and the ceiling starts afresh")
	}
	return st.Do(ctx, store.Command{Stream: project, Actor: store.SystemActor, Run: run})
}

// withdrawQuestionsOfRun reacts to the cancelling of a run.
func withdrawQuestionsOfRun(tx *store.Tx, e store.Event, _ review.RunCancelled) error {
	const query = selectQuestions + "pending = 1 AND run_id = ? ORDER BY review_id"
	questions, err := store.All(tx, store.Record[Question], query, tx.Stream(), e.Subject)
	if err != nil {
		return err
	}
	return withdrawAll(tx, questions, "its run was cancelled")
}

func withdrawAll(tx *store.Tx, questions []Question, reason string) error {
	for _, q := range questions {
		if err := q.withdraw(tx, reason); err != nil {
			return err
		}
	}
	return nil
}

func (q Question) withdraw(tx *store.Tx, reason string) error {
	if err := review.Withdraw(tx, q.ReviewID, reason); err != nil {
		return err
	}
	return q.recordAnswer(tx, "")
}
