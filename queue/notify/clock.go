package notify

import "github.com/sluice-console/sluice/store"

// HandleClockSteps keeps notifications, and so the alert about the clock, from waiting out a step back of the clock.
// See store.ClockSteppedBack.
func HandleClockSteps(schema *store.Schema) {
	store.React(schema, func(tx *store.Tx, _ store.Event, step store.ClockSteppedBack) error {
		now := tx.Now()
		size := step.From.Sub(now).Microseconds()
		err := tx.Exec("UPDATE deliveries SET due_at = due_at - ? WHERE project = ? AND state = 'pending' AND due_at > ?",
			size, tx.Stream(), now)
		if err != nil {
			return err
		}
		err = tx.Exec("UPDATE digest_items SET held_at = ? WHERE project = ? AND held_at > ?", now, tx.Stream(), now)
		if err != nil {
			return err
		}
		const rewindFlaps = "UPDATE flaps SET changed_at = ?, told_at = ? WHERE project = ? AND changed_at > ?"
		if err := tx.Exec(rewindFlaps, now, now, tx.Stream(), now); err != nil {
			return err
		}
		if err := tx.Exec("UPDATE waiting_notices SET opens_at = ? WHERE project = ?", lookAgain, tx.Stream()); err != nil {
			return err
		}
		// A sender may still be at work, so a channel stays leased for the length of one lease.
		latest := now.Add(Lease)
		return tx.Exec("UPDATE destinations SET free_at = ? WHERE project = ? AND free_at > ?", latest, tx.Stream(), latest)
	})
}
