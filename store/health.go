package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sluice-console/sluice/internal/problem"
)

const readOnlyTransaction = "25006"

var errReadOnly = problem.New(problem.Unavailable, "storage_read_only",
	"the database answers but takes no writes; check for a standby, a read-only setting or a full disk")

// CheckWritable fails unless the database takes writes. It returns when ctx ends, even if the database
// is still busy. Calls at the same moment share one check.
func (s *Store) CheckWritable(ctx context.Context) error {
	result := s.writableCheck.DoChan("", func() (any, error) {
		return nil, s.db.checkWritable(context.WithoutCancel(ctx))
	})
	select {
	case checked := <-result:
		return checked.Err
	case <-ctx.Done():
		return storageFault(ctx.Err())
	}
}

// checkPostgresWritable asks the server, which knows whether it is a standby or was set to be read-only.
func (d *database) checkPostgresWritable(ctx context.Context) error {
	setting, err := Value[string](poolReader{db: d, ctx: ctx}, "SELECT current_setting('transaction_read_only')")
	if err != nil {
		return err
	}
	if setting == "on" {
		d.closeIdleConnections()
		return errReadOnly
	}
	return nil
}

// checkSQLiteWritable tries a write that changes nothing, since SQLite cannot tell in any other way.
// It does so only at first and after a write has failed, to spare the disk.
func (d *database) checkSQLiteWritable(ctx context.Context) error {
	if d.provedWritable.Load() {
		return nil
	}
	if err := d.transact(ctx, func(w Writer) error { return w.Exec("PRAGMA user_version = 0") }); err != nil {
		return errors.Join(errReadOnly, err)
	}
	d.provedWritable.Store(true)
	return nil
}

// noteFailedWrite draws the conclusions from a transaction's error. It reports whether the connection should be closed.
func (d *database) noteFailedWrite(ctx context.Context, err error) (discard bool) {
	if errors.Is(err, errStorage) {
		d.provedWritable.Store(false)
	}
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	readOnly := refused && refusal.Code == readOnlyTransaction
	if readOnly || errors.Is(ctx.Err(), context.DeadlineExceeded) {
		d.closeIdleConnections()
	}
	return readOnly
}
