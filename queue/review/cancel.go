package review

import (
	"cmp"
	"context"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Cancel withdraws a pending approval, or one that is approved and not yet used. A repeat changes nothing.
func (s *Service) Cancel(ctx context.Context, actor policy.Actor, id, reason string) (Detail, error) {
	return s.change(ctx, actor, id, func(tx *store.Tx, actor policy.Actor, review Review) error {
		if err := requireSubmitter(tx, actor, review.Terms); err != nil {
			return err
		}
		switch err := check.Text("reason", reason, check.MaxNote); {
		case err != nil || review.State == Cancelled:
			return err
		case review.Kind != Approval:
			return problem.New(problem.Conflict, "not_cancellable", "a review of kind %s ends only with a decision", review.Kind)
		case review.UsedBy != "":
			return problem.New(problem.Conflict, "approval_used", "action %s has already used this approval", review.UsedBy)
		case !review.CanStillAct():
			return store.Refuse(review.tooLate())
		default:
			return tx.Append(id, Withdrawn{reason})
		}
	})
}

// RunCancelled records that a run was called off. Its subject is the run's ID.
type RunCancelled struct {
	Reason string `json:"reason,omitempty"`
}

func (RunCancelled) EventType() string  { return "run.cancelled" }
func (e RunCancelled) Describe() string { return store.WithNote("cancelled the run", e.Reason) }

// CancelRun cancels a run's pending and unused approvals, as far as the actor's token reaches, and counts them.
// The run's own budget questions go too, even with a vote on them: left open, they could only fund work that was called off.
func (s *Service) CancelRun(ctx context.Context, actor policy.Actor, runID, reason string) (cancelled int, err error) {
	if err := cmp.Or(check.Key("run_id", runID), check.Text("reason", reason, check.MaxNote)); err != nil {
		return 0, err
	}
	err = s.guard.Enter(ctx, actor, func(tx *store.Tx, actor policy.Actor) error {
		if err := policy.Require(tx, actor, policy.Submit, trace.Origin{RunID: runID}); err != nil {
			return err
		}
		reviews, err := selectReviews(tx, tx.Stream(), "run_id = ? AND state IN ('pending', 'approved') ORDER BY id", runID)
		if err != nil {
			return err
		}
		cancelled = 0 // The store may run this a second time.
		for _, review := range reviews {
			if review.Kind != Approval || !review.CanStillAct() || (review.Action != "" && !actor.InScope(review.Action)) {
				continue
			}
			if err := tx.Append(review.ID, Withdrawn{cmp.Or(reason, "its run was cancelled")}); err != nil {
				return err
			}
			cancelled++
		}
		if len(actor.Allow) > 0 {
			return nil // a limited token speaks for its own actions, not for the whole run
		}
		return tx.Append(runID, RunCancelled{reason})
	})
	return cancelled, err
}
