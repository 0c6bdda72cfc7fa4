package account

import "github.com/sluice-console/sluice/store"

// HandleClockSteps keeps a step back of the clock from lengthening anybody's access. See store.ClockSteppedBack.
func HandleClockSteps(schema *store.Schema) {
	store.React(schema, func(tx *store.Tx, _ store.Event, step store.ClockSteppedBack) error {
		if tx.Stream() != Stream {
			return nil
		}
		// Sessions, invitations and links keep the time that they had left before the step.
		size := step.From.Sub(tx.Now()).Microseconds()
		if err := tx.Exec("DELETE FROM secrets WHERE expires_at BETWEEN 1 AND ?", step.From); err != nil {
			return err
		}
		if err := tx.Exec("UPDATE secrets SET expires_at = expires_at - ? WHERE expires_at > 0", size); err != nil {
			return err
		}
		if err := endRevivedMemberships(tx, step); err != nil {
			return err
		}
		return revokeDoubtfulTokens(tx, step)
	})
}

// revokeDoubtfulTokens revokes each token with a lifetime whose age nobody can now tell: one that was made at a
// time still to come, or that had already expired at the time from which the clock stepped back.
func revokeDoubtfulTokens(tx *store.Tx, step store.ClockSteppedBack) error {
	const doubtful = "WHERE revoked_at = 0 AND expires_at > ? AND (created_at > ? OR expires_at <= ?) ORDER BY id"
	return revokeWhere(tx, doubtful, tx.Now(), tx.Now(), step.From)
}
