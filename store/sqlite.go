package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mattn/go-sqlite3"
	"github.com/pressly/goose/v3"
)

const (
	sqliteFile = "sluice.db"

	sqliteCommon  = "_busy_timeout=10000&_stmt_cache_size=256&_mutex=no" // database/sql never shares a connection
	sqliteWriter  = "_journal_mode=WAL&_synchronous=FULL&_cache_size=-16000&_secure_delete=true"
	sqliteReader  = "_query_only=true&_synchronous=FULL" // since a reader also checkpoints
	sqliteScratch = "_journal_mode=OFF&_synchronous=OFF&_cache_size=-32000"
)

func openSQLite(ctx context.Context, dir string) (*database, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data folder: %w", err)
	}
	path := filepath.Join(dir, sqliteFile)
	d := newSQLite(sqlitePool(path, sqliteWriter, 1), sqlitePool(path, sqliteReader, max(4, runtime.GOMAXPROCS(0))))
	d.servers = filePresence{dir}
	d.dataVersion = "PRAGMA data_version"
	d.checkWritable = d.checkSQLiteWritable
	d.purge = func(ctx context.Context) error { return emptyWAL(ctx, path) }
	d.checkpoint = func(ctx context.Context) error { return checkpointEarly(ctx, d.readers) }
	if err := d.prepareSQLite(ctx, path); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), d.close())
	}
	return d, nil
}

func (d *database) prepareSQLite(ctx context.Context, path string) error {
	if err := migrateSQLite(ctx, d.writers, path); err != nil {
		return err
	}
	return refuseBackup(d.on(ctx, d.writers))
}

// emptyScratch holds the file of a scratch database that has only been migrated. Copying it is far quicker than
// migrating again, which matters to a process that makes many, as a package's tests do.
var emptyScratch atomic.Pointer[[]byte]

// openScratch makes a throwaway database in dir, with no durability.
func openScratch(ctx context.Context, dir string) (*database, error) {
	path := filepath.Join(dir, sqliteFile)
	if err := createScratch(ctx, path); err != nil {
		return nil, err
	}
	pool := sqlitePool(path, sqliteScratch, 1)
	return newSQLite(pool, pool), nil
}

func createScratch(ctx context.Context, path string) error {
	if file := emptyScratch.Load(); file != nil {
		return os.WriteFile(path, *file, 0o600)
	}
	pool := sqlitePool(path, sqliteScratch, 1)
	migrateErr := migrate(ctx, pool, goose.DialectSQLite3, "sqlite", filePresence{filepath.Dir(path)})
	if err := errors.Join(migrateErr, pool.Close()); err != nil {
		return err
	}
	file, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return err
	}
	emptyScratch.Store(&file)
	return nil
}

func newSQLite(writers, readers *sql.DB) *database {
	return &database{
		writers:   writers,
		readers:   readers,
		readSlots: newReadSlots(readers.Stats().MaxOpenConnections),
		rebind:    hidePlaceholders,
		inProcess: true,
		begin:     "BEGIN IMMEDIATE",
		pollEvery: 100 * time.Millisecond,
	}
}

// hidePlaceholders keeps SQLite from planning by the values that are bound, as it does for LIMIT ? and
// for most "column = ?". It would then compile such a statement again on every use.
func hidePlaceholders(query string) string {
	if strings.HasPrefix(query, "INSERT") {
		return query
	}
	return strings.ReplaceAll(query, "?", "+?")
}

func sqlitePool(path, settings string, size int) *sql.DB {
	name := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?" + sqliteCommon + "&" + settings
	pool := sql.OpenDB(sqliteConnector(name))
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	return pool
}

// sqliteDriver sets the pragmas that a connection string cannot. Savepoint journals stay in memory,
// and checkpoints come every 32 MB instead of 4, so a page that many commits touch is copied less often.
// On macOS only fullfsync makes a sync reach the disk. Other systems ignore it.
var sqliteDriver = &sqlite3.SQLiteDriver{ConnectHook: func(conn *sqlite3.SQLiteConn) error {
	const pragmas = "PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 8000; " +
		"PRAGMA journal_size_limit = 67108864; PRAGMA fullfsync = ON"
	_, err := conn.Exec(pragmas, nil)
	return err
}}

type sqliteConnector string

func (name sqliteConnector) Connect(context.Context) (driver.Conn, error) {
	return sqliteDriver.Open(string(name))
}

func (sqliteConnector) Driver() driver.Driver { return sqliteDriver }

// migrateSQLite takes its lock on a second, empty database, which works on every system
// and is released if the process dies.
func migrateSQLite(ctx context.Context, db *sql.DB, path string) error {
	lock := sqlitePool(path+".lock", "_txlock=exclusive", 1)
	defer lock.Close()
	held, err := lock.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = held.Rollback() }()

	if err := createPrivate(path); err != nil {
		return err
	}
	return migrate(ctx, db, goose.DialectSQLite3, "sqlite", filePresence{filepath.Dir(path)})
}

// createPrivate makes a new database file readable by its owner alone. It never opens an
// existing one: closing any descriptor would drop this process's SQLite locks on it.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}
