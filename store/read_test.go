package store_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

func TestOneCallersReadsLeaveAConnectionForOthers(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		db.Options.Connections = store.MinConnections
		st := withSum(db.Open(t))
		const reads = 200
		flood := store.WithCaller(t.Context(), "looping")
		finish := make(chan struct{})
		var flooding sync.WaitGroup
		defer flooding.Wait()
		defer close(finish)
		for range reads {
			flooding.Go(func() {
				holdOn := func(store.Row) error {
					<-finish
					return nil
				}
				if err := st.Read(flood).Each(holdOn, "SELECT 1"); err != nil {
					t.Error(err)
				}
			})
		}
		testenv.Eventually(t, "the flood to take all that it may", func() bool {
			return st.WaitingReads("looping") == reads-(st.Readers()-1)
		})

		add(t, st, "a", 7)
		wantSum(t, st, 7)
		sum := func(r store.Reader) (int64, error) { return store.Counter(r, "p", "sum") }
		if got, err := store.Shared(t.Context(), st, "sum", sum); got != 7 || err != nil {
			t.Errorf("a shared read gave %d, %v", got, err)
		}
	})
}

func TestAReadGivesUpOnSilenceUnlessItIsALongOne(t *testing.T) {
	t.Parallel()
	const timeout = 500 * time.Millisecond
	st := storetest.Postgres(t).Open(t)
	st.SetReadTimeout(timeout)
	sleep := func(r store.Reader, d time.Duration) error {
		_, err := store.Value[int](r, fmt.Sprintf("SELECT 1 FROM pg_sleep(%f)", d.Seconds()))
		return err
	}
	for name, err := range map[string]error{
		"a read":     sleep(st.Read(t.Context()), time.Hour),
		"a snapshot": st.Snapshot(t.Context(), func(r store.Reader) error { return sleep(r, time.Hour) }),
	} {
		if problem.Code(err) != "storage_unavailable" || errors.Is(err, context.Canceled) ||
			!strings.Contains(err.Error(), "sent nothing for 500ms") {
			t.Errorf("%s that was never answered gave %v", name, err)
		}
	}
	if err := sleep(st.Read(store.WithLongReads(t.Context())), 2*timeout); err != nil {
		t.Errorf("a long read gave %v", err)
	}
}

func TestTimeSpentOnTheRowsDoesNotCountAgainstARead(t *testing.T) {
	t.Parallel()
	const timeout = 3 * time.Second
	st := storetest.Postgres(t).Open(t)
	st.SetReadTimeout(timeout)
	rows := 0
	visit := func(row store.Row) error {
		if rows == 0 {
			time.Sleep(timeout + 100*time.Millisecond)
		}
		return row.Scan(&rows) // Each row holds its own number.
	}
	err := st.Snapshot(t.Context(), func(r store.Reader) error {
		return r.Each(visit, "SELECT generate_series(1, 10000)")
	})
	if rows != 10000 || err != nil {
		t.Errorf("read %d rows, and got %v", rows, err)
	}
}
