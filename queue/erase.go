package queue

import (
	"context"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Erase erases a review's content, with the copy of its arguments that the gate took. See review.Service.Erase.
func (q *Queue) Erase(ctx context.Context, actor policy.Actor, id, reason string) (review.Detail, error) {
	return q.Reviews.Erase(ctx, actor, id, reason, eraseGateCopy)
}

// eraseGateCopy leaves the action's result, which is what answers an agent's retry.
func eraseGateCopy(tx *store.Tx, approval review.Review) error {
	if approval.UsedBy == "" {
		return nil
	}
	action, err := gate.Find(tx, tx.Stream(), approval.UsedBy)
	if err != nil {
		return err
	}
	if state := action.State(); state == gate.Running || action.InDoubt() {
		return problem.New(problem.Conflict, "still_needed",
			"the action %s is %s, and an operator may need its arguments; settle it first", action.Key, state).
			With("action_id", action.ActionID)
	}
	return tx.EraseBody(action.ActionID, action.Args)
}
