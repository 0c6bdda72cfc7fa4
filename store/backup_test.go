package store_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

func TestABackupCopiedIntoPlaceIsNotServed(t *testing.T) {
	st, dir := withSum(storetest.SQLite(t).Open(t)), t.TempDir()
	add(t, st, "x", 1)
	if _, err := st.Backup(t.Context(), filepath.Join(dir, "sluice.db"), false); err != nil {
		t.Fatal(err)
	}
	if _, err := store.Open(t.Context(), store.Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), "use sluice restore") {
		t.Errorf("got %v", err)
	}
}
