package store

import (
	"context"
	"database/sql"
	"time"
)

// checkpointFrom is how many pages SQLite's log holds when a background checkpoint begins. It is a little
// under wal_autocheckpoint. The writer's own checkpoint, which lets the log start again, then has little to copy.
const checkpointFrom = 7000

// checkpointPause is the least time between two looks at the log. Small commits come far more often, and waking a
// thread for each would delay their answers.
const checkpointPause = 10 * time.Millisecond

// checkpointEarly copies the log into the database file beside the writer, once it is long enough.
func checkpointEarly(ctx context.Context, pool *sql.DB) error {
	var busy, pages, copied int
	err := pool.QueryRowContext(ctx, "PRAGMA wal_checkpoint(NOOP)").Scan(&busy, &pages, &copied)
	if err != nil {
		return err
	}
	if pages-copied < checkpointFrom {
		return nil
	}
	_, err = pool.ExecContext(ctx, "PRAGMA wal_checkpoint(PASSIVE)")
	return err
}

// checkpointAfterCommits checkpoints in the background, so that the writer seldom has to.
func (s *Store) checkpointAfterCommits(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.committed:
		}
		if err := s.db.checkpoint(context.WithoutCancel(ctx)); err != nil {
			s.log.Debug("could not checkpoint", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(checkpointPause):
		}
	}
}
