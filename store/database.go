package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/sluice-console/sluice/migrations"
)

// database holds the connections, and all that differs between SQLite and PostgreSQL.
type database struct {
	writers, readers *sql.DB
	servers          presence

	rebind        func(query string) string
	begin         string        // starts a write transaction
	lockHead      string        // suffix that locks a stream's head row
	lockAllHeads  string        // statement that shuts out every other writer, if begin does not
	boundIdle     string        // statement that frees the locks of a process that freezes mid-batch, if one is needed
	announce      string        // statement that wakes other processes at commit, if there is one
	inProcess     bool          // a statement cannot hang, and watching it for cancellation would take a goroutine each time
	failureAborts bool          // after any failed statement, a transaction takes nothing but a rollback
	writerPerLog  bool          // streams can be written in parallel
	batchTimeout  time.Duration // gives up on a server that has stopped answering
	pollEvery     time.Duration
	listenForWake func(ctx context.Context, wake func()) error
	tidy          func(ctx context.Context) error // is worth running after a commit, if it is set
	purge         func(ctx context.Context) error // takes deleted content out of the files, where that can be done
}

func openDatabase(ctx context.Context, options Options) (*database, error) {
	if options.PostgresURL != "" {
		return openPostgres(ctx, options.PostgresURL)
	}
	return openSQLite(ctx, options.Dir)
}

func (d *database) on(ctx context.Context, target executor) session {
	s := session{ctx: ctx, during: ctx, target: target, rebind: d.rebind}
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
		return storageFault(err)
	}
	defer conn.Close()
	tx := &transaction{conn: d.on(ctx, conn), guardReads: d.failureAborts, known: memo{}}
	if err = tx.conn.Exec(d.begin); err == nil {
		err = write(tx)
	}
	if err == nil {
		err = tx.commit()
	}
	if err != nil && tx.rollBack() != nil {
		_ = conn.Raw(func(any) error { return driver.ErrBadConn }) // its state is unknown: keep it out of the pool
	}
	return err
}

// migrate brings the tables up to date. The caller holds the migration lock.
func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, folder string) error {
	files, err := fs.Sub(migrations.Files, folder)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, files)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	stored, known, err := provider.GetVersions(ctx)
	if err == nil && stored > known {
		return fmt.Errorf("the database has format %d, and this Sluice knows formats up to %d; run a newer Sluice", stored, known)
	}
	return err
}
