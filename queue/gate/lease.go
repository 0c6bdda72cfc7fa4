package gate

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/policy"
)

// expireLease records that an action's lease has ended, if it has, and returns the action as it then is.
// Every command does this by its own clock, so that no answer depends on whether the sweep came first.
// For the same reason it first applies a step of the clock that the sweep has not yet brought to the action.
func (c command) expireLease(a Action) (Action, error) {
	a, err := c.catchUpWithClock(a)
	if err != nil {
		return Action{}, err
	}
	last := a.Last()
	if !last.running() || c.Now().Before(last.LeaseUntil) {
		return a, nil
	}
	return c.lapse(a, LeaseEnded)
}

// lapse stops waiting for the worker of the running attempt, which leaves that attempt unknown.
// A metered call is charged its estimate instead.
func (c command) lapse(a Action, cause string) (Action, error) {
	if a.IsMetered() {
		return c.chargeEstimate(a, *a.Estimate, cause)
	}
	lapsed, err := c.appendAsSystem(a, Lapsed{Ref: a.Ref, AttemptID: a.Last().AttemptID, Cause: cause})
	if err != nil {
		return Action{}, err
	}
	return c.followUp(a, lapsed, assessment{})
}

// Heartbeat renews a running attempt's lease, for as long again. It does not revive a lease that has ended.
func (s *Service) Heartbeat(ctx context.Context, actor policy.Actor, id, attemptID string) (Answer, error) {
	if err := check.Key("attempt_id", attemptID); err != nil {
		return Answer{}, err
	}
	ctx = policy.ForResult(ctx)
	var leaseLeft time.Duration
	detail, err := s.updateAction(ctx, actor, policy.Submit, id, func(c command, _ policy.Actor, a Action) error {
		if err := a.refuseIfMetered(); err != nil {
			return err
		}
		attempt, err := a.findAttempt(attemptID)
		if err != nil {
			return refuse(err)
		}
		if !attempt.running() {
			const format = "that attempt at %s has ended; start no call under it, and report any that you made"
			return refuse(a.refusal("attempt_closed", format, a.Key))
		}
		until := timeAfter(c.Now(), min(attempt.Lease, c.rules.Gate.MaxLease).Std())
		if a.InDoubt() && !a.keyValidAt(until) {
			until = attempt.LeaseUntil // A retry is safe only while the vendor knows the key.
		}
		leaseLeft = until.Sub(c.Now())
		if !until.After(attempt.LeaseUntil) {
			return nil
		}
		return c.Append(id, Extended{AttemptID: attemptID, LeaseUntil: until})
	})
	if err != nil {
		return Answer{}, err
	}
	return Answer{Detail: detail, Proceed: true, AttemptID: attemptID, LeaseLeft: leaseLeft}, nil
}
