package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"sync/atomic"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/sluice-console/sluice/migrations"
)

// database holds the connections, and all that differs between SQLite and PostgreSQL.
type database struct {
	writers, readers *sql.DB
	readSlots        *readSlots
	servers          presence
	// trace is Options.Trace.
	trace func(query string, args []any)

	// provedWritable means that a trial write has succeeded, and that no write has failed since.
	provedWritable atomic.Bool
	// checkWritable fails unless the database takes writes.
	checkWritable func(ctx context.Context) error

	// keptMemo is what the last transaction left to the next. It may be nil.
	keptMemo atomic.Pointer[keptMemo]

	// rebind turns a query's ? placeholders into what the database needs.
	rebind func(query string) string
	// begin starts a write transaction.
	begin string

	// The SQL below is empty where the database has no need of it.

	// lockHead is the suffix of a query that locks a stream's head row.
	lockHead string
	// lockAllHeads shuts out every other writer.
	lockAllHeads string
	// limitIdleTime makes the server free the locks of a process that freezes in the middle of a batch.
	limitIdleTime string
	// announce wakes other processes at the commit.
	announce string
	// dataVersion reads a number that changes whenever another connection than the only writer has committed.
	dataVersion string

	// inProcess means that a statement cannot hang. Watching it for cancellation would only cost a goroutine.
	inProcess bool
	// failureAborts means that after any failed statement, a transaction accepts nothing but a rollback.
	failureAborts bool
	// writerPerLog means that streams can be written in parallel.
	writerPerLog bool
	// needsAnalyze means that the database plans by statistics, which must keep up with its tables.
	needsAnalyze bool
	// readTimeout is when a read gives up on a server that has stopped answering.
	readTimeout time.Duration
	// batchTimeout is when a batch gives up on a server that has stopped answering. Zero is never.
	batchTimeout time.Duration
	// pollEvery is how often to look for other processes' commits.
	pollEvery time.Duration

	// The functions below are nil where the database has no such thing.

	// listenForWake calls wake for every commit that is announced.
	listenForWake func(ctx context.Context, wake func()) error
	// checkpoint is worth running in the background after a commit.
	checkpoint func(ctx context.Context) error
	// purge takes deleted content out of the database's files.
	purge func(ctx context.Context) error
}

func openDatabase(ctx context.Context, options Options) (*database, error) {
	if options.PostgresURL != "" {
		return openPostgres(ctx, options.PostgresURL, options.Connections)
	}
	return openSQLite(ctx, options.Dir)
}

func (d *database) on(ctx context.Context, target executor) session {
	s := session{ctx: ctx, during: ctx, target: target, rebind: d.rebind, trace: d.trace}
	if d.inProcess {
		s.during = context.Background()
	}
	return s
}

func (d *database) close() error { return errors.Join(d.readers.Close(), d.writers.Close()) }

// transact runs write in one transaction. It drives the connection by hand because
// sql.Tx starts a goroutine for every query.
func (d *database) transact(ctx context.Context, write func(Writer) error) error {
	conn, err := d.writers.Conn(ctx)
	if err != nil {
		d.noteFailedWrite(ctx, err)
		return storageFault(err)
	}
	defer conn.Close()
	tx := &transaction{conn: d.on(ctx, conn), failureAborts: d.failureAborts, memo: memo{}}
	tx.left = d.keptMemo.Swap(nil)
	err = tx.run(d.begin, write)
	if err == nil {
		d.keptMemo.Store(tx.memoToKeep())
		return nil
	}
	discard := d.noteFailedWrite(ctx, err)
	if tx.rollBack() != nil || discard {
		_ = conn.Raw(func(any) error { return driver.ErrBadConn }) // This keeps it out of the pool.
	}
	return err
}

// excludeWriters makes every other writer wait until w's transaction ends. On SQLite they already do.
func (d *database) excludeWriters(w Writer) error {
	if d.lockAllHeads == "" {
		return nil
	}
	return w.Exec(d.lockAllHeads)
}

// migrate brings the tables up to date. The caller holds the migration lock.
//
// It refuses to upgrade a database on which a server is running. That server is an older one: it would not notice,
// and would go on writing rows that lack what the new format needs.
func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, folder string, servers presence) error {
	files, err := fs.Sub(migrations.Files, folder)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, files)
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("the database has format %d, and this Sluice knows formats up to %d; run a newer Sluice",
			stored, known)
	}
	if stored > 0 && stored < known {
		release, err := servers.exclude(ctx)
		if err != nil {
			return fmt.Errorf("this version of Sluice must upgrade the database, and has not: %w", err)
		}
		defer release()
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	return nil
}
