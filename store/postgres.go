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
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

const (
	postgresPoolSize = 8 // each for readers and writers
	wakeChannel      = "sluice_log"
	noSuchDatabase   = "3D000"
)

func openPostgres(ctx context.Context, url string) (*database, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("read the database URL: %w", err)
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	d := &database{
		writers:       postgresPool(config),
		readers:       postgresPool(config),
		servers:       postgresPresence{config},
		rebind:        numberPlaceholders,
		begin:         "BEGIN ISOLATION LEVEL READ COMMITTED",
		lockHead:      " FOR UPDATE",
		lockAllHeads:  "LOCK TABLE heads IN EXCLUSIVE MODE",
		limitIdleTime: "SET LOCAL idle_in_transaction_session_timeout = '30s'",
		announce:      "NOTIFY " + wakeChannel,
		failureAborts: true,
		writerPerLog:  true,
		batchTimeout:  20 * time.Second,
		pollEvery:     time.Second,
		listenForWake: func(ctx context.Context, wake func()) error { return listen(ctx, config, wake) },
	}
	if err := migratePostgres(ctx, d.writers, config); err != nil {
		return nil, errors.Join(err, d.close())
	}
	return d, nil
}

func postgresPool(config *pgx.ConnConfig) *sql.DB {
	pool := stdlib.OpenDB(*config)
	pool.SetMaxOpenConns(postgresPoolSize)
	pool.SetMaxIdleConns(postgresPoolSize)
	return pool
}

func migratePostgres(ctx context.Context, db *sql.DB, config *pgx.ConnConfig) error {
	lock, err := connectOrCreate(ctx, config)
	if err != nil {
		return fmt.Errorf("connect to PostgreSQL: %w", err)
	}
	defer lock.Close(ctx) // which releases the lock
	const takeLock = "SELECT pg_advisory_lock(hashtext('sluice migrations ' || current_schema()))"
	if _, err := lock.Exec(ctx, takeLock); err != nil {
		return err
	}
	return migrate(ctx, db, goose.DialectPostgres, "postgres")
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
	if _, err := conn.Exec(ctx, "LISTEN "+wakeChannel); err != nil {
		return err
	}
	for {
		wake()
		if _, err := conn.WaitForNotification(ctx); err != nil {
			return err
		}
	}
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
