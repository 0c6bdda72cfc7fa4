package store_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

func TestSQLiteSyncsFullyOnMacOS(t *testing.T) {
	t.Parallel()
	st := storetest.SQLite(t).Open(t)
	check := func(r store.Reader) error {
		on, err := store.Value[bool](r, "SELECT fullfsync FROM pragma_fullfsync")
		if err == nil && !on {
			return errors.New("fullfsync is off")
		}
		return err
	}
	if err := do(t, st, func(tx *store.Tx) error { return check(tx) }); err != nil {
		t.Errorf("the writer: %v", err)
	}
	if err := check(st.Read(t.Context())); err != nil {
		t.Errorf("a reader, which may checkpoint: %v", err)
	}
}

func TestPostgresAnalyzesATableThatHasGrown(t *testing.T) {
	t.Parallel()
	st := withSum(storetest.Postgres(t).Open(t))
	err := do(t, st, func(tx *store.Tx) error {
		for n := range 1000 {
			if err := tx.Append(fmt.Sprint(n), echoed{}); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	analyses := func(table string) int { // Autovacuum's are counted elsewhere.
		count, err := store.Value[int](st.Read(t.Context()), "SELECT pg_stat_get_analyze_count(to_regclass(?))", table)
		if err != nil {
			t.Fatal(err)
		}
		return count
	}
	testenv.Eventually(t, "the events to be analyzed", func() bool { return analyses("events") > 0 })
	if analyses("reviews") > 0 {
		t.Error("an empty table was analyzed, so PostgreSQL will plan as if it stayed empty")
	}
}
