package queue_test

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// unpack writes a stored database into a folder. Each is a backup.
func unpack(t *testing.T, stored, dir string) (path string) {
	t.Helper()
	packed := must(os.Open(stored))
	defer packed.Close()
	path = filepath.Join(dir, "stored.backup")
	if err := os.WriteFile(path, must(io.ReadAll(must(gzip.NewReader(packed)))), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func openStored(t *testing.T, stored string) *queuetest.World {
	t.Helper()
	db := storetest.SQLite(t)
	// This skips the restore rule, so the database opens as it was stored.
	must(store.UnpackBackup(t.Context(), unpack(t, stored, t.TempDir()), db.Options.Dir))
	return queuetest.New(t, db)
}

func storedDatabases() []string { return must(filepath.Glob("testdata/format-*.db.gz")) }

// withoutKindsIn drops from kinds those of which the world has an event.
func withoutKindsIn(w *queuetest.World, kinds []store.EventKind) []store.EventKind {
	held := must(store.All(w.Read(), func(row store.Row) (kind store.EventKind, err error) {
		err = row.Scan(&kind.Type, &kind.Version)
		return kind, err
	}, "SELECT DISTINCT type, version FROM events"))
	return slices.DeleteFunc(kinds, func(kind store.EventKind) bool { return slices.Contains(held, kind) })
}

func TestUpgradeDataHasEveryKindOfEvent(t *testing.T) {
	t.Parallel()
	missing := queuetest.New(t, storetest.SQLite(t)).Store.Schema().Kinds()
	for _, stored := range storedDatabases() {
		missing = withoutKindsIn(openStored(t, stored), missing)
	}
	if len(missing) > 0 {
		t.Errorf("no stored database has %v; add them to the story of TestMakeStoredDatabase, and make a new one", missing)
	}
}

func TestUpgradeFromEveryStoredDatabase(t *testing.T) {
	t.Parallel()
	for _, stored := range storedDatabases() {
		t.Run(filepath.Base(stored), func(t *testing.T) {
			w := openStored(t, stored)
			verified := must(w.Store.Verify(t.Context(), nil))
			if rebuilt := must(w.Store.Rebuild(t.Context(), nil)); rebuilt != verified || verified == 0 {
				t.Errorf("verified %d events and rebuilt from %d", verified, rebuilt)
			}
			restore(queuetest.New(t, storetest.SQLite(t)), unpack(t, stored, t.TempDir()))

			postgres := storetest.Postgres(t)
			must(w.CopyTo(t.Context(), postgres.Options))
			must(queuetest.New(t, postgres).Store.Rebuild(t.Context(), nil)) // and it is verified as the test ends
		})
	}
}
