package store_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/store"
)

func TestALongLogIsCopiedBeforeTheWriterMust(t *testing.T) {
	const content = 29 << 20 // between the early checkpoint's length and the writer's own
	dir := t.TempDir()
	st, err := store.Open(t.Context(), store.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	defer st.Close()
	err = do(t, st, func(tx *store.Tx) error {
		_, err := tx.PutBody("owner", make([]byte, content))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the database file to hold the body", func() bool {
		file, err := os.Stat(filepath.Join(dir, "sluice.db"))
		return err == nil && file.Size() > content
	})
}
