package store

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// readTimeout is how long a read waits for PostgreSQL to send its first row, or its next one.
	readTimeout = 15 * time.Second
	// longReadTimeout leaves PostgreSQL the time to sort a whole table before it sends the first row.
	longReadTimeout = 30 * time.Minute
)

var errNoAnswer = errors.New("the database sent nothing")

type longReadsKey struct{}

// WithLongReads marks work that reads whole tables, such as a backup. Its reads wait half an hour for a row,
// where others wait 15 seconds. Neither limit counts the time that the caller spends on the rows.
func WithLongReads(ctx context.Context) context.Context {
	return context.WithValue(ctx, longReadsKey{}, true)
}

// readDeadline cancels its context when the database has been silent for too long.
// It never does so on SQLite, which has no connection that could hang.
type readDeadline struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timeout time.Duration
	timer   *time.Timer // It is nil on SQLite.
}

// startDeadline starts to wait for the database. The caller must call end.
func (d *database) startDeadline(ctx context.Context) readDeadline {
	deadline := readDeadline{timeout: d.readTimeout}
	deadline.ctx, deadline.cancel = context.WithCancelCause(ctx)
	if d.inProcess {
		return deadline
	}
	if ctx.Value(longReadsKey{}) != nil {
		deadline.timeout = longReadTimeout
	}
	cancel := deadline.cancel
	deadline.timer = time.AfterFunc(deadline.timeout, func() {
		d.closeIdleConnections()
		cancel(errNoAnswer)
	})
	return deadline
}

func (d readDeadline) pause() {
	if d.timer != nil {
		d.timer.Stop()
	}
}

func (d readDeadline) restart() {
	if d.timer != nil {
		d.timer.Reset(d.timeout)
	}
}

func (d readDeadline) end() {
	d.pause()
	d.cancel(nil)
}

// explain replaces the error that the deadline caused, which would otherwise read as if the caller had left.
func (d readDeadline) explain(err error) error {
	if err != nil && errors.Is(context.Cause(d.ctx), errNoAnswer) {
		return storageFault(fmt.Errorf("%w for %v", errNoAnswer, d.timeout))
	}
	return err
}
