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
		if err := cmp.Or(review.MayCancel(actor), check.Text("reason", reason, check.MaxNote)); err != nil {
			return err
		}
		switch {
		case review.State == Cancelled:
			return nil
		case !review.Kind.FromAgent():
			return problem.New(problem.Conflict, "not_cancellable",
				"a review of kind %s ends only with a decision", review.Kind)
		case review.UsedBy != "":
			return problem.New(problem.Conflict, "approval_used", "action %s has already used this approval", review.UsedBy)
		case !review.CanStillAct():
			return store.Refuse(review.tooLate())
		}
		if err := tx.RequireSeen(review.Seen(), "this review has changed since you read it; read it again"); err != nil {
			return err
		}
		return tx.Append(id, Withdrawn{reason})
	})
}

// RunCancelled records that a run was called off. Its subject is the run's ID.
type RunCancelled struct {
	Reason string `json:"reason,omitempty"`
}

func (RunCancelled) EventType() string  { return "run.cancelled" }
func (e RunCancelled) Describe() string { return store.WithNote("cancelled the run", e.Reason) }

// CancelRun cancels a run's pending and unused approvals, as far as the actor's token reaches, and counts them.
// The run's own budget questions go too, even with a vote on them. Left open, they could only fund work that was
// called off.
func (s *Service) CancelRun(ctx context.Context, actor policy.Actor, runID, reason string) (cancelled int, err error) {
	if err := cmp.Or(check.Key("run_id", runID), check.Text("reason", reason, check.MaxNote)); err != nil {
		return 0, err
	}
	var done closing
	err = s.guard.Enter(ctx, actor, func(tx *store.Tx, actor policy.Actor) (err error) {
		if err := policy.Require(tx, actor, policy.Submit, trace.Origin{RunID: runID}); err != nil {
			return err
		}
		done, err = s.closeRun(tx, actor, runID, cmp.Or(reason, "its run was cancelled"))
		if err != nil {
			return err
		}
		if len(actor.Allow) > 0 {
			return nil // A limited token speaks for its own actions, and not for the whole run.
		}
		return tx.Append(runID, RunCancelled{reason})
	})
	if err != nil {
		return 0, err
	}
	return s.finish(ctx, actor.Project, done)
}

func (s *Service) closeRun(tx *store.Tx, actor policy.Actor, runID, reason string) (closing, error) {
	selection, err := s.cancelledBy(tx, actor, BulkChangeStarted{RunID: runID, Allow: actor.Allow, Reason: reason})
	if err != nil {
		return closing{}, err
	}
	done, err := selection.changeInRun(tx, actor)
	if err != nil {
		return closing{}, err
	}
	return done, endAllowancesOfRun(tx, actor, runID)
}

// changeInRun changes the selected reviews of a short run at once, and starts the bulk change for a long one.
func (e BulkChangeStarted) changeInRun(tx *store.Tx, actor policy.Actor) (closing, error) {
	// The query does not filter by state, so that its limit bounds the rows that it reads.
	const query = "SELECT id FROM reviews WHERE project = ? AND run_id = ? LIMIT ?"
	candidates, err := store.All(tx, store.Column[string], query, tx.Stream(), e.RunID, mostChangedAtOnce+1)
	if err != nil {
		return closing{}, err
	}
	if len(candidates) > mostChangedAtOnce {
		return e.start(tx, actor)
	}
	selected, err := e.selectedAmong(tx, candidates)
	if err != nil {
		return closing{}, err
	}
	return e.changeNow(tx, selected)
}

// CancelAgent cancels the pending approvals that were submitted under an agent's name, and counts them. It is how an
// operator clears the queue after a flood. What people have already approved stays: a halt on the agent stops that.
func (s *Service) CancelAgent(ctx context.Context, actor policy.Actor, agent, reason string) (int, error) {
	err := cmp.Or(
		check.Key("agent", agent),
		check.Required("reason", reason),
		check.Text("reason", reason, check.MaxNote),
	)
	if err != nil {
		return 0, err
	}
	var done closing
	err = s.guard.Do(ctx, actor, policy.Operate, func(tx *store.Tx, actor policy.Actor) error {
		selection, err := s.cancelledBy(tx, actor, BulkChangeStarted{Agent: agent, Reason: reason})
		if err != nil {
			return err
		}
		done, err = selection.start(tx, actor)
		return err
	})
	if err != nil {
		return 0, err
	}
	return s.finish(ctx, actor.Project, done)
}

// CountPendingOf counts the pending approvals that CancelAgent would cancel, as far as CountCap.
func (s *Service) CountPendingOf(ctx context.Context, actor policy.Actor, agent string) (int, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (int, error) {
		const query = `SELECT COUNT(*) FROM (SELECT 1 FROM reviews
			WHERE project = ? AND state = 'pending' AND kind IN ('approval', 'question')
			AND submitted_by IN (?, ?)
			AND (team = '' OR submitted_by = ? OR ? = 1) LIMIT ?) found`
		by := submitters(agent)
		isAdmin := actor.Can(policy.Administer)
		return store.Value[int](r, query, actor.Project, by[0], by[1], actor.String(), isAdmin, CountCap)
	})
}
