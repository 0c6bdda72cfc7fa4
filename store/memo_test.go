package store_test

import (
	"errors"
	"testing"

	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

// The checks of contracts are off here, since they would load every row again.
func TestARowIsRecalledByLaterBatchesUntilAnybodyElseWrites(t *testing.T) {
	type key struct{}
	db := storetest.SQLite(t)
	db.Options.SkipChecks = true
	st := withSum(db.Open(t))
	otherProcess := withSum(db.Open(t))
	recall := func() (loaded bool) {
		t.Helper()
		err := do(t, st, func(tx *store.Tx) error {
			_, err := store.Recall(tx, key{}, func() (bool, error) {
				loaded = true
				return true, nil
			})
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		return loaded
	}

	recall()
	add(t, st, "x", 1)
	if recall() {
		t.Error("the row was loaded again, although only this store had written")
	}
	for name, write := range map[string]func(){
		"another process": func() { add(t, otherProcess, "x", 1) },
		"a failed command": func() {
			_ = do(t, st, func(*store.Tx) error { return errors.New("no") })
		},
		"a command on another stream": func() {
			_ = st.Do(t.Context(), store.Command{Stream: "other", Run: func(*store.Tx) error { return nil }})
		},
		"a rebuild": func() {
			if _, err := st.Rebuild(t.Context(), nil); err != nil {
				t.Error(err)
			}
		},
	} {
		write()
		if !recall() {
			t.Errorf("the row was still recalled after %s", name)
		}
	}
}

func TestTwoProcessesThatTakeTurnsLoseNoCount(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		db.Options.SkipChecks = true
		stores := []*store.Store{withSum(db.Open(t)), withSum(db.Open(t))}
		for i := range 20 {
			add(t, stores[i/2%2], "x", 1)
		}
		wantSum(t, stores[0], 20)
	})
}
