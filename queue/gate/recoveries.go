package gate

import (
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/store"
)

// longestPause bounds how long an open breaker can keep an unknown outcome from an operator.
const longestPause = duration.Day

func pastRecovery(r store.Reader, project string, now time.Time) ([]Action, error) {
	return store.All(r, scanAction, `SELECT a.record FROM recoveries r CROSS JOIN actions a
		WHERE r.project = ? AND a.project = r.project AND a.id = r.action_id AND a.lease_until = 0
		AND (r.give_up_at <= ? OR (r.review_at <= ? AND r.vendor NOT IN (SELECT vendor FROM breakers WHERE project = ? AND is_open = 1)))
		ORDER BY r.action_id LIMIT ?`, project, now, now, project, sweepPage)
}

func registerRecoveries(schema *store.Schema) {
	store.Project(schema, func(w store.Writer, e store.Event, c BecameUnknown) error { return awaitRecovery(w, e, c.RecoverBy) })
	store.Project(schema, func(w store.Writer, e store.Event, c AttemptAllowed) error { return awaitRecovery(w, e, c.RecoverBy) })
	store.Project(schema, func(w store.Writer, e store.Event, _ OperatorAsked) error { return endRecovery(w, e) })
	store.Project(schema, func(w store.Writer, e store.Event, _ Settled) error { return endRecovery(w, e) })
	store.Project(schema, func(w store.Writer, e store.Event, c BreakerClosed) error {
		b, err := findBreaker(w, e.Stream, c.Vendor)
		if err != nil {
			return err
		}
		return w.Exec("UPDATE recoveries SET review_at = review_at + ? - CASE WHEN since > ? THEN since ELSE ? END WHERE project = ? AND vendor = ?",
			e.Time, b.OpenedAt, b.OpenedAt, e.Stream, c.Vendor)
	})
}

func awaitRecovery(w store.Writer, e store.Event, by time.Time) error {
	if by.IsZero() {
		return nil
	}
	a, err := Find(w, e.Stream, e.Subject)
	if err != nil {
		return err
	}
	giveUp := by.Add(longestPause)
	if lastChance := a.KeyUntil.Add(-a.Last().Lease.Std()); a.Recovery == Idempotent && lastChance.Before(giveUp) {
		giveUp = lastChance
	}
	return w.Exec("INSERT INTO recoveries VALUES (?, ?, ?, ?, ?, ?)", e.Stream, e.Subject, a.Vendor, e.Time, by, giveUp)
}

func endRecovery(w store.Writer, e store.Event) error {
	return w.Exec("DELETE FROM recoveries WHERE project = ? AND action_id = ?", e.Stream, e.Subject)
}
