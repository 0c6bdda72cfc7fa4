package store

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/mattn/go-sqlite3"

	"github.com/sluice-console/sluice/internal/problem"
)

var errServing = problem.New(problem.Conflict, "server_running",
	"a server is running on this database; stop every one first")

// presence is a lock that every running server shares. It goes with its process, however that ends.
type presence interface {
	// share calls held once it has the lock, and keeps that until ctx ends or the lock is lost.
	share(ctx context.Context, held func()) error
	// exclude takes the lock alone, or fails with errServing.
	exclude(ctx context.Context) (release func(), err error)
}

// MarkServing shows a restore or a copy that a server runs on this database, until ctx ends.
func (s *Store) MarkServing(ctx context.Context) {
	for {
		err := s.db.servers.share(ctx, func() { s.feed.rewind(s.Read(ctx)) })
		select {
		case <-ctx.Done():
			return
		case <-time.After(markAgainAfter):
			s.log.Debug("could not mark this server as running, and will try again", "error", err)
		}
	}
}

const markAgainAfter = 250 * time.Millisecond

// rewind follows a log that a restore has shortened while this process was starting, or cut off.
func (f *feed) rewind(r Reader) {
	lasts, err := lastSeqs(r)
	if err != nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for stream, seen := range f.seen {
		f.seen[stream] = min(seen, lasts[stream])
	}
}

// RequireNoServer fails if a server is running on the database.
func (s *Store) RequireNoServer(ctx context.Context) error {
	release, err := s.db.servers.exclude(ctx)
	if err != nil {
		return err
	}
	release()
	return nil
}

// filePresence is SQLite's own lock, on an empty database beside the real one.
type filePresence struct{ dir string }

func (p filePresence) share(ctx context.Context, held func()) error {
	release, err := p.lock(ctx, "BEGIN; SELECT count(*) FROM sqlite_schema")
	if err != nil {
		return err
	}
	defer release()
	held()
	<-ctx.Done()
	return nil
}

func (p filePresence) exclude(ctx context.Context) (func(), error) {
	release, err := p.lock(ctx, "PRAGMA busy_timeout = 1000; BEGIN EXCLUSIVE")
	if e, ok := errors.AsType[sqlite3.Error](err); ok && e.Code == sqlite3.ErrBusy {
		return nil, errServing
	}
	return release, err
}

func (p filePresence) lock(ctx context.Context, statements string) (release func(), err error) {
	pool := sqlitePool(filepath.Join(p.dir, sqliteFile+".serving"), "_journal_mode=OFF", 1)
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	release = func() { // nothing was written, so closing cannot lose anything
		_ = conn.Close()
		_ = pool.Close()
	}
	if _, err := conn.ExecContext(ctx, statements); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// postgresPresence is an advisory lock, on a connection of its own.
type postgresPresence struct{ config *pgx.ConnConfig }

const (
	servingKey       = "hashtext('sluice serving ' || current_schema())"
	lockNotAvailable = "55P03"
	pingEvery        = time.Second
	// With these, PostgreSQL drops within half a minute the lock of a host that vanished without a word.
	noticeDeadPeer = "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; " +
		"SET tcp_keepalives_count = 3; SET tcp_user_timeout = 25000; "
)

func (p postgresPresence) share(ctx context.Context, held func()) error {
	conn, err := pgx.ConnectConfig(ctx, p.config)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if err := execInTime(ctx, conn, noticeDeadPeer+"SELECT pg_advisory_lock_shared("+servingKey+")"); err != nil {
		return err
	}
	held()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pingEvery):
			if err := execInTime(ctx, conn, ping); err != nil {
				return err
			}
		}
	}
}

func (p postgresPresence) exclude(ctx context.Context) (func(), error) {
	conn, err := pgx.ConnectConfig(ctx, p.config)
	if err != nil {
		return nil, err
	}
	release := func() { _ = conn.Close(context.WithoutCancel(ctx)) }
	err = execInTime(ctx, conn, "SET lock_timeout = '1s'; SELECT pg_advisory_lock("+servingKey+")")
	if err == nil {
		return release, nil
	}
	release()
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code == lockNotAvailable {
		return nil, errServing
	}
	return nil, err
}
