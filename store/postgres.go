package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/pressly/goose/v3"
)

const (
	wakeChannel    = "sluice_log"
	noSuchDatabase = "3D000"
	// listenerQuietTime is how long the listener hears nothing before it asks whether its connection still works.
	listenerQuietTime = 10 * time.Second
)

func openPostgres(ctx context.Context, url string, connections int) (*database, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("read the database URL: %w", err)
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	first, err := connectOrCreate(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connect to PostgreSQL: %w", err)
	}
	defer first.Close(ctx) // This also releases the migration lock.
	behindPooler, err := checkPooler(ctx, first)
	if err != nil {
		return nil, fmt.Errorf("connect to PostgreSQL: %w", err)
	}
	readers, writers := poolSizes(connections, behindPooler)
	d := &database{
		writers:       postgresPool(config, writers),
		readers:       postgresPool(config, readers),
		readSlots:     newReadSlots(readers),
		servers:       postgresPresence{config},
		rebind:        numberPlaceholders,
		begin:         "BEGIN ISOLATION LEVEL READ COMMITTED",
		lockHead:      " FOR UPDATE",
		lockAllHeads:  "LOCK TABLE heads IN EXCLUSIVE MODE",
		limitIdleTime: "SET LOCAL idle_in_transaction_session_timeout = '30s'",
		announce:      "NOTIFY " + wakeChannel,
		failureAborts: true,
		writerPerLog:  true,
		needsAnalyze:  true,
		readTimeout:   readTimeout,
		batchTimeout:  20 * time.Second,
		pollEvery:     time.Second,
		listenForWake: func(ctx context.Context, wake func()) error { return listen(ctx, config, wake) },
	}
	d.checkWritable = d.checkPostgresWritable
	if err := migratePostgres(ctx, d.writers, first, d.servers); err != nil {
		return nil, errors.Join(err, d.close())
	}
	return d, nil
}

// migratePostgres takes the migration lock on the connection lock, which keeps it until it is closed.
// It has no deadline, since a migration may rewrite a large table.
func migratePostgres(ctx context.Context, db *sql.DB, lock *pgx.Conn, servers presence) error {
	const takeLock = "SELECT pg_advisory_lock(hashtext('sluice migrations ' || current_schema()))"
	if _, err := lock.Exec(ctx, takeLock); err != nil {
		return err
	}
	return migrate(ctx, db, goose.DialectPostgres, "postgres", servers)
}

func connectOrCreate(ctx context.Context, config *pgx.ConnConfig) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != noSuchDatabase {
		return conn, err
	}
	maintenance := config.Copy()
	maintenance.Database = "postgres"
	admin, adminErr := pgx.ConnectConfig(ctx, maintenance)
	if adminErr != nil {
		return nil, err
	}
	defer admin.Close(ctx)
	// Another replica may win the race to create it, so connecting has the last word.
	_, createErr := admin.Exec(ctx, "CREATE DATABASE "+pgx.Identifier{config.Database}.Sanitize())
	conn, err = pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, errors.Join(err, createErr)
	}
	return conn, nil
}

// listen calls wake for every commit announced on the database, until the connection fails.
func listen(ctx context.Context, config *pgx.ConnConfig, wake func()) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if err := execInTime(ctx, conn, "LISTEN "+wakeChannel); err != nil {
		return err
	}
	for {
		wake()
		if err := awaitNotification(ctx, conn); err != nil {
			return err
		}
	}
}

// awaitNotification returns at a notification, or after a quiet time if the connection still answers.
func awaitNotification(ctx context.Context, conn *pgx.Conn) error {
	quiet, cancel := context.WithTimeout(ctx, listenerQuietTime)
	defer cancel()
	_, err := conn.WaitForNotification(quiet)
	if err != nil && errors.Is(quiet.Err(), context.DeadlineExceeded) {
		return execInTime(ctx, conn, ping)
	}
	return err
}

// ping is a statement that does nothing.
const ping = "-- ping"

// execInTime runs statements on a connection that is outside the pools, and gives up if it has hung.
func execInTime(ctx context.Context, conn *pgx.Conn, statements string) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	_, err := conn.Exec(ctx, statements)
	return err
}

// numberPlaceholders turns each ? into $1, $2 and so on. No query has a ? in a literal.
func numberPlaceholders(query string) string {
	var out strings.Builder
	out.Grow(len(query) + 32)
	for n := 1; ; n++ {
		before, after, found := strings.Cut(query, "?")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		out.WriteString("$" + strconv.Itoa(n))
		query = after
	}
}
