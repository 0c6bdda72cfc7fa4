package views

import (
	"time"

	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

// Action is one action, with all that an operator needs to judge it.
type Action struct {
	gate.Detail
	Evidence      map[string][]review.Evidence // by the Body of an attempt or a finding
	Files         Files
	Grounds       gate.Grounds
	Compensations []gate.Action
	OneOfMany     bool // its vendor has other outcomes in doubt
	Halts         []gate.Halt
	History       queue.History
}

// ActionBadge is an action's state in a word.
func ActionBadge(a gate.Action) Badge {
	switch state := a.State(); {
	case a.InDoubt() && state == gate.Running:
		return Badge{"Retrying", Amber}
	case a.InDoubt():
		return Badge{"Unknown", Amber}
	case a.IsEstimated():
		return Badge{"Cost estimated", Neutral}
	default:
		return actionStateBadge(state)
	}
}

func actionStateBadge(state gate.State) Badge {
	tones := map[gate.State]Tone{gate.Succeeded: Green, gate.Failed: Red, gate.Unknown: Amber}
	return Badge{words.Capitalized(state), tones[state]}
}

// actionStanding says where an action stands, and who acts next.
func actionStanding(a gate.Action) string {
	switch state := a.State(); {
	case a.IsMetered():
		return meteredStanding(a)
	case a.InDoubt() && state == gate.Succeeded:
		return "It succeeded once, and a second attempt may have applied it again."
	case a.InDoubt() && state == gate.Running:
		return "An earlier attempt is unknown, and its agent is retrying with the same key."
	case a.Escalated && a.Relayed:
		return "It may or may not have been applied. Sluice refuses the same call until an operator settles it."
	case a.Escalated:
		return "It may or may not have been applied. Its agent waits for an operator."
	case a.InDoubt():
		return "It may or may not have been applied. Its agent can still " +
			pick(a.Recovery == gate.Lookup, "look it up.", "retry with the same key.")
	case state == gate.Running && a.Relayed:
		return "Sluice has sent the call, and waits for the vendor’s answer."
	case state == gate.Running:
		return "It has passed the gate, and its worker has not reported yet."
	case state == gate.Succeeded && a.Relayed:
		return "It was applied."
	case state == gate.Succeeded:
		return "It was applied. It will not run again under this key."
	case a.AttemptsLeft():
		return "It was not applied. Its agent may try again."
	default:
		return "It was not applied, and has used all its attempts."
	}
}

// meteredStanding is actionStanding for a model call, which nobody retries or has to settle.
func meteredStanding(a gate.Action) string {
	switch {
	case a.IsEstimated():
		return "Its cost is an estimate, because " + a.Last().Why() + ". Nobody needs to do anything."
	case a.State() == gate.Running:
		return "The gateway is making this model call. The most that it can cost is held until it ends."
	case a.State() == gate.Succeeded:
		return "The model answered, and the call was charged for what it used."
	default:
		return "The vendor refused this model call, or could not be reached. Nothing was charged."
	}
}

func (a Action) title() string {
	if a.IsMetered() {
		return "A call to a model at " + a.Vendor // Its key is random, and tells a person nothing.
	}
	return pick(a.InDoubt(), a.Question(), a.Label())
}

func (a Action) path(verb string) string { return gate.Path(a.ActionID) + verb }

// howToLookUp says what to search for in the vendor's records.
// The gateway sends its key only to a vendor that takes idempotency keys.
func (a Action) howToLookUp() string {
	if a.Relayed && a.Recovery != gate.Idempotent {
		return "Find the call in the vendor’s own records, by its arguments and its time. The vendor never got its key."
	}
	return "Find the key in the vendor’s own records. Then choose what you found."
}

// withheld says why a choice that an operator might look for is not offered, or "".
func (a Action) withheld(choice string, now time.Time) string {
	switch {
	case choice == gate.NotApplied && a.Last().State == gate.Running:
		return "“It was not applied” is not offered while an attempt is running."
	case choice == gate.NotApplied && now.Before(a.Settles):
		return "“It was not applied” is not offered yet, because the call may still reach the vendor."
	case choice == gate.Retry && a.Recovery != gate.Idempotent:
		return "A retry is not offered, because the vendor could apply the call twice."
	case choice == gate.Retry && a.State() == gate.Unknown && !a.SafeToRetry(now, a.Last().Lease):
		return "A retry is no longer offered, because the vendor may no longer know the key."
	default:
		return ""
	}
}
