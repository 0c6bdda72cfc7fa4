package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
)

// A backup is a SQLite file with every table, whichever database it came from, and this one more.
const createLabel = "CREATE TABLE backup " +
	"(made_at INTEGER NOT NULL, events INTEGER NOT NULL, fingerprint TEXT NOT NULL) STRICT"

// Backup is what a backup says of itself.
type Backup struct {
	MadeAt time.Time `json:"made_at"`
	Events int64     `json:"events"`
	// fingerprint covers every row, since the chain does not cover credentials, or notice a lost body.
	fingerprint string
}

// Backup writes one moment of the database to path, blocking no writer. The file appears whole or
// not at all, and takes the place of nothing but an earlier backup. With verify, it must pass Verify first.
func (s *Store) Backup(ctx context.Context, path string, verify bool) (made Backup, err error) {
	ctx = WithLongReads(ctx)
	if err := requireReplaceable(ctx, path); err != nil {
		return made, err
	}
	dir, err := os.MkdirTemp(filepath.Dir(path), ".sluice-backup-")
	if err != nil {
		return made, fmt.Errorf("write in the folder of %s: %w", path, errors.Unwrap(err))
	}
	defer os.RemoveAll(dir)
	draft := filepath.Join(dir, sqliteFile)
	if err := createPrivate(draft); err != nil {
		return made, err
	}
	file, err := openScratch(ctx, dir)
	if err != nil {
		return made, err
	}
	made, err = s.writeBackup(ctx, file, verify)
	if err := errors.Join(err, file.close()); err != nil {
		return made, err
	}
	return made, moveDurably(draft, path)
}

func (s *Store) writeBackup(ctx context.Context, file *database, verify bool) (made Backup, err error) {
	made.MadeAt = s.Now() // read first, so that all before this time is in the backup
	err = file.transact(ctx, func(w Writer) error {
		tables, err := tablesOf(w)
		if err != nil {
			return err
		}
		if err := s.Snapshot(ctx, func(r Reader) error { return transfer(tables, r, w) }); err != nil {
			return err
		}
		made.Events, err = CountEvents(w)
		if err != nil {
			return err
		}
		made.fingerprint, err = fingerprint(tables, w)
		if err != nil {
			return err
		}
		if err := w.Exec(createLabel); err != nil {
			return err
		}
		return w.Exec("INSERT INTO backup VALUES (?, ?, ?)", made.MadeAt, made.Events, made.fingerprint)
	})
	if err != nil {
		return made, err
	}
	if verify {
		_, err = (&Store{db: file, schema: s.schema}).Verify(ctx, nil)
	}
	return made, err
}

// CountEvents is the number of events in all streams.
func CountEvents(r Reader) (int64, error) {
	return Value[int64](r, "SELECT CAST(coalesce(sum(seq), 0) AS BIGINT) FROM heads")
}

// fingerprint is stored in backups, so how it is computed must never change.
func fingerprint(tables []layout, r Reader) (string, error) {
	sum := sha256.New()
	for _, l := range tables {
		fmt.Fprintf(sum, "table %s\n", l.table)
		for row, err := range l.rows(r) {
			if err != nil {
				return "", err
			}
			for _, value := range row {
				switch value.(type) {
				case string, []byte:
					fmt.Fprintf(sum, "%d:%s,", sizeOf([]any{value}), value)
				default:
					fmt.Fprintf(sum, "%v,", value)
				}
			}
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

func requireReplaceable(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return problem.New(problem.Invalid, "invalid", "%s is not a file; name the file to write", path)
	case info.Size() > 0 && inspect(ctx, path, func(Reader, Backup) error { return nil }) != nil:
		return problem.New(problem.Conflict, "name_taken",
			"%s exists and is not a backup of Sluice; choose another name", path)
	default:
		return nil
	}
}

// inspect opens a backup without changing or locking it, and reads its label.
func inspect(ctx context.Context, path string, read func(Reader, Backup) error) error {
	pool := sqlitePool(path, "mode=ro&immutable=1", 1)
	defer pool.Close()
	r := newSQLite(pool, pool).on(ctx, pool)
	label, found, err := One(r, func(row Row) (b Backup, err error) {
		err = row.Scan(&b.MadeAt, &b.Events, &b.fingerprint)
		return b, err
	}, "SELECT made_at, events, fingerprint FROM backup")
	if err != nil || !found { // whatever SQLite says of such a file would not help
		return errors.Join(ctx.Err(), errors.New("it is not a file that sluice backup wrote, or not the whole of one"))
	}
	return read(r, label)
}

func moveDurably(from, to string) error {
	if err := syncPath(from); err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return err
	}
	_ = syncPath(filepath.Dir(to)) // not every system can sync a folder
	return nil
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
