package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// These count all of a process's connections to PostgreSQL. See Options.Connections.
const (
	// MinConnections leaves two each for readers and writers.
	MinConnections = 6

	directConnections = 18
	// With pooledConnections, two replicas and a command fit in the 20 that PgBouncer gives by default.
	pooledConnections = 8
	// dedicatedConnections are outside the pools. One listens for commits, and one marks a running server.
	dedicatedConnections = 2
)

// idleTimeout is how long a pool keeps a connection that nothing uses.
const idleTimeout = 30 * time.Second

var errTransactionPooling = errors.New("the database URL leads to a pooler in transaction or statement mode, " +
	"and Sluice needs whole sessions for LISTEN, locks and prepared statements; " +
	"set pool_mode = session for this database in PgBouncer, or connect to PostgreSQL directly")

// poolSizes divides a process's connections between its readers and its writers. A total of 0 takes the default.
func poolSizes(total int, behindPooler bool) (readers, writers int) {
	switch {
	case total == 0 && behindPooler:
		total = pooledConnections
	case total == 0:
		total = directConnections
	}
	pooled := max(total, MinConnections) - dedicatedConnections
	return pooled - pooled/2, pooled / 2
}

func postgresPool(config *pgx.ConnConfig, size int) *sql.DB {
	pool := stdlib.OpenDB(*config)
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	pool.SetConnMaxIdleTime(idleTimeout)
	return pool
}

// closeIdleConnections makes the next statements use new connections. When one connection has hung or has turned
// read-only, the others have usually done the same, and trying each in turn would take minutes.
func (d *database) closeIdleConnections() {
	if d.inProcess {
		return
	}
	for _, pool := range []*sql.DB{d.readers, d.writers} {
		pool.SetMaxIdleConns(0)
		pool.SetMaxIdleConns(pool.Stats().MaxOpenConnections)
	}
}

// checkPooler reports whether conn goes through a pooler, and fails unless that gives each client its own session.
// It leaves no state in the session, which might go to another client next.
func checkPooler(ctx context.Context, conn *pgx.Conn) (behindPooler bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	backend, err := backendOf(ctx, conn)
	if err != nil {
		return false, err
	}
	// A pooler makes up the process ID that it tells a client when it connects.
	if backend == conn.PgConn().PID() {
		return false, nil
	}
	other, err := pgx.ConnectConfig(ctx, conn.Config())
	if err != nil {
		return true, err
	}
	defer other.Close(ctx)
	return true, requireOwnSessions(ctx, conn, other)
}

// requireOwnSessions fails if two clients share a backend, or if either changes its backend. A pooler that reuses
// the latest free backend shows the first, and one that takes its backends in rotation shows the second.
func requireOwnSessions(ctx context.Context, first, second *pgx.Conn) error {
	clients := map[uint32]*pgx.Conn{}
	for _, client := range []*pgx.Conn{first, first, second, second, first, second, second, first} {
		backend, err := backendOf(ctx, client)
		if err != nil {
			return err
		}
		owner, known := clients[backend]
		clients[backend] = client
		if (known && owner != client) || len(clients) > 2 {
			return errTransactionPooling
		}
	}
	return nil
}

func backendOf(ctx context.Context, conn *pgx.Conn) (pid uint32, err error) {
	err = conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&pid)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return 0, fmt.Errorf("%w for %v; if there is a pooler, it may have no connection left", errNoAnswer, readTimeout)
	}
	return pid, err
}
