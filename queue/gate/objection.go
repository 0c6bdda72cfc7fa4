package gate

import (
	"slices"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
)

const objectionFormat = "people were asked about this same action, and that review is %s"

// checkObjection refuses an action that people were asked about, unless one of them approved it.
// A rule does not overrule a person, so an automatic approval makes no difference.
func (c *call) checkObjection() error {
	if c.hasPersonsApproval() {
		return nil
	}
	for _, asker := range c.askers() {
		objection, found, err := asker.Objection(c, c.Stream(), c.terms.Digest, c.Now())
		if err != nil {
			return err
		}
		if found {
			return refuseObjection(c.actor, objectionFormat, objection)
		}
	}
	return nil
}

// checkLaterRefusal refuses an approved action that a person has since turned down in another review.
func (c *call) checkLaterRefusal() error {
	if !c.hasPersonsApproval() {
		return nil
	}
	for _, asker := range slices.Compact(append(c.askers(), c.approval.Asker())) {
		refusal, found, err := asker.RefusalAfter(c, *c.approval)
		if err != nil {
			return err
		}
		if found {
			return refuseObjection(c.actor, "this action was approved, but a later review of it is %s", refusal)
		}
	}
	return nil
}

func (c *call) hasPersonsApproval() bool {
	return c.approval != nil && c.approval.Decision != nil && !c.approval.Decision.Automatic
}

func refuseObjection(caller policy.Actor, format string, objection review.Review) *problem.Error {
	if !caller.Sees(objection.SeenBy()) {
		return refuseHiddenReview()
	}
	state := string(objection.State)
	switch {
	case objection.SupersededBy != "":
		state = "superseded by a new version"
	case objection.SentBack():
		state = "sent back for changes"
	case objection.State == review.Approved:
		state += " only with other arguments"
	case objection.State == review.Pending && objection.Edited():
		state += " with arguments that a person has changed"
	}
	return conflict("approval_required", format, state).With("review_id", objection.ID)
}
