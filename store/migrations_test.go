package store_test

import (
	"context"
	"sync"
	"testing"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

// These list whatever could let a statement reach a table that it does not name.
const (
	sqliteIndirections = `SELECT name FROM sqlite_schema WHERE type IN ('view', 'trigger')
		UNION ALL SELECT name FROM sqlite_schema t
		WHERE type = 'table' AND EXISTS (SELECT 1 FROM pragma_foreign_key_list(t.name))`
	postgresIndirections = `SELECT CAST(relname AS TEXT) FROM pg_class c
		WHERE relnamespace = CAST(current_schema() AS regnamespace)
		AND (relkind IN ('v', 'm') OR relhastriggers OR relhasrules)` // a foreign key is a trigger too
)

// Held rows are sent before a statement that names their table, so no statement may reach it in another way.
func TestTheMigrationsHaveNoViewTriggerOrForeignKey(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		st := db.Open(t)
		query := sqliteIndirections
		if db.Options.PostgresURL != "" {
			query = postgresIndirections
		}
		find := func() []string {
			names, err := store.All(st.Read(t.Context()), store.Column[string], query)
			if err != nil {
				t.Fatal(err)
			}
			return names
		}
		if names := find(); len(names) > 0 {
			t.Errorf("found a view, trigger or foreign key: %v", names)
		}

		err := do(t, st, func(tx *store.Tx) error {
			return tx.Exec("CREATE VIEW a_view AS SELECT 1; CREATE TABLE a_child (name TEXT REFERENCES projects (name))")
		})
		if names := find(); err != nil || len(names) < 2 {
			t.Errorf("the test finds only %v of a view and a foreign key (%v)", names, err)
		}
	})
}

// A nightly backup may run the new binary before the old server has been restarted.
func TestADatabaseIsNotUpgradedUnderARunningServer(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		testenv.Slow(t, "it waits twice for a lock")
		older := db.Open(t)
		const forgetLast = "DELETE FROM goose_db_version WHERE version_id = (SELECT max(version_id) FROM goose_db_version)"
		if err := do(t, older, func(tx *store.Tx) error { return tx.Exec(forgetLast) }); err != nil {
			t.Fatal(err)
		}
		ctx, stop := context.WithCancel(t.Context())
		var serving sync.WaitGroup
		defer serving.Wait()
		defer stop()
		serving.Go(func() { older.MarkServing(ctx) })
		testenv.Eventually(t, "the server's mark", func() bool { return older.RequireNoServer(ctx) != nil })

		if _, err := store.Open(ctx, db.Options); problem.Code(err) != "server_running" {
			t.Errorf("opening it gave %v, want server_running", err)
		}
	})
}
