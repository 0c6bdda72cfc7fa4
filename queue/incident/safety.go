package incident

import (
	"fmt"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
)

// Safety is whether an incident can still do harm through the gate.
type Safety string

// The safe states.
const (
	Contained   Safety = "contained"
	Uncontained Safety = "uncontained"
	Unseen      Safety = "unknown" // Sluice sees none of its work
)

// SafeState is a verdict on an incident's work, with the reasons for it, gravest first.
// The event Assessed holds one, so its JSON must not change.
type SafeState struct {
	State   Safety   `json:"state"`
	Summary string   `json:"summary"`
	Reasons []Reason `json:"reasons"`
}

// Reason is one fact behind a safe state.
type Reason struct {
	Text       string `json:"text"`
	Reassuring bool   `json:"reassuring,omitempty"`
}

func worry(format string, args ...any) Reason { return Reason{Text: fmt.Sprintf(format, args...)} }

func relief(format string, args ...any) Reason {
	return Reason{Text: fmt.Sprintf(format, args...), Reassuring: true}
}

// assess calls work contained only if none of it is running or unknown, and no more is starting.
func assess(i Incident, w Work, rules policy.Document) SafeState {
	if w.Agent != "" {
		return w.floodSafety()
	}
	stopped := w.Halt != nil && w.Stoppable != gate.Target{}
	if w.Actions == 0 && w.PendingReviews == 0 && !stopped {
		return unseen(i, w)
	}
	if i.Vendor != "" && !i.Unresolved() && w.Unknown == 0 && len(w.Breakers) == 0 {
		// What runs at the vendor now is ordinary work, and no part of this incident.
		reasons := []Reason{w.outcomeReason(rules.Currency), relief("The breaker for %s is closed.", i.Vendor)}
		return SafeState{State: Contained, Summary: "The outage is over.", Reasons: reasons}
	}
	flow := w.flow(i, rules.Incidents.QuietAfter.Std())
	s := SafeState{
		State:   Uncontained,
		Reasons: []Reason{w.outcomeReason(rules.Currency), w.runningReason(), flow, w.irreversibleReason()},
	}
	for _, breaker := range w.Breakers {
		if breaker.Vendor != i.Vendor {
			s.Reasons = append(s.Reasons, breakerOpen(breaker.Vendor))
		}
	}
	s.Reasons = worriesFirst(s.Reasons)
	switch {
	case w.Unknown > 0:
		s.Summary = fmt.Sprintf("%s may or may not have taken effect.", words.Count(w.Unknown, "call"))
	case w.Running > 0:
		s.Summary = "Some actions are still running."
	case !flow.Reassuring:
		s.Summary = "New actions can still start."
	case w.Halt == nil && i.Vendor != "" && len(w.Breakers) > 0:
		s.State = Contained
		s.Summary = "Nothing is running or unknown. Only the breaker's test calls can start."
	default:
		s.State = Contained
		s.Summary = "Nothing is running, unknown or about to start."
	}
	return s
}

func worriesFirst(reasons []Reason) []Reason {
	var worries, reliefs []Reason
	for _, reason := range reasons {
		if reason.Reassuring {
			reliefs = append(reliefs, reason)
		} else {
			worries = append(worries, reason)
		}
	}
	return append(worries, reliefs...)
}

func unseen(i Incident, w Work) SafeState {
	s := SafeState{
		State:   Unseen,
		Summary: "Sluice sees none of this work.",
		Reasons: []Reason{worry("No action or waiting review names this root trace.")},
	}
	if i.RootTraceID == "" {
		s.Reasons[0] = worry("The alerts name no trace, and no run that has been to the gate.")
	}
	if w.Halt != nil {
		s.Reasons = append(s.Reasons, halted(*w.Halt))
	}
	return s
}

func (w Work) outcomeReason(currency string) Reason {
	switch {
	case w.Unknown == 0:
		return relief("Every outcome is known.")
	case w.HeldUnknown == 0:
		return worry("%s unknown.", are(w.Unknown, "outcome"))
	default:
		return worry("%s unknown, with %s held.", are(w.Unknown, "outcome"), w.HeldUnknown.Format(currency))
	}
}

func (w Work) runningReason() Reason {
	if w.Running == 0 {
		return relief("No action is running.")
	}
	return worry("%s running.", are(w.Running, "action"))
}

// flow says whether further actions have stopped coming, and what stopped them.
func (w Work) flow(i Incident, quietAfter time.Duration) Reason {
	switch {
	case w.Halt != nil:
		return halted(*w.Halt)
	case i.Vendor != "" && len(w.Breakers) > 0:
		return breakerOpen(i.Vendor)
	case w.Actions == 0:
		return relief("No action has started.")
	case !w.Busy:
		return relief("No action has started in the last %s.", duration.Rough(quietAfter))
	case len(w.Halts) > 0:
		return worry("Only %s is halted, and an action started within the last %s.",
			w.Halts[0].Target, duration.Rough(quietAfter))
	default:
		return worry("Nothing is halted, and an action started within the last %s.", duration.Rough(quietAfter))
	}
}

func (w Work) irreversibleReason() Reason {
	switch {
	case w.Irreversible > 0 && w.Unknown+w.Running == 0:
		return worry("%s ran.", words.Count(w.Irreversible, "irreversible action"))
	case w.Irreversible > 0:
		return worry("%s ran, or may have.", words.Count(w.Irreversible, "irreversible action"))
	case w.Partial:
		return worry("There is more work than was counted, so the real figures may be higher.")
	default:
		return relief("Nothing irreversible has run.")
	}
}

func halted(h gate.Halt) Reason {
	return relief("New actions for %s are halted, by %s.", h.Target, h.By)
}

func breakerOpen(vendor string) Reason {
	return relief("The breaker for %s is open. It lets only a few real calls through, as tests.", vendor)
}

// are gives a count with its noun and verb: "1 action is", "2 actions are".
func are(n int, noun string) string {
	if n == 1 {
		return words.Count(n, noun) + " is"
	}
	return words.Count(n, noun) + " are"
}
