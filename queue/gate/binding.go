package gate

import (
	"cmp"
	"slices"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
)

// asker is who makes the call. A retry belongs to the run of its key's first grant, if that named one.
func (c *call) asker() review.Asker {
	asker := review.Asker{Key: c.terms.Key, By: c.actor.String(), Origin: c.terms.Origin}
	asker.RunID = cmp.Or(asker.RunID, c.request.RunID)
	return asker
}

// askers lists every piece of work that the call is part of: its key's first, then its own and its approval's
// where those differ. So an agent cannot get away from what people said by changing its run between two steps.
func (c *call) askers() []review.Asker {
	first := c.asker()
	own := review.Asker{Key: first.Key, By: first.By, Origin: c.request.Origin}
	own.RunID = cmp.Or(own.RunID, first.RunID)
	askers := slices.Compact([]review.Asker{first, own})
	if c.approval != nil && c.approval.RunID != "" && c.approval.RunID != first.RunID {
		askers = append(askers, c.approval.Asker())
	}
	return askers
}

// readNamedApproval binds the call to the approval that it names, if it names one.
func (c *call) readNamedApproval() error {
	if c.request.ReviewID == "" {
		return nil
	}
	approval, err := review.FindVisible(c.Tx, c.actor, c.request.ReviewID)
	if err != nil {
		return err
	}
	c.bind(approval)
	return nil
}

// findApproval binds a call that names no approval to the first usable approval of this very action.
// If none is usable, it binds the first all the same, and a later check says what is wrong with that one.
// So a call gains nothing by leaving out review_id.
//
// The gateway names the approval of a review that it opened, and must not be given one that the agent worded.
func (c *call) findApproval() error {
	if c.approval != nil || c.request.relayed {
		return nil
	}
	binding, err := c.bindingApprovals()
	if err != nil {
		return err
	}
	counted, err := c.countedApproval()
	if err != nil {
		return err
	}
	candidates, err := review.BringUpToDate(c.Tx, slices.Concat(binding, counted))
	if err != nil {
		return err
	}
	for _, candidate := range candidates {
		usable, err := c.couldUse(candidate)
		if err != nil {
			return err
		}
		if usable {
			c.bind(candidate)
			return nil
		}
	}
	if len(binding) == 0 {
		return nil
	}
	if !c.actor.Sees(candidates[0].SeenBy()) {
		return refuseHiddenReview()
	}
	c.bind(candidates[0])
	return nil
}

func (c *call) bind(approval review.Review) {
	c.approval = &approval
	c.grant.ReviewID = approval.ID
}

// bindingApprovals lists the approval of the key's last attempt, and then people's approvals of the action.
func (c *call) bindingApprovals() ([]review.Review, error) {
	approvals, err := c.asker().Approvals(c, c.Stream(), c.terms.Digest, c.Now())
	if err != nil {
		return nil, err
	}
	if c.earlier == nil || c.earlier.Last().ReviewID == "" {
		return approvals, nil
	}
	last, err := review.Find(c, c.Stream(), c.earlier.Last().ReviewID)
	if err != nil {
		return nil, err
	}
	return append([]review.Review{last}, approvals...), nil
}

// countedApproval finds this key's automatic approval, if a limit has counted it. A call that takes it is not
// counted a second time.
func (c *call) countedApproval() ([]review.Review, error) {
	if !slices.ContainsFunc(c.rules.Rules, func(rule policy.Rule) bool { return rule.UpTo != nil }) {
		return nil, nil
	}
	approval, _, err := review.FindByKey(c, c.Stream(), review.Approval, c.terms.Key)
	if err != nil {
		return nil, err
	}
	if len(approval.CountedBy) == 0 {
		return nil, nil
	}
	return []review.Review{approval}, nil
}

// couldUse tries an approval on a copy of the call, with the checks that depend on it. None of them writes.
func (c *call) couldUse(approval review.Review) (bool, error) {
	if !c.actor.Sees(approval.SeenBy()) {
		return false, nil
	}
	trial := *c
	trial.bind(approval)
	checks := []func() error{
		trial.runRules,
		trial.takeTerms,
		trial.checkInputs,
		trial.checkApproval,
		trial.checkLaterRefusal,
		trial.checkRisk,
	}
	for _, check := range checks {
		err := check()
		if isRefusal(err) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
	}
	return true, nil
}
