package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Retimed records that an action's times were set while the clock was ahead, and moved back with it.
type Retimed struct {
	// From is the time from which the clock stepped back to the event's own time.
	From time.Time `json:"from"`
}

func (Retimed) EventType() string { return "action.retimed" }
func (Retimed) Describe() string  { return "moved its times back, because the clock stepped back" }

func (e Retimed) apply(a *Action, event store.Event) { e.retime(a, event.Time) }

// retime moves back what was stamped after now, and reports whether anything was.
func (e Retimed) retime(a *Action, now time.Time) (changed bool) {
	step := e.From.Sub(now)
	// The vendor must not be trusted to remember a key for longer than it does.
	keyIsDoubtful := a.Attempts[0].GrantedAt.After(now) || !a.KeyUntil.After(e.From)
	if a.KeyUntil.After(now) && keyIsDoubtful {
		a.KeyUntil = a.KeyUntil.Add(-step)
		changed = true
	}
	for i := range a.Attempts {
		attempt := &a.Attempts[i]
		if attempt.GrantedAt.After(now) {
			attempt.GrantedAt = attempt.GrantedAt.Add(-step)
			changed = true
		}
		// An unknown attempt's lease matters too, since "not applied" is believed only after its end.
		leaseMatters := attempt.running() || attempt.unknown()
		if leaseMatters && attempt.LeaseUntil.After(now.Add(attempt.Lease.Std())) {
			attempt.LeaseUntil = attempt.LeaseUntil.Add(-step)
			changed = true
		}
	}
	return changed
}

// HandleClockSteps registers what a step back of the clock does at the gate. See store.ClockSteppedBack.
func HandleClockSteps(schema *store.Schema) {
	projectActionEvent[Retimed](schema)
	store.Project(schema, retimeRecoveriesAndCalls)
	store.Project(schema, retimeBreakers)
	store.React(schema, retimeActions)
}

// retimeActions looks at the actions that can still have an effect: the unsettled, and those
// that failed while the clock was ahead and may be tried again.
func retimeActions(tx *store.Tx, _ store.Event, step store.ClockSteppedBack) error {
	firstAhead, _, err := store.SeqRange(tx, tx.Stream(), tx.Now(), time.Time{})
	if err != nil {
		return err
	}
	const open = `SELECT record FROM actions WHERE project = ? AND unsettled = 1
		UNION ALL SELECT record FROM actions WHERE project = ? AND state = 'failed' AND seq >= ? AND unsettled = 0`
	actions, err := store.All(tx, store.Record[Action], open, tx.Stream(), tx.Stream(), firstAhead)
	if err != nil {
		return err
	}
	slices.SortFunc(actions, func(a, b Action) int { return cmp.Compare(a.Seq, b.Seq) })
	for _, a := range actions {
		if approvalID := a.Last().ReviewID; approvalID != "" {
			if err := review.LapseIfDoubtful(tx, approvalID, step); err != nil {
				return err
			}
		}
		if !Retimed(step).retime(&a, tx.Now()) {
			continue
		}
		if err := tx.Append(a.ActionID, Retimed(step)); err != nil {
			return err
		}
	}
	return nil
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
