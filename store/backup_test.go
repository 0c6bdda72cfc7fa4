package store_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

func TestABackupCopiedIntoPlaceIsNotServed(t *testing.T) {
	st := withSum(storetest.SQLite(t).Open(t))
	dir := t.TempDir()
	add(t, st, "x", 1)
	if _, err := st.Backup(t.Context(), filepath.Join(dir, "sluice.db"), false); err != nil {
		t.Fatal(err)
	}
	_, err := store.Open(t.Context(), store.Options{Dir: dir})
	if err == nil || !strings.Contains(err.Error(), "use sluice restore") {
		t.Errorf("got %v", err)
	}
}
