package gate

import (
	"cmp"
	"fmt"

	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

func (e Granted) Describe() string { return fmt.Sprintf("began attempt %d of %s", e.Attempt, e.Key) }

func (Extended) Describe() string { return "renewed the lease" }

func (e Reported) Describe() string { return fmt.Sprintf("reported %s as %s", e.Key, e.Outcome) }

func (e Lapsed) Describe() string {
	return fmt.Sprintf("stopped waiting for %s: %s", e.Key, lapseReason(e.Cause))
}

func (e BecameUnknown) Describe() string {
	return fmt.Sprintf("marked %s unknown: %s", e.Key, e.Reason)
}

func (e OperatorAsked) Describe() string { return "asked an operator what became of " + e.Key }

func (e Contradicted) Describe() string {
	return fmt.Sprintf("found a contradiction in %s: %s", e.Key, e.Detail)
}

func (e Priced) Describe() string {
	if e.Cost == 0 {
		return fmt.Sprintf("set the budget of %s to %s, by rule %s", e.Key, e.Budget, e.Rule)
	}
	return fmt.Sprintf("set the cost of %s to at least %s from budget %s, by rule %s", e.Key, e.Cost, e.Budget, e.Rule)
}

func (e Counted) Describe() string { return review.Counted(e).Describe() }

func (e MarkedUnknown) Describe() string {
	return store.WithNote("stopped waiting for the running attempt at "+e.Key, e.Note)
}

func (e Found) Describe() string {
	found := "not applied"
	switch {
	case e.Compensate:
		found = "applied, and asked for it to be undone"
	case e.Applied:
		found = "applied"
	}
	return store.WithNote(fmt.Sprintf("found that %s was %s", e.Key, found), e.Note)
}

func (e AttemptAllowed) Describe() string {
	return store.WithNote("allowed one more attempt at "+e.Key, e.Note)
}

func (e Settled) Describe() string {
	return fmt.Sprintf("settled %s as %s, by %s", e.Key, e.State, e.Source.Phrase())
}

func (e Overran) Describe() string {
	if e.Budget == "" {
		return fmt.Sprintf("recorded a cost of %s for %s, which has no budget", e.Cost, e.Key)
	}
	return fmt.Sprintf("recorded a cost of %s for %s, which held only %s", e.Cost, e.Key, e.Held)
}

func (e FellBack) Describe() string {
	return fmt.Sprintf("fell back to %s in place of %s", cmp.Or(e.Vendor, e.Key), cmp.Or(e.For.Key, e.For.Vendor))
}

func lapseReason(cause string) string {
	switch cause {
	case Restored:
		return "it was running when the restored backup was made"
	case ByOperator:
		return "an operator stopped waiting for its worker"
	case CallerLeft:
		return "its caller left before the answer was complete"
	case BrokeOff:
		return "the vendor's answer broke off or did not come"
	case OtherRate:
		return "it asked for something that is not sold at the listed prices"
	case ServerStopped:
		return "the server was stopped during the call"
	case NoUsage:
		return "the vendor did not say what it used"
	default:
		return "its lease ended with no result"
	}
}
