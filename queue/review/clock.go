package review

import (
	"time"

	"github.com/sluice-console/sluice/store"
)

// Retimed records that a pending review's times were set while the clock was ahead, and moved back with it.
type Retimed struct {
	// The clock stepped back from From to To.
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

func (Retimed) EventType() string { return "review.retimed" }
func (Retimed) Describe() string  { return "moved its times back, because the clock stepped back" }

func (c Retimed) apply(r *Review, _ store.Event) {
	step := c.From.Sub(c.To)
	if r.OpenedAt.After(c.To) {
		r.OpenedAt = r.OpenedAt.Add(-step)
		r.moveBack(step)
		if !r.Deadline.IsZero() {
			r.Deadline = r.Deadline.Add(-step)
		}
	}
	r.Claim = Claim{}
}

// concerns reports whether the step puts in doubt the times of a review that can still lead to its action.
func (c Retimed) concerns(r Review) bool {
	if r.State == Pending {
		return r.OpenedAt.After(c.To)
	}
	return r.hasDoubtfulAge(c.To, c.From, c.To)
}

var lapsedByClock = Lapsed{Reason: "the clock stepped back, so its lifetime may be over"}

// HandleClockSteps registers what a step back of the clock does to reviews. See store.ClockSteppedBack.
func HandleClockSteps(schema *store.Schema) {
	projectChange[Retimed](schema)
	store.Project(schema, func(w store.Writer, e store.Event, step store.ClockSteppedBack) error {
		size := step.From.Sub(e.Time).Microseconds()
		return w.Exec(`UPDATE departures SET at = at - ?, opened_at = opened_at - ? WHERE project = ? AND at > ?`,
			size, size, e.Stream, e.Time)
	})
	store.React(schema, correctReviews)
	store.React(schema, endClaims)
}

// hasDoubtfulAge reports whether an approval looks valid although nobody can tell its age, after the clock stepped
// back between two times: it was given after the time stepped to, or had already lapsed at the time stepped from.
// A step ends every allowance, so what those approved is in doubt too.
func (r Review) hasDoubtfulAge(now, from, to time.Time) bool {
	looksValid := r.Kind == Approval && r.State == Approved && r.ValidUntil.After(now)
	return looksValid && (r.ClosedAt.After(to) || !r.ValidUntil.After(from) || r.UnderAllowance())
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
	return tx.AppendAs(store.SystemActor, id, lapsedByClock)
}

// selectAroundStep makes a query for one column of every review that a step concerns, and perhaps of some more.
// Its arguments are the project and the time stepped to, twice.
func selectAroundStep(column string) string {
	from := "SELECT " + column + " FROM reviews WHERE project = ? AND "
	return from + "state = 'pending' AND opened_at > ? UNION ALL " + from + "unused_until > 0 AND unused_until > ?"
}

// correctReviews lapses the unused approvals whose age is in doubt, and lets a review that was opened at a time still
// to come wait no longer than it was meant to.
func correctReviews(tx *store.Tx, _ store.Event, step store.ClockSteppedBack) error {
	project := tx.Stream()
	selection := BulkChangeStarted{Clock: &Retimed{From: step.From, To: tx.Now()}}
	args := []any{project, tx.Now(), project, tx.Now(), mostChangedAtOnce + 1}
	candidates, err := store.All(tx, store.Column[string], selectAroundStep("id")+" LIMIT ?", args...)
	if err != nil {
		return err
	}
	if len(candidates) > mostChangedAtOnce {
		return tx.Append(selection.subject(), selection)
	}
	selected, err := selection.selectedAmong(tx, candidates)
	if err != nil {
		return err
	}
	_, err = selection.changeNow(tx, selected)
	return err
}

// endClaims ends the claims that are left, which would otherwise outlast their length. People hold only a few.
func endClaims(tx *store.Tx, _ store.Event, step store.ClockSteppedBack) error {
	const claimed = `SELECT id FROM reviews
		WHERE project = ? AND state = 'pending' AND claimed_by <> '' AND claimed_until > ? ORDER BY claimed_by, position`
	ids, err := store.All(tx, store.Column[string], claimed, tx.Stream(), tx.Now())
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := tx.Append(id, Retimed{From: step.From, To: tx.Now()}); err != nil {
			return err
		}
	}
	return nil
}
