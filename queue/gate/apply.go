package gate

import (
	"time"

	"github.com/sluice-console/sluice/store"
)

// change is an event that alters an action. Its apply is pure.
type change interface {
	store.Payload
	apply(a *Action, e store.Event)
}

func (c Granted) apply(a *Action, e store.Event) {
	if c.Attempt == 1 {
		*a = Action{Terms: c.Terms, Project: e.Stream, Seq: e.Seq, Allowed: c.MaxAttempts}
	}
	a.Attempts = append(a.Attempts, Attempt{Grant: c.Grant, By: e.Actor, GrantedAt: e.Time, State: Running})
}

func (c Priced) apply(a *Action, _ store.Event) {
	a.PricedBy = c.Rule
	a.LeastCost = c.Cost
}

func (c MarkedUnknown) apply(a *Action, e store.Event) {
	Lapsed{AttemptID: c.AttemptID, Cause: ByOperator}.apply(a, e)
	a.Attempts[a.indexOf(c.AttemptID)].LeaseUntil = e.Time // The settle time runs from here.
}

func (c Extended) apply(a *Action, _ store.Event) {
	a.Attempts[a.indexOf(c.AttemptID)].LeaseUntil = c.LeaseUntil
}

func (c Reported) apply(a *Action, e store.Event) {
	t := &a.Attempts[a.indexOf(c.AttemptID)]
	t.State, t.Word, t.Reported, t.EndedAt = c.Outcome, c.Word, true, e.Time
	a.Spent += c.Charged
}

func (c Lapsed) apply(a *Action, e store.Event) {
	t := &a.Attempts[a.indexOf(c.AttemptID)]
	t.State, t.Lapse, t.EndedAt = Unknown, c.Cause, e.Time
}

func (c Found) apply(a *Action, e store.Event) {
	found, doubted := NotApplied, a.any(Attempt.unknown)
	if c.Applied {
		found = Applied
	}
	for i, t := range a.Attempts {
		if t.unknown() || (!doubted && i == len(a.Attempts)-1) { // with no doubt, it overturns a failure
			a.Attempts[i].Found = found
		}
	}
	a.Findings = append(a.Findings, Finding{Word: c.Word, Applied: c.Applied, Source: c.Source, Note: c.Note, Compensate: c.Compensate, By: e.Actor, At: e.Time})
	a.Spent += c.Charged
	if !c.Applied && c.Source != FromLookup {
		a.allowOneMore()
	}
}

func (BecameUnknown) apply(a *Action, e store.Event) { a.UnknownSince = e.Time }

func (c OperatorAsked) apply(a *Action, _ store.Event) {
	a.OutcomeReviewID, a.Escalated = c.ReviewID, true
}

func (AttemptAllowed) apply(a *Action, _ store.Event) {
	a.allowOneMore()
	a.Escalated = false
}

func (Settled) apply(a *Action, _ store.Event) { a.UnknownSince, a.Escalated = time.Time{}, false }

func (Contradicted) apply(a *Action, _ store.Event) { a.Contradicted = true }

func (a *Action) allowOneMore() { a.Allowed = max(a.Allowed, len(a.Attempts)+1) }
