// Package store is the engine under Sluice: a hash-chained event log, the tables projected
// from it, group commit and a change feed, on SQLite or PostgreSQL. It knows no review or budget.
package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/sluice-console/sluice/internal/clock"
)

// Options says which database to open. It is created if it is new.
type Options struct {
	Dir         string // a folder for SQLite, used unless PostgresURL is set
	PostgresURL string
	Clock       clock.Clock  // the system's by default
	Logger      *slog.Logger // slog's default by default
}

// Store is one process's handle on the database. Other processes may write beside it.
type Store struct {
	db     *database
	schema *Schema
	clock  clock.Clock
	log    *slog.Logger
	writer *writer
	feed   *feed
	shared singleflight.Group

	committed  chan struct{}
	stop       context.CancelFunc
	background sync.WaitGroup
}

// Open connects, migrates, and starts following the log. Register every event type on
// Schema before the first command.
func Open(ctx context.Context, options Options) (*Store, error) {
	db, err := openDatabase(ctx, options)
	if err != nil {
		return nil, err
	}
	s := &Store{
		db:     db,
		schema: newSchema(),
		clock:  cmp.Or[clock.Clock](options.Clock, clock.System{}),
		log:    cmp.Or(options.Logger, slog.Default()),

		committed: make(chan struct{}, 1),
	}
	s.writer = newWriter(s)
	if s.feed, err = newFeed(s.Read(ctx)); err != nil {
		return nil, errors.Join(err, db.close())
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.background.Go(func() { s.followOtherProcesses(ctx) })
	if db.tidy != nil {
		s.background.Go(func() { s.tidyAfterCommits(ctx) })
	}
	return s, nil
}

// Close finishes the commands that were accepted, and refuses later ones.
func (s *Store) Close() error {
	s.ReleaseWaiters()
	s.writer.close()
	s.stop()
	s.background.Wait()
	return s.db.close()
}

// Schema is where slices register their events, tables and reactions.
func (s *Store) Schema() *Schema { return s.schema }

// Logger is where background work reports its faults.
func (s *Store) Logger() *slog.Logger { return s.log }

// Now reads the clock at the precision that is stored. Commands use Tx.Now instead.
func (s *Store) Now() time.Time { return s.clock.Now().UTC().Truncate(time.Microsecond) }

// Read reads committed data. Each statement sees its own moment; see Snapshot.
func (s *Store) Read(ctx context.Context) Reader { return s.db.on(ctx, s.db.readers) }

// Snapshot runs read against one unchanging state of the database.
func (s *Store) Snapshot(ctx context.Context, read func(Reader) error) error {
	tx, err := s.db.readers.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return storageFault(err)
	}
	defer func() { _ = tx.Rollback() }() // nothing was written
	return read(s.db.on(ctx, tx))
}
