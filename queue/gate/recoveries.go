package gate

import (
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/store"
)

// The table recoveries has a row for each action in doubt that its agent may still settle without an operator.
// The sweep escalates the action at the row's review_at. An agent cannot recover while the vendor's breaker is open,
// so that time does not count. At give_up_at the action is escalated whatever the breaker's state.

// maxRecoveryPause bounds how long an open breaker can keep an unknown outcome from an operator.
const maxRecoveryPause = duration.Day

// recoveryDeadline is when an operator is asked about an action whose agent starts to recover now.
func (c command) recoveryDeadline() time.Time {
	return timeAfter(c.Now(), c.rules.Gate.RecoverWithin.Std())
}

// selectOverdue lists the actions that have not recovered in time and are not running.
// Its arguments are the project, the time twice, and the project again.
const selectOverdue = `SELECT r.action_id FROM recoveries r CROSS JOIN actions a
	WHERE r.project = ? AND a.project = r.project AND a.id = r.action_id AND a.lease_until = 0
	AND (r.give_up_at <= ?
		OR (r.review_at <= ? AND r.vendor NOT IN (SELECT vendor FROM breakers WHERE project = ? AND is_open = 1)))`

func findOverdueRecoveries(r store.Reader, project string, now time.Time) ([]string, error) {
	const page = selectOverdue + " ORDER BY r.action_id LIMIT ?"
	return store.All(r, store.Column[string], page, project, now, now, project, sweepPageSize)
}

// escalateIfOverdue asks an operator about an action that has not recovered in time.
func (c command) escalateIfOverdue(a Action) (Action, error) {
	const one = selectOverdue + " AND r.action_id = ?"
	_, overdue, err := store.One(c, store.Column[string], one, c.Stream(), c.Now(), c.Now(), c.Stream(), a.ActionID)
	if err != nil {
		return Action{}, err
	}
	if !overdue {
		return a, nil
	}
	a, err = c.catchUpWithClock(a)
	if err != nil {
		return Action{}, err
	}
	return c.escalate(a)
}

func registerRecoveries(schema *store.Schema) {
	store.Project(schema, func(w store.Writer, e store.Event, unknown BecameUnknown) error {
		return insertRecovery(w, e, unknown.RecoverBy)
	})
	store.Project(schema, func(w store.Writer, e store.Event, allowed AttemptAllowed) error {
		return insertRecovery(w, e, allowed.RecoverBy)
	})
	store.Project(schema, func(w store.Writer, e store.Event, _ OperatorAsked) error { return deleteRecovery(w, e) })
	store.Project(schema, func(w store.Writer, e store.Event, _ Settled) error { return deleteRecovery(w, e) })
	store.Project(schema, extendRecoveries)
}

func insertRecovery(w store.Writer, e store.Event, recoverBy time.Time) error {
	if recoverBy.IsZero() {
		return nil
	}
	a, err := Find(w, e.Stream, e.Subject)
	if err != nil {
		return err
	}
	giveUpAt := recoverBy.Add(maxRecoveryPause)
	lastSafeRetry := a.KeyUntil.Add(-a.Last().Lease.Std())
	if a.Recovery == Idempotent && lastSafeRetry.Before(giveUpAt) {
		giveUpAt = lastSafeRetry
	}
	const insert = "INSERT INTO recoveries VALUES (?, ?, ?, ?, ?, ?)"
	return w.Exec(insert, e.Stream, e.Subject, a.Vendor, e.Time, recoverBy, giveUpAt)
}

func deleteRecovery(w store.Writer, e store.Event) error {
	return w.Exec("DELETE FROM recoveries WHERE project = ? AND action_id = ?", e.Stream, e.Subject)
}

// extendRecoveries gives each recovery at a vendor back the time that it lost while the breaker was open.
func extendRecoveries(w store.Writer, e store.Event, closed BreakerClosed) error {
	b, err := findBreaker(w, e.Stream, closed.Vendor)
	if err != nil {
		return err
	}
	const extend = `UPDATE recoveries SET review_at = review_at + ? - CASE WHEN since > ? THEN since ELSE ? END
		WHERE project = ? AND vendor = ?`
	return w.Exec(extend, e.Time, b.OpenedAt, b.OpenedAt, e.Stream, closed.Vendor)
}
