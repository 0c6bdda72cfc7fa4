package gate

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/store"
)

// Retimed records that an action's times were set while the clock was ahead, and moved back with it.
type Retimed struct {
	// The clock stepped back from From to To.
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

func (Retimed) EventType() string { return "action.retimed" }
func (Retimed) Describe() string  { return "moved its times back, because the clock stepped back" }

func (e Retimed) apply(a *Action, _ store.Event) { e.retime(a) }

// retime moves back what was stamped after To, and reports whether anything was.
func (e Retimed) retime(a *Action) (changed bool) {
	step := e.From.Sub(e.To)
	// The vendor must not be trusted to remember a key for longer than it does.
	keyIsDoubtful := a.Attempts[0].GrantedAt.After(e.To) || !a.KeyUntil.After(e.From)
	if a.KeyUntil.After(e.To) && keyIsDoubtful {
		a.KeyUntil = a.KeyUntil.Add(-step)
		changed = true
	}
	for i := range a.Attempts {
		attempt := &a.Attempts[i]
		if attempt.GrantedAt.After(e.To) {
			attempt.GrantedAt = attempt.GrantedAt.Add(-step)
			changed = true
		}
		// An unknown attempt's lease matters too, since "not applied" is believed only after its end.
		leaseMatters := attempt.running() || attempt.unknown()
		if leaseMatters && attempt.LeaseUntil.After(e.To.Add(attempt.Lease.Std())) {
			attempt.LeaseUntil = attempt.LeaseUntil.Add(-step)
			changed = true
		}
	}
	return changed
}

// changes reports whether the event would move any of an action's times.
func (e Retimed) changes(a Action) bool {
	a.Attempts = slices.Clone(a.Attempts)
	return e.retime(&a)
}

// HandleClockSteps registers what a step back of the clock does at the gate. See store.ClockSteppedBack.
func HandleClockSteps(schema *store.Schema) {
	projectActionEvent[Retimed](schema)
	store.Project(schema, retimeRecoveriesAndCalls)
	store.Project(schema, retimeBreakers)
	registerRetimings(schema)
	store.React(schema, retimeActions)
}

func retimeRecoveriesAndCalls(w store.Writer, e store.Event, step store.ClockSteppedBack) error {
	size := step.From.Sub(e.Time).Microseconds()
	err := w.Exec(`UPDATE recoveries SET since = since - ?, review_at = review_at - ?, give_up_at = give_up_at - ?
		WHERE project = ? AND since > ?`, size, size, size, e.Stream, e.Time)
	if err != nil {
		return err
	}
	return w.Exec("UPDATE vendor_calls SET at = at - ? WHERE project = ? AND at > ?", size, e.Stream, e.Time)
}

// retimeBreakers keeps an open breaker from waiting out the step before it lets a probe through.
func retimeBreakers(w store.Writer, e store.Event, step store.ClockSteppedBack) error {
	const open = "SELECT vendor FROM breakers WHERE project = ? AND is_open = 1"
	vendors, err := store.All(w, store.Column[string], open, e.Stream)
	if err != nil {
		return err
	}
	size := step.From.Sub(e.Time)
	for _, vendor := range vendors {
		err := updateBreaker(w, e.Stream, vendor, func(b *Breaker) {
			if b.OpenedAt.After(e.Time) {
				b.OpenedAt = b.OpenedAt.Add(-size)
			}
			if b.ProbeAt.After(e.Time) {
				b.ProbeAt = b.ProbeAt.Add(-size)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
