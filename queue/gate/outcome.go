package gate

import (
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/store"
)

// recordOutcome appends an event that tells of an attempt's outcome, and everything that follows from it.
// It returns the action as it then is.
func (c command) recordOutcome(before Action, event store.Payload, assessed assessment) (Action, error) {
	if _, err := before.Spent.Add(assessed.charge); err != nil {
		return Action{}, problem.Field("cost", "is too large: an action's spend %v", err)
	}
	if err := c.Append(before.ActionID, event); err != nil {
		return Action{}, err
	}
	a, err := Find(c, c.Stream(), before.ActionID)
	if err != nil {
		return Action{}, err
	}
	return c.followUp(before, a, assessed)
}

// followUp records what follows when an action has changed from before to a: the money that moves, an overrun,
// a contradiction, the change to the vendor's breaker, and the start or end of a doubt.
func (c command) followUp(before, a Action, assessed assessment) (Action, error) {
	if err := c.settleBudget(before, a, assessed); err != nil {
		return Action{}, err
	}
	if assessed.overruns(a) {
		overran := Overran{Ref: a.Ref, Held: a.Cost, Cost: assessed.cost}
		if err := c.AppendAs(store.SystemActor, a.ActionID, overran); err != nil {
			return Action{}, err
		}
	}
	a, err := c.recordContradiction(a, assessed)
	if err != nil {
		return Action{}, err
	}
	if vendorCallEnded(before, a) {
		if err := c.moveBreaker(a); err != nil {
			return Action{}, err
		}
	}
	return c.trackDoubt(before, a, assessed.source)
}

// settleBudget releases the hold that the action no longer needs, and charges what it has newly spent.
// The two are separate entries only if they belong to different months.
func (c command) settleBudget(before, a Action, assessed assessment) error {
	release := budget.Settled{Payer: a.payer(), Month: a.Last().Month, Released: before.Held() - a.Held()}
	charge := budget.Settled{Payer: a.payer(), Month: assessed.month, Spent: assessed.charge}
	if a.Budget == "" || (release.Released == 0 && charge.Spent == 0) {
		return nil
	}
	if release.Month == charge.Month {
		charge.Released = release.Released
		release.Released = 0
	}
	b, err := budget.Find(c, c.Stream(), a.Budget)
	if err != nil {
		return err
	}
	if err := b.Settle(c.Tx, release); err != nil {
		return err
	}
	settle := b.Settle
	if assessed.estimated {
		settle = b.SettleAtEstimate
	}
	return b.WatchLevel(c.Tx, c.rules.Budgets.WarnAt, func() error { return settle(c.Tx, charge) })
}

func (c command) recordContradiction(a Action, assessed assessment) (Action, error) {
	if assessed.contradiction == "" {
		return a, nil
	}
	event := Contradicted{Ref: a.Ref, SecondSuccess: assessed.secondSuccess, Detail: assessed.contradiction}
	return c.appendAsSystem(a, event)
}

// trackDoubt records a doubt that begins or ends, and keeps the action's outcome review in step.
func (c command) trackDoubt(before, a Action, source Source) (Action, error) {
	switch {
	case before.InDoubt() && !a.InDoubt():
		return c.endDoubt(a, source)
	case !a.InDoubt():
		return a, nil
	case a.Escalated:
		return a, c.reviseOutcomeReview(a)
	case !before.InDoubt():
		return c.beginDoubt(a)
	default:
		return c.escalateIfStuck(a)
	}
}

func (c command) beginDoubt(a Action) (Action, error) {
	unknown := BecameUnknown{Ref: a.Ref, Held: a.Held(), Reason: a.WhyUnknown(a.Last())}
	if a.agentCanRecover(c.Now()) {
		unknown.RecoverBy = c.recoveryDeadline()
	}
	a, err := c.appendAsSystem(a, unknown)
	if err != nil {
		return Action{}, err
	}
	return c.escalateIfStuck(a)
}

// escalateIfStuck asks an operator about an action in doubt, unless its agent may still settle it.
func (c command) escalateIfStuck(a Action) (Action, error) {
	if a.Last().running() || a.agentCanRecover(c.Now()) {
		return a, nil
	}
	return c.escalate(a)
}

func (c command) endDoubt(a Action, source Source) (Action, error) {
	if a.Escalated {
		if err := c.closeOutcomeReview(a, source); err != nil {
			return Action{}, err
		}
	}
	return c.appendAsSystem(a, Settled{Ref: a.Ref, State: a.State(), Source: source, Automatic: !source.isPerson()})
}
