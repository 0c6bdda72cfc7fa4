package gate

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/store"
)

const (
	sweepPage = 20
	// longestPause bounds how long an open breaker can keep an unknown outcome from an operator.
	longestPause = duration.Day
)

// Sweep records the leases that have ended, and asks an operator about what has not recovered in time.
func (s *Service) Sweep(ctx context.Context, project string) error {
	if err := s.sweep(ctx, project, pastLease, turn.current); err != nil {
		return err
	}
	return s.sweep(ctx, project, pastRecovery, turn.askOperator)
}

// sweep looks without the lock first, and then again inside the command.
func (s *Service) sweep(ctx context.Context, project string, due func(store.Reader, string, time.Time) ([]Action, error), act func(turn, Action) (Action, error)) error {
	st := s.guard.Store()
	for {
		if actions, err := due(st.Read(ctx), project, st.Now()); err != nil || len(actions) == 0 {
			return err
		}
		var actions []Action
		err := st.Do(ctx, store.Command{Stream: project, Actor: store.SystemActor, Run: func(tx *store.Tx) error {
			t, err := s.turn(tx)
			if err == nil {
				actions, err = due(tx, project, tx.Now())
			}
			for i := 0; i < len(actions) && err == nil; i++ {
				_, err = act(t, actions[i])
			}
			return err
		}})
		if err != nil || len(actions) < sweepPage {
			return err
		}
	}
}

func pastLease(r store.Reader, project string, now time.Time) ([]Action, error) {
	return selectActions(r, project, "lease_until > 0 AND lease_until <= ? ORDER BY lease_until LIMIT ?", now, sweepPage)
}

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

// HaltAfterRestore makes a project safe after a restore, which has forgotten whatever followed the backup:
// it halts the project until an operator lifts that, and makes every running action unknown. It counts those.
func (s *Service) HaltAfterRestore(tx *store.Tx, reason string) (int, error) {
	t, err := s.turn(tx)
	if err != nil {
		return 0, err
	}
	if _, _, err := setHalt(tx, HaltRequest{Reason: reason}); err != nil {
		return 0, err
	}
	running, err := selectActions(tx, tx.Stream(), "lease_until > 0 ORDER BY lease_until, seq")
	for i := 0; i < len(running) && err == nil; i++ {
		_, err = t.lapse(running[i], Restored)
	}
	return len(running), err
}
