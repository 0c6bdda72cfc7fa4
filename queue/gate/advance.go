package gate

import (
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// current records a lease that has ended, so that the command's own clock settles any race with the sweeper.
func (t turn) current(a Action) (Action, error) {
	if last := a.Last(); last.running() && !t.Now().Before(last.LeaseUntil) {
		return t.lapse(a, LeaseEnded)
	}
	return a, nil
}

func (t turn) lapse(a Action, cause string) (Action, error) {
	lapsed, err := t.observe(a, Lapsed{Ref: a.Ref, AttemptID: a.Last().AttemptID, Cause: cause})
	if err != nil {
		return a, err
	}
	return t.follow(a, lapsed, effect{})
}

// advance records somebody's word on an outcome, and all that follows from it.
func (t turn) advance(before Action, word store.Payload, e effect) (Action, error) {
	if _, err := before.Spent.Add(e.charge); err != nil {
		return before, problem.Field("cost", "is too large: an action's spend %v", err)
	}
	if err := t.Append(before.ActionID, word); err != nil {
		return before, err
	}
	a, err := Find(t, t.Stream(), before.ActionID)
	if err != nil {
		return before, err
	}
	return t.follow(before, a, e)
}

// observe records what Sluice itself finds to be so, and reads the action again.
func (t turn) observe(a Action, event store.Payload) (Action, error) {
	if err := t.AppendAs(store.SystemActor, a.ActionID, event); err != nil {
		return a, err
	}
	return Find(t, t.Stream(), a.ActionID)
}

func (t turn) follow(before, a Action, e effect) (_ Action, err error) {
	if err := t.settleMoney(before, a, e); err != nil {
		return a, err
	}
	if e.charge > 0 && e.cost > a.Cost { // with no budget nothing was held, so any cost is too much
		if err := t.AppendAs(store.SystemActor, a.ActionID, Overran{Ref: a.Ref, Held: a.Cost, Cost: e.cost}); err != nil {
			return a, err
		}
	}
	if e.contradiction != "" {
		if a, err = t.observe(a, Contradicted{Ref: a.Ref, SecondSuccess: e.secondSuccess, Detail: e.contradiction}); err != nil {
			return a, err
		}
	}
	if callEnded(before, a) {
		if err := t.judgeVendor(a); err != nil {
			return a, err
		}
	}
	return t.followDoubt(before, a, e.source)
}

func (t turn) settleMoney(before, a Action, e effect) error {
	release := budget.Settled{Payer: a.payer(), Month: a.Last().Month, Released: before.Held() - a.Held()}
	charge := budget.Settled{Payer: a.payer(), Month: e.month, Spent: e.charge}
	if a.Budget == "" || (release.Released == 0 && charge.Spent == 0) {
		return nil
	}
	if release.Month == charge.Month {
		charge.Released, release.Released = release.Released, 0
	}
	b, err := budget.Find(t, t.Stream(), a.Budget)
	for _, settled := range []budget.Settled{release, charge} {
		if err == nil {
			err = b.Settle(t.Tx, settled)
		}
	}
	return err
}

// followDoubt announces a doubt that begins or ends, and keeps its review in step.
func (t turn) followDoubt(before, a Action, source Source) (_ Action, err error) {
	switch {
	case before.InDoubt() && !a.InDoubt():
		return t.endDoubt(a, source)
	case !a.InDoubt():
		return a, nil
	case a.Escalated:
		return a, t.revise(a)
	case !before.InDoubt():
		unknown := BecameUnknown{Ref: a.Ref, Held: a.Held(), Reason: a.Last().Why()}
		if a.recoversItself(t.Now()) {
			unknown.RecoverBy = after(t.Now(), t.rules.Gate.RecoverWithin.Std())
		}
		if a, err = t.observe(a, unknown); err != nil {
			return a, err
		}
	}
	if a.Last().running() || a.recoversItself(t.Now()) {
		return a, nil
	}
	return t.askOperator(a)
}

func (t turn) endDoubt(a Action, source Source) (Action, error) {
	if a.Escalated {
		if err := t.closeQuestion(a, source); err != nil {
			return a, err
		}
	}
	return t.observe(a, Settled{Ref: a.Ref, State: a.State(), Source: source, Automatic: !source.isPerson()})
}

// closeQuestion ends the review of an outcome that is now known. A person's finding is their decision of it.
func (t turn) closeQuestion(a Action, source Source) error {
	choice := NotApplied
	if a.State() == Succeeded {
		choice = Applied
	}
	if !source.isPerson() {
		return review.Settle(t.Tx, a.OutcomeReviewID, choice, "settled by "+source.Phrase())
	}
	asked, err := review.Find(t, t.Stream(), a.OutcomeReviewID)
	if err != nil || asked.State != review.Pending {
		return err
	}
	finding := a.Findings[len(a.Findings)-1]
	if !finding.Applied {
		choice = NotApplied
	}
	return t.Append(asked.ID, review.Decided{Voted: review.Voted{Choice: choice, Note: finding.Note, Amount: finding.Cost, Revision: asked.Revision, Quorum: 1}})
}

func (s Source) isPerson() bool { return s == FromOperator || s == FromStatement }

// Why says how an attempt came to be unknown.
func (t Attempt) Why() string {
	if t.Lapse != "" {
		return lapseReason(t.Lapse)
	}
	return "its worker could not tell whether it was applied"
}
