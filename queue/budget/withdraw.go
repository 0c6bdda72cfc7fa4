package budget

import (
	"context"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Sweep withdraws the questions about a month that has ended, so that whoever waits on them tries again.
func (s *Service) Sweep(ctx context.Context, project string) error {
	const ended = `SELECT review_id FROM budget_questions
		WHERE project = ? AND pending = 1 AND month > '' AND month < ? ORDER BY review_id`
	st := s.guard.Store()
	due, err := store.All(st.Read(ctx), store.Column[string], ended, project, st.Now().UTC().Format(monthLayout))
	if err != nil {
		return err
	}
	do := func(run func(*store.Tx) error) error {
		return st.Do(ctx, store.Command{Stream: project, Actor: store.SystemActor, Run: run})
	}
	return store.InPieces(due, do, withdrawIfEnded)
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

// MostRequestsForRun bounds the requests that may wait for one run. Cancelling the run withdraws them all in one
// command, which must stay short.
const MostRequestsForRun = 20

// checkRoomForRequest refuses a request about a run that has too many waiting.
func checkRoomForRequest(tx *store.Tx, scope Scope) error {
	if scope.RunID == "" {
		return nil
	}
	const query = "SELECT review_id FROM budget_questions WHERE project = ? AND pending = 1 AND run_id = ? LIMIT ?"
	waiting, err := store.All(tx, store.Column[string], query, tx.Stream(), scope.RunID, MostRequestsForRun)
	if err != nil {
		return err
	}
	if len(waiting) < MostRequestsForRun {
		return nil
	}
	const format = "run %s already has %d questions about money waiting; ask again once an owner has answered one"
	return problem.New(problem.Conflict, "too_many_requests_waiting", format, scope.RunID, MostRequestsForRun)
}

// withdrawQuestionsOfRun reacts to the cancelling of a run.
func withdrawQuestionsOfRun(tx *store.Tx, e store.Event, _ review.RunCancelled) error {
	const query = selectQuestions + "pending = 1 AND run_id = ? ORDER BY review_id"
	questions, err := store.All(tx, store.Record[Question], query, tx.Stream(), e.Subject)
	if err != nil {
		return err
	}
	for _, q := range questions {
		if err := q.withdraw(tx, "its run was cancelled"); err != nil {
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
