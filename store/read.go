package store

import (
	"context"
	"database/sql"
)

// Read reads committed data. Each statement sees its own moment; see Snapshot.
// A statement waits for its caller's turn at a connection (see WithCaller), and has a deadline (see WithLongReads).
// It holds the connection while its rows are visited, so a visitor must not start another read.
func (s *Store) Read(ctx context.Context) Reader { return poolReader{db: s.db, ctx: ctx} }

// Snapshot runs read against one unchanging state of the database. It holds a connection meanwhile,
// so read must use only the Reader that it is given: a wait for a second connection might never end.
func (s *Store) Snapshot(ctx context.Context, read func(Reader) error) error {
	release, err := s.db.readSlots.acquire(ctx)
	if err != nil {
		return err
	}
	defer release()

	// This deadline is for the statements that begin and end the transaction. Each query has its own.
	deadline := s.db.startDeadline(ctx)
	defer deadline.end()
	tx, err := s.db.readers.BeginTx(deadline.ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return deadline.explain(storageFault(err))
	}
	deadline.pause()
	defer func() {
		deadline.restart()
		_ = tx.Rollback() // Nothing was written.
	}()
	return read(timedReader{db: s.db, ctx: ctx, target: tx})
}

// poolReader takes a slot in the pool of readers for each statement.
type poolReader struct {
	db  *database
	ctx context.Context
}

func (poolReader) transaction() *transaction { return nil }

func (poolReader) viewer() []string { return nil }

func (r poolReader) Each(visit func(Row) error, query string, args ...any) error {
	release, err := r.db.readSlots.acquire(r.ctx)
	if err != nil {
		return err
	}
	defer release()
	return timedReader{db: r.db, ctx: r.ctx, target: r.db.readers}.Each(visit, query, args...)
}

// timedReader gives each statement a deadline. Whoever makes one already holds a slot.
type timedReader struct {
	db     *database
	ctx    context.Context
	target executor
}

func (timedReader) transaction() *transaction { return nil }

func (timedReader) viewer() []string { return nil }

func (r timedReader) Each(visit func(Row) error, query string, args ...any) error {
	if r.db.inProcess {
		return r.db.on(r.ctx, r.target).Each(visit, query, args...)
	}
	deadline := r.db.startDeadline(r.ctx)
	defer deadline.end()
	err := r.db.on(deadline.ctx, r.target).Each(func(row Row) error {
		deadline.pause()
		defer deadline.restart()
		return visit(row)
	}, query, args...)
	return deadline.explain(err)
}
