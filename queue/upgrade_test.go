package queue_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sluice-console/sluice/queue"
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

// storedDatabases lists the compressed backups that TestMakeStoredDatabase wrote, in this and earlier versions.
func storedDatabases() []string { return must(filepath.Glob("testdata/format-*.db.gz")) }

// decompress writes a stored database or export to a temporary file, and returns that file's path.
func decompress(t *testing.T, stored string) string {
	t.Helper()
	compressed := must(os.Open(stored))
	defer compressed.Close()
	backup := must(io.ReadAll(must(gzip.NewReader(compressed))))
	path := filepath.Join(t.TempDir(), "stored.backup")
	if err := os.WriteFile(path, backup, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// openStored opens a stored database as an upgrade would: it is migrated, but gets none of the events of a restore.
func openStored(t *testing.T, stored string) *queuetest.World {
	t.Helper()
	db := storetest.SQLite(t)
	must(store.UnpackBackup(t.Context(), decompress(t, stored), db.Options.Dir))
	return queuetest.New(t, db)
}

// missingKinds returns those of kinds of which the database has no event.
func missingKinds(w *queuetest.World, kinds []store.EventKind) []store.EventKind {
	scanKind := func(row store.Row) (kind store.EventKind, err error) {
		err = row.Scan(&kind.Type, &kind.Version)
		return kind, err
	}
	present := must(store.All(w.Read(), scanKind, "SELECT DISTINCT type, version FROM events"))
	return slices.DeleteFunc(kinds, func(kind store.EventKind) bool { return slices.Contains(present, kind) })
}

func TestUpgradeDataHasEveryKindOfEvent(t *testing.T) {
	t.Parallel()
	missing := queuetest.New(t, storetest.SQLite(t)).Store.Schema().Kinds()
	for _, stored := range storedDatabases() {
		missing = missingKinds(openStored(t, stored), missing)
	}
	if len(missing) > 0 {
		t.Errorf("no stored database has %v; add them to the story of TestMakeStoredDatabase, and make a new one",
			missing)
	}
}

// Every stored database must verify, rebuild, restore, and copy to PostgreSQL.
func TestUpgradeFromEveryStoredDatabase(t *testing.T) {
	t.Parallel()
	for _, stored := range storedDatabases() {
		t.Run(filepath.Base(stored), func(t *testing.T) {
			w := openStored(t, stored)
			verified := must(w.Store.Verify(t.Context(), nil))
			rebuilt := must(w.Store.Rebuild(t.Context(), nil))
			if rebuilt != verified || verified == 0 {
				t.Errorf("verified %d events and rebuilt from %d", verified, rebuilt)
			}

			restore(queuetest.New(t, storetest.SQLite(t)), decompress(t, stored))

			// The copy is verified when the test ends, like every database that queuetest opens.
			postgres := storetest.Postgres(t)
			must(w.CopyTo(t.Context(), postgres.Options))
			must(queuetest.New(t, postgres).Store.Rebuild(t.Context(), nil))
		})
	}
}

// An export is verified by wording each event again, so a released event's description must never change.
// The first release's own binary wrote these exports from format-1.db.gz, which has every kind of its events.
func TestTheExportsOfAReleaseStillVerify(t *testing.T) {
	t.Parallel()
	exports := must(filepath.Glob("testdata/format-*.jsonl.gz"))
	if len(exports) == 0 {
		t.Fatal("there is no stored export")
	}
	for _, stored := range exports {
		export := must(os.ReadFile(decompress(t, stored)))
		if _, err := (queue.ExportCheck{}).Run(bytes.NewReader(export)); err != nil {
			t.Errorf("%s: %v. Keep the released Describe, and give pages other words in views.EventWords", stored, err)
		}
	}
}
