// Package storetest gives tests real, empty databases of both kinds.
package storetest

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/sluice-console/sluice/internal/clock"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/store"
)

// Start is what a test's clock reads at first.
var Start = time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)

// Database is an empty database, with a clock that the test moves.
type Database struct {
	Options store.Options
	Clock   *clock.Fake
}

// Each runs test in parallel on SQLite and on PostgreSQL.
func Each(t *testing.T, test func(t *testing.T, db Database)) {
	t.Helper()
	onBoth(t, SQLite, Postgres, test)
}

func onBoth(t *testing.T, sqlite, postgres func(testing.TB) Database, test func(t *testing.T, db Database)) {
	t.Helper()
	t.Parallel()
	for name, create := range map[string]func(testing.TB) Database{"sqlite": sqlite, "postgres": postgres} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, create(t))
		})
	}
}

// SQLite makes a database in a folder that lasts as long as the test.
func SQLite(t testing.TB) Database { return newDatabase(t, store.Options{Dir: t.TempDir()}) }

// Postgres makes a schema that lasts as long as the test, on the server at SLUICE_TEST_POSTGRES.
func Postgres(t testing.TB) Database {
	t.Helper()
	testenv.Slow(t, "it uses PostgreSQL")
	server := testenv.Setting(t, "SLUICE_TEST_POSTGRES", "the URL of a PostgreSQL database")
	schema := "test_" + strings.ToLower(rand.Text())
	execute(t, server, "CREATE SCHEMA "+schema)
	t.Cleanup(func() { execute(t, server, "DROP SCHEMA "+schema+" CASCADE") })

	address, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return newDatabase(t, store.Options{PostgresURL: address.String()})
}

func newDatabase(t testing.TB, options store.Options) Database {
	fake := clock.NewFake(Start)
	options.Clock = fake
	_, options.SkipChecks = t.(*testing.B)
	options.Logger = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	return Database{Options: options, Clock: fake}
}

func execute(t testing.TB, server, statement string) {
	t.Helper()
	ctx := context.Background() // the test's own has ended by clean-up time
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, statement); err != nil {
		t.Fatal(err)
	}
}

// Open opens the database, as one more process would, until the test ends.
func (db Database) Open(t testing.TB) *store.Store {
	t.Helper()
	st, err := store.Open(t.Context(), db.Options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := st.Close(); err != nil {
			t.Error(err)
		}
	})
	return st
}

// OpenVerified is Open, and fails the test if at its end a replay differs from the tables.
func (db Database) OpenVerified(t testing.TB) *store.Store {
	t.Helper()
	st := db.Open(t)
	t.Cleanup(func() {
		if _, err := st.Verify(context.Background(), nil); err != nil {
			t.Error(err)
		}
	})
	return st
}

// InOneBatch makes the commands of several calls share one batch, as they do under load, and returns
// when every call has. A sequential test otherwise makes only batches of one.
//
// Each call runs on a goroutine of its own, so it must not use t.Fatal. It starts once the call before it has queued
// a command or returned. Those first commands then run in the order given, however long they take, and nothing that
// they write is committed before the last has run. A call's later commands run as usual. On PostgreSQL each stream has
// its own batch. Nothing else may send commands to the store meanwhile.
func InOneBatch(st *store.Store, calls ...func()) { st.Together(calls...) }

// Flags are the command-line flags that name this database.
func (db Database) Flags() []string {
	if db.Options.PostgresURL != "" {
		return []string{"--database", db.Options.PostgresURL}
	}
	return []string{"--data", db.Options.Dir}
}
