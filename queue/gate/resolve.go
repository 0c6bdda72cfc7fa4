package gate

import (
	"cmp"
	"context"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
)

// Revision changes whenever something is learnt of the action's outcome. A heartbeat does not change it.
func (a Action) Revision() int {
	revision := len(a.Attempts) + len(a.Findings) + a.Allowed
	for _, attempt := range a.Attempts {
		if attempt.Lapse != "" {
			revision++
		}
		if attempt.Reported {
			revision++
		}
		if attempt.State == Succeeded || attempt.State == Failed {
			revision++
		}
	}
	return revision
}

// Resolve is an operator's choice for an action in doubt, whether or not a review has been opened for it yet.
// The ballot names the action's own Revision.
func (s *Service) Resolve(ctx context.Context, actor policy.Actor, id string, ballot review.Ballot) (Detail, error) {
	return s.updateAction(ctx, actor, policy.Operate, id, func(c command, actor policy.Actor, a Action) error {
		if !a.InDoubt() {
			const format = "the outcome of %s is not unknown any more; its state is now: %s"
			return refuse(a.refusal("already_decided", format, a.Label(), a.State()))
		}
		if ballot.Revision != a.Revision() {
			const format = "%s has changed since you read it; read it again, then decide"
			return refuse(a.refusal("revision_changed", format, a.Label()))
		}
		if err := a.checkChoiceNotEarly(ballot.Choice, c.rules.Gate, c.Now()); err != nil {
			return refuse(err)
		}
		if !a.Escalated {
			return c.resolveWithoutReview(actor, a, ballot)
		}
		asked, err := review.FindCurrent(c.Tx, a.OutcomeReviewID)
		if err != nil {
			return err
		}
		onReview := ballot // The command may run twice, so it must leave ballot as it is.
		onReview.Revision = asked.Revision
		return s.reviews.Cast(c.Tx, actor, asked, onReview)
	})
}

func (c command) resolveWithoutReview(actor policy.Actor, a Action, ballot review.Ballot) error {
	if err := requirePerson(actor); err != nil {
		return err
	}
	if _, err := ballot.Option(a.Options(c.rules.Gate, c.Now())); err != nil {
		return err
	}
	if err := cmp.Or(validateCost(ballot.Amount), check.Text("note", ballot.Note, check.MaxNote)); err != nil {
		return err
	}
	return c.applyChoice(a, review.Vote{Choice: ballot.Choice, Note: ballot.Note, Amount: ballot.Amount})
}
