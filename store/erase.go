package store

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
)

var errNotPurged = problem.New(problem.Unavailable, "purge_pending",
	"the content is erased, but a long read such as a backup still holds a copy of it in the database's files; "+
		"erase again when that is over").After(5 * time.Second)

// EraseBodies deletes all of an owner's bodies. Call Store.Purge once that has committed.
func (tx *Tx) EraseBodies(owner string) error {
	return tx.Exec("DELETE FROM bodies WHERE stream = ? AND owner = ?", tx.stream, owner)
}

// EraseBody is EraseBodies for one of them.
func (tx *Tx) EraseBody(owner, digest string) error {
	return tx.Exec("DELETE FROM bodies WHERE stream = ? AND owner = ? AND digest = ?", tx.stream, owner, digest)
}

// OwnersWithBodies reports which of some owners still have a body.
func OwnersWithBodies(r Reader, stream string, owners ...string) (map[string]bool, error) {
	left := map[string]bool{}
	if len(owners) == 0 {
		return left, nil
	}
	args := []any{stream}
	for _, owner := range owners {
		args = append(args, owner)
	}
	query := "SELECT owner FROM bodies WHERE stream = ? AND owner IN (" + Placeholders(len(owners)) + ")"
	found, err := All(r, Column[string], query, args...)
	for _, owner := range found {
		left[owner] = true
	}
	return left, err
}

// Purge takes what was erased out of SQLite's files. PostgreSQL leaves that to its own vacuum.
func (s *Store) Purge(ctx context.Context) error {
	if s.db.purge == nil {
		return nil
	}
	return s.db.purge(ctx)
}

// emptyWAL finishes what secure_delete began: the zeroed pages overwrite the old ones in the
// database, and the log that held earlier copies is cut to nothing. Writers wait meanwhile, so each try is short.
func emptyWAL(ctx context.Context, path string) error {
	const tries = 10
	pool := sqlitePool(path, "_synchronous=FULL", 1)
	defer pool.Close()
	if _, err := pool.ExecContext(ctx, "PRAGMA busy_timeout = 200"); err != nil {
		return storageFault(err)
	}
	for range tries {
		var busy, frames, moved int
		err := pool.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &frames, &moved)
		if err != nil {
			return storageFault(err)
		}
		if busy == 0 {
			return nil
		}
		time.Sleep(100 * time.Millisecond)
	}
	return errNotPurged
}
