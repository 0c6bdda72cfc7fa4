package queue_test

import (
	"os"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/store/storetest"
)

// The first release's own binary copied format-1.db.gz into PostgreSQL, and pg_dump wrote the result as INSERTs.
// Only the schema's name and the session's settings were taken out. So here PostgreSQL's migrations work on old
// rows, which they never do in a copy that today's code makes.
func TestUpgradeFromTheFirstReleaseOnPostgres(t *testing.T) {
	t.Parallel()
	db := storetest.Postgres(t)
	dump := must(os.ReadFile(decompress(t, "testdata/format-1.postgres.sql.gz")))
	conn := must(pgx.Connect(t.Context(), db.Options.PostgresURL))
	defer conn.Close(t.Context())
	must(conn.Exec(t.Context(), string(dump)))

	w := queuetest.New(t, db)
	verified := must(w.Store.Verify(t.Context(), nil))
	if onSQLite := must(openStored(t, "testdata/format-1.db.gz").Store.Verify(t.Context(), nil)); verified != onSQLite {
		t.Errorf("it verified %d events, and on SQLite %d", verified, onSQLite)
	}

	// The first sweep writes to the upgraded rows, and they are verified again when the test ends.
	w.Advance(72 * time.Hour)
	if applied := len(w.Events("experiments.rules_applied")); applied != 1 {
		t.Errorf("the stored reports were assessed again %d times, want once", applied)
	}
}
