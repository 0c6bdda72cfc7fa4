package storetest

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/migrations"
	"github.com/sluice-console/sluice/store"
)

// Running the migrations takes longer than most tests do. So the databases of this file are copies of one that
// was migrated once. A test of opening or migrating a database uses [Each], [SQLite] or [Postgres] instead.

// EachMigrated is [Each] on databases that already have their tables.
func EachMigrated(t *testing.T, test func(t *testing.T, db Database)) {
	t.Helper()
	onBoth(t, MigratedSQLite, migratedPostgres, test)
}

// sqliteTemplate holds the file of a migrated database, once a test of this process has made one.
var sqliteTemplate struct {
	sync.Mutex
	file []byte
}

// MigratedSQLite is [SQLite] with its tables already made.
func MigratedSQLite(t testing.TB) Database {
	t.Helper()
	db := SQLite(t)
	path := filepath.Join(db.Options.Dir, "sluice.db")

	sqliteTemplate.Lock()
	defer sqliteTemplate.Unlock()
	if sqliteTemplate.file != nil {
		check(t, os.WriteFile(path, sqliteTemplate.file, 0o600))
		return db
	}
	migrate(t, db)
	file, err := os.ReadFile(filepath.Clean(path))
	check(t, err)
	sqliteTemplate.file = file
	return db
}

// migratedPostgres makes a database that lasts as long as the test, on the server at SLUICE_TEST_POSTGRES.
func migratedPostgres(t testing.TB) Database {
	t.Helper()
	testenv.Slow(t, "it uses PostgreSQL")
	server := testenv.Setting(t, "SLUICE_TEST_POSTGRES", "the URL of a PostgreSQL database")
	name := "sluice_test_" + strings.ToLower(rand.Text())
	execute(t, server, "CREATE DATABASE "+name+" TEMPLATE "+postgresTemplate(t, server))
	t.Cleanup(func() { execute(t, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	return postgresNamed(t, server, name)
}

// postgresTemplate returns the name of a migrated database, and makes it if the server has none.
// It stays on the server for other packages' tests. Its name changes whenever a migration does.
func postgresTemplate(t testing.TB, server string) string {
	t.Helper()
	name := "sluice_template_" + migrationsDigest(t)
	conn, err := pgx.Connect(t.Context(), server)
	check(t, err)
	defer conn.Close(t.Context()) // This also releases the lock.
	_, err = conn.Exec(t.Context(), "SELECT pg_advisory_lock(hashtext($1))", name)
	check(t, err)

	var exists bool
	const query = "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)"
	check(t, conn.QueryRow(t.Context(), query, name).Scan(&exists))
	if exists {
		return name
	}
	// It gets its name last, so that an interrupted run leaves no template that is half made.
	draft := name + "_draft"
	migrate(t, postgresNamed(t, server, draft))
	execute(t, server, "ALTER DATABASE "+draft+" RENAME TO "+name)
	return name
}

func migrationsDigest(t testing.TB) string {
	t.Helper()
	files, err := fs.Glob(migrations.Files, "postgres/*.sql")
	check(t, err)
	digest := sha256.New()
	for _, file := range files {
		text, err := fs.ReadFile(migrations.Files, file)
		check(t, err)
		digest.Write(text)
	}
	return fmt.Sprintf("%.8x", digest.Sum(nil))
}

func postgresNamed(t testing.TB, server, name string) Database {
	t.Helper()
	address, err := url.Parse(server)
	check(t, err)
	address.Path = "/" + name
	return newDatabase(t, store.Options{PostgresURL: address.String()})
}

// migrate opens the database, which creates it and its tables, and closes it again.
func migrate(t testing.TB, db Database) {
	t.Helper()
	st, err := store.Open(t.Context(), db.Options)
	check(t, err)
	check(t, st.Close())
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
