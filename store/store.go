package store

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/sluice-console/sluice/internal/clock"
)

// Options says which database to open. It is created if it is new.
type Options struct {
	Dir         string // a folder for SQLite, used unless PostgresURL is set
	PostgresURL string
	// Connections is the most that the process opens to PostgreSQL, and is at least MinConnections.
	// The default is 18, or 8 behind a pooler.
	Connections int

	Clock  clock.Clock  // the system's by default
	Logger *slog.Logger // slog's default by default

	// SkipChecks turns off the checks of contracts that a test binary makes, as a benchmark must. See ErrMisuse.
	SkipChecks bool
	// Trace, if it is set, hears each statement before it runs, from any goroutine. It must not change args.
	Trace func(query string, args []any)
}

// Store is one process's handle on the database. Other processes may write beside it.
type Store struct {
	db     *database
	schema *Schema
	clock  clock.Clock
	log    *slog.Logger
	writer *writer
	feed   *feed

	shared        singleflight.Group
	writableCheck singleflight.Group

	commits commitCounts
	skews   skewWatch
	// soundEnds has the streams whose end this process has checked.
	soundEnds sync.Map

	checksContracts bool
	firstMisuse     atomic.Pointer[error]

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
	db.trace = options.Trace
	s := &Store{
		db:     db,
		schema: newSchema(),
		clock:  cmp.Or[clock.Clock](options.Clock, clock.System{}),
		log:    cmp.Or(options.Logger, slog.Default()),

		commits:         commitCounts{byStream: map[string]int64{}},
		skews:           skewWatch{streams: map[string]skewSighting{}},
		checksContracts: testing.Testing() && !options.SkipChecks,
		committed:       make(chan struct{}, 1),
	}
	s.writer = newWriter(s)
	s.feed, err = newFeed(s.Read(ctx))
	if err != nil {
		return nil, errors.Join(err, db.close())
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.background.Go(func() { s.followOtherProcesses(ctx) })
	if db.checkpoint != nil {
		s.background.Go(func() { s.checkpointAfterCommits(ctx) })
	}
	if db.needsAnalyze {
		s.background.Go(func() { s.analyzeAfterCommits(ctx) })
	}
	return s, nil
}

// Detached returns a store with no database, for code that needs only a Schema, such as to put exported events into
// words. Nothing but Schema may be called on it.
func Detached() *Store { return &Store{schema: newSchema()} }

// Close finishes the commands that were accepted, and refuses later ones.
func (s *Store) Close() error {
	s.ReleaseWaiters()
	s.writer.close()
	s.stop()
	s.background.Wait()
	if misuse := s.firstMisuse.Load(); misuse != nil {
		return errors.Join(*misuse, s.db.close())
	}
	return s.db.close()
}

func (s *Store) reportMisuse(err error) {
	s.log.Error("a contract of the store was broken", "error", err)
	s.firstMisuse.CompareAndSwap(nil, &err)
}

// Schema is where slices register their events, tables and reactions.
func (s *Store) Schema() *Schema { return s.schema }

// Logger is where background work reports its faults.
func (s *Store) Logger() *slog.Logger { return s.log }

// Now reads the clock at the precision that is stored. Commands use Tx.Now instead,
// which may be up to ClockTolerance later.
func (s *Store) Now() time.Time { return s.clock.Now().UTC().Truncate(time.Microsecond) }
