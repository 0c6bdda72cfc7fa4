package gate

import (
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// recordGrant writes the grant of a call that has passed every precondition, and all that goes with it.
func (c *call) recordGrant() error {
	steps := []func() error{
		c.appendGranted,
		c.recordPrivacy,
		c.recordPrice,
		c.recordEstimate,
		c.countTowardLimits,
		c.useApproval,
		c.holdCost,
		c.recordFallback,
		c.reviseIfEscalated,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) appendGranted() error {
	granted := Granted{Terms: c.terms, Grant: c.grant, Attempt: 1}
	if c.earlier != nil {
		granted.Attempt += len(c.earlier.Attempts)
	}
	if c.earlier == nil && !exactjson.IsAbsent(c.request.Action.Args) {
		body, err := c.PutBody(granted.ActionID, c.request.Action.Args)
		if err != nil {
			return err
		}
		granted.Args = body
	}
	return c.Append(granted.ActionID, granted)
}

func (c *call) recordPrice() error {
	if c.price.Rule == "" {
		return nil
	}
	c.price.Ref = c.terms.Ref
	return c.AppendAs(store.SystemActor, c.terms.ActionID, c.price)
}

func (c *call) countTowardLimits() error {
	for _, limit := range c.limits {
		count, err := review.NewLimitCount(c.Tx, limit, c.terms.Cost)
		if err != nil {
			return err
		}
		if err := c.AppendAs(store.SystemActor, c.terms.ActionID, Counted{count}); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) useApproval() error {
	if c.approval == nil || c.approval.UsedBy != "" {
		return nil
	}
	return review.Use(c.Tx, c.approval.ID, c.terms.ActionID)
}

func (c *call) holdCost() error {
	if c.budget == nil || c.terms.Cost == 0 {
		return nil
	}
	return c.budget.Hold(c.Tx, budget.Held{Payer: c.terms.payer(), Month: c.grant.Month, Amount: c.terms.Cost})
}

func (c *call) recordFallback() error {
	if c.earlier != nil || c.terms.Fallback == (Fallback{}) {
		return nil
	}
	return c.Append(c.terms.ActionID, FellBack{Ref: c.terms.Ref, For: c.terms.Fallback, Inputs: c.grant.Inputs})
}

// reviseIfEscalated tells an operator who is looking at the action's outcome review that a new attempt has begun.
func (c *call) reviseIfEscalated() error {
	if c.earlier == nil || !c.earlier.Escalated {
		return nil
	}
	a, err := Find(c, c.Stream(), c.terms.ActionID)
	if err != nil {
		return err
	}
	return c.reviseOutcomeReview(a)
}
