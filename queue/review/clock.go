package review

import (
	"time"

	"github.com/sluice-console/sluice/store"
)

// Retimed records that a pending review's times were set while the clock was ahead, and moved back with it.
type Retimed struct {
	From time.Time `json:"from"` // The clock stepped back from this time to the event's.
}

func (Retimed) EventType() string { return "review.retimed" }
func (Retimed) Describe() string  { return "moved its times back, because the clock stepped back" }

func (c Retimed) apply(r *Review, e store.Event) {
	step := c.From.Sub(e.Time)
	if r.OpenedAt.After(e.Time) {
		r.OpenedAt = r.OpenedAt.Add(-step)
		if !r.Deadline.IsZero() {
			r.Deadline = r.Deadline.Add(-step)
		}
	}
	r.Claim = Claim{}
}

// HandleClockSteps registers what a step back of the clock does to reviews. See store.ClockSteppedBack.
func HandleClockSteps(schema *store.Schema) {
	projectChange[Retimed](schema)
	store.Project(schema, func(w store.Writer, e store.Event, step store.ClockSteppedBack) error {
		size := step.From.Sub(e.Time).Microseconds()
		return w.Exec(`UPDATE departures SET at = at - ?, opened_at = opened_at - ? WHERE project = ? AND at > ?`,
			size, size, e.Stream, e.Time)
	})
	store.React(schema, lapseUnusedIfDoubtful)
	store.React(schema, retimePending)
}

// hasDoubtfulAge reports whether an approval looks valid although nobody can tell its age, after the clock stepped
// back between two times: it was given after the time stepped to, or had already lapsed at the time stepped from.
func (r Review) hasDoubtfulAge(now, from, to time.Time) bool {
	looksValid := r.Kind == Approval && r.State == Approved && r.ValidUntil.After(now)
	return looksValid && (r.ClosedAt.After(to) || !r.ValidUntil.After(from))
}

// LapseIfDoubtful ends an approval whose age a step of the clock has put in doubt. The gate calls it for used
// approvals, which may still allow further attempts, and may do so some time after the step.
func LapseIfDoubtful(tx *store.Tx, id string, from, to time.Time) error {
	r, err := Find(tx, tx.Stream(), id)
	if err != nil {
		return err
	}
	if !r.hasDoubtfulAge(tx.Now(), from, to) {
		return nil
	}
	return tx.AppendAs(store.SystemActor, id, Lapsed{Reason: "the clock stepped back, so its lifetime may be over"})
}

func lapseUnusedIfDoubtful(tx *store.Tx, _ store.Event, step store.ClockSteppedBack) error {
	usable, err := usableApprovals(tx)
	if err != nil {
		return err
	}
	for _, id := range usable {
		if err := LapseIfDoubtful(tx, id, step.From, tx.Now()); err != nil {
			return err
		}
	}
	return nil
}

// retimePending lets a review that was opened at a time still to come wait no longer than it was meant to.
// It also ends claims, which would otherwise outlast their length.
func retimePending(tx *store.Tx, _ store.Event, step store.ClockSteppedBack) error {
	const ahead = `SELECT id FROM reviews
		WHERE project = ? AND state = 'pending' AND (opened_at > ? OR claimed_until > ?) ORDER BY id`
	ids, err := store.All(tx, store.Column[string], ahead, tx.Stream(), tx.Now(), tx.Now())
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := tx.Append(id, Retimed(step)); err != nil {
			return err
		}
	}
	return nil
}
