package gate

import (
	"cmp"
	"context"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/policy"
)

// MarkUnknown lets an operator stop waiting for a running attempt, whose hold would otherwise stay until its lease
// ends. The attempt is then unknown, and is settled like any other. Naming the attempt keeps a page that was left
// open from ending a later one. A repeat changes nothing.
func (s *Service) MarkUnknown(ctx context.Context, actor policy.Actor, id, attemptID, reason string) (Detail, error) {
	return s.updateAction(ctx, actor, policy.Operate, id, func(c command, _ policy.Actor, a Action) error {
		err := cmp.Or(
			check.Key("attempt_id", attemptID),
			check.Required("reason", reason),
			check.Text("reason", reason, check.MaxNote),
		)
		if err != nil {
			return err
		}
		attempt, err := a.findAttempt(attemptID)
		if err != nil {
			return refuse(err)
		}
		if attempt.Lapse == ByOperator && (attempt.unknown() || attempt.estimated()) {
			return nil
		}
		if !attempt.running() {
			const format = "that attempt at %s is no longer running; it is now: %s"
			return refuse(a.refusal("attempt_closed", format, a.Label(), attempt.Ending()))
		}
		if a.IsMetered() {
			estimated, assessed := a.assessEstimate(*a.Estimate, ByOperator)
			estimated.Note = reason
			_, err = c.recordOutcome(a, estimated, assessed)
			return err
		}
		_, err = c.recordOutcome(a, MarkedUnknown{Ref: a.Ref, AttemptID: attemptID, Note: reason}, assessment{})
		return err
	})
}
