package notify

import "github.com/sluice-console/sluice/store"

// Rewind makes routing go on from the end of a log that has lost events. Their numbers will be used again,
// and the new events would otherwise count as routed already.
func Rewind(tx *store.Tx) error {
	last, err := store.LastSeq(tx, tx.Stream())
	if err != nil {
		return err
	}
	if err := tx.Exec("DELETE FROM flaps WHERE project = ? AND held_seq > ?", tx.Stream(), last); err != nil {
		return err
	}
	if err := tx.Exec("DELETE FROM waiting_notices WHERE project = ? AND seq > ?", tx.Stream(), last); err != nil {
		return err
	}
	return tx.Exec("UPDATE notify_cursors SET seq = ? WHERE project = ? AND seq > ?", last, tx.Stream(), last)
}
