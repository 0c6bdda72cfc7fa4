package gate

import (
	"time"

	"github.com/sluice-console/sluice/store"
)

// actionEvent is an event that changes an action. Its apply method is pure, because a replay calls it too.
type actionEvent interface {
	store.Payload
	apply(a *Action, e store.Event)
}

func (e Granted) apply(a *Action, event store.Event) {
	if e.Attempt == 1 {
		*a = Action{Terms: e.Terms, Project: event.Stream, Seq: event.Seq, Allowed: e.MaxAttempts}
	}
	a.Attempts = append(a.Attempts, Attempt{Grant: e.Grant, By: event.Actor, GrantedAt: event.Time, State: Running})
}

func (e Priced) apply(a *Action, _ store.Event) {
	a.PricedBy = e.Rule
	a.LeastCost = e.Cost
}

func (e MarkedUnknown) apply(a *Action, event store.Event) {
	Lapsed{AttemptID: e.AttemptID, Cause: ByOperator}.apply(a, event)
	a.Attempts[a.attemptIndex(e.AttemptID)].LeaseUntil = event.Time // The settle time runs from here.
}

func (e Extended) apply(a *Action, _ store.Event) {
	a.Attempts[a.attemptIndex(e.AttemptID)].LeaseUntil = e.LeaseUntil
}

func (e Reported) apply(a *Action, event store.Event) {
	attempt := &a.Attempts[a.attemptIndex(e.AttemptID)]
	attempt.State = e.Outcome
	attempt.Word = e.Word
	attempt.Reported = true
	attempt.EndedAt = event.Time
	a.Spent += e.Charged
}

func (e Lapsed) apply(a *Action, event store.Event) {
	attempt := &a.Attempts[a.attemptIndex(e.AttemptID)]
	attempt.State = Unknown
	attempt.Lapse = e.Cause
	attempt.EndedAt = event.Time
}

// A finding settles every unknown attempt. If there is none, it overturns the failure of the last attempt.
func (e Found) apply(a *Action, event store.Event) {
	found := NotApplied
	if e.Applied {
		found = Applied
	}
	if !a.anyAttempt(Attempt.unknown) {
		a.Attempts[len(a.Attempts)-1].Found = found
	}
	for i, attempt := range a.Attempts {
		if attempt.unknown() {
			a.Attempts[i].Found = found
		}
	}
	a.Findings = append(a.Findings, Finding{
		Word:       e.Word,
		Applied:    e.Applied,
		Source:     e.Source,
		Note:       e.Note,
		Compensate: e.Compensate,
		By:         event.Actor,
		At:         event.Time,
	})
	a.Spent += e.Charged
	if !e.Applied && e.Source != FromLookup {
		a.allowOneMoreAttempt()
	}
}

func (BecameUnknown) apply(a *Action, event store.Event) { a.UnknownSince = event.Time }

func (e OperatorAsked) apply(a *Action, _ store.Event) {
	a.OutcomeReviewID = e.ReviewID
	a.Escalated = true
}

func (AttemptAllowed) apply(a *Action, _ store.Event) {
	a.allowOneMoreAttempt()
	a.Escalated = false
}

func (Settled) apply(a *Action, _ store.Event) {
	a.UnknownSince = time.Time{}
	a.Escalated = false
}

func (Contradicted) apply(a *Action, _ store.Event) { a.Contradicted = true }

func (a *Action) allowOneMoreAttempt() { a.Allowed = max(a.Allowed, len(a.Attempts)+1) }
