package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/mattn/go-sqlite3"

	"github.com/sluice-console/sluice/internal/problem"
)

// Position is how far every stream had got at one moment.
type Position map[string]int64

// PositionOf reads how far every stream has got. It leaves out those with no event.
func PositionOf(r Reader) (Position, error) {
	return namedNumbers(r, "SELECT stream, seq FROM heads WHERE seq > 0")
}

// RequireAt fails if anything has been written since the position was read.
func RequireAt(r Reader, expected Position) error {
	now, err := PositionOf(r)
	if err != nil {
		return err
	}
	if !maps.Equal(now, expected) {
		return problem.New(problem.Conflict, "database_changed",
			"something wrote to the database meanwhile; stop it, and try again")
	}
	return nil
}

// Continues reports whether a stream in later is that stream in earlier, with any number of events added.
func Continues(later, earlier Reader, stream string) (bool, error) {
	end, _, err := One(earlier, scanHead, selectHead, stream)
	if err != nil {
		return false, err
	}
	if end.seq == 0 {
		return true, nil
	}
	hash, err := HashAt(later, stream, end.seq)
	if err != nil {
		return false, err
	}
	return bytes.Equal(hash, end.hash), nil
}

// Replace makes the database hold what source holds and nothing else, in one transaction.
// It changes nothing if a server is running on the database, or if that is no longer at expected.
func (s *Store) Replace(ctx context.Context, source Reader, expected Position) error {
	tables, err := currentTables(ctx)
	if err != nil {
		return err
	}
	admitServers := func() {}
	defer func() { admitServers() }()
	return s.db.transact(ctx, func(w Writer) error {
		if err := s.db.excludeWriters(w); err != nil {
			return err
		}
		if err := RequireAt(w, expected); err != nil {
			return err
		}
		if err := transfer(tables, source, w); err != nil {
			return err
		}
		if err := requireSame(tables, source, w); err != nil {
			return err
		}
		// This comes last, to catch a server that started meanwhile. One that starts now finds the new data.
		release, err := s.db.servers.exclude(ctx)
		if err != nil {
			return err
		}
		admitServers = release
		return nil
	})
}

func requireSame(tables []layout, source, written Reader) error {
	want, err := fingerprint(tables, source)
	if err != nil {
		return err
	}
	got, err := fingerprint(tables, written)
	if err != nil {
		return err
	}
	if got != want {
		return fmt.Errorf("%w: the rows read back differ from those written", ErrDamaged)
	}
	return nil
}

// SetAsideIfBroken moves a SQLite database that SQLite cannot read into a new folder beside it,
// whose path it returns. It returns "" where the database is sound, absent or on PostgreSQL.
func SetAsideIfBroken(ctx context.Context, options Options) (folder string, err error) {
	path := filepath.Join(options.Dir, sqliteFile)
	if _, err := os.Stat(path); options.PostgresURL != "" || errors.Is(err, os.ErrNotExist) {
		return "", nil
	}
	release, err := filePresence{options.Dir}.exclude(ctx)
	if err != nil {
		return "", err
	}
	defer release()
	broken, err := isBroken(ctx, path)
	if err != nil {
		return "", err
	}
	if !broken {
		return "", nil
	}
	folder, err = os.MkdirTemp(options.Dir, "damaged-")
	if err != nil {
		return "", err
	}
	for _, name := range []string{sqliteFile + "-shm", sqliteFile + "-wal", sqliteFile} {
		err := os.Rename(filepath.Join(options.Dir, name), filepath.Join(folder, name))
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return folder, err
		}
	}
	return folder, nil
}

func isBroken(ctx context.Context, path string) (bool, error) {
	pool := sqlitePool(path, "mode=ro", 1)
	defer pool.Close()
	var verdict string
	err := pool.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict)
	if e, ok := errors.AsType[sqlite3.Error](err); ok && (e.Code == sqlite3.ErrCorrupt || e.Code == sqlite3.ErrNotADB) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	return verdict != "ok", nil
}
