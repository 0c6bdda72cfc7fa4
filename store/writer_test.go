package store_test

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

func TestACommandIsAnsweredBeforeTheTelemetryBehindItRuns(t *testing.T) {
	st := withSum(storetest.SQLite(t).Open(t))
	var both sync.WaitGroup
	err := do(t, st, func(tx *store.Tx) error {
		both.Go(func() {
			_ = st.Do(t.Context(), store.Command{Stream: "p", Telemetry: true, Run: func(*store.Tx) error {
				wantSum(t, st, 1) // as another connection sees it
				return nil
			}})
		})
		for st.Waiting() == 0 {
			runtime.Gosched()
		}
		return tx.Append("x", added{1})
	})
	both.Wait()
	if err != nil {
		t.Error(err)
	}
}

func TestTelemetryGetsItsTurnWhileCommandsNeverStop(t *testing.T) {
	st := withSum(storetest.SQLite(t).Open(t))
	var all sync.WaitGroup
	var heard atomic.Bool
	var relay func(*store.Tx) error
	commands := 0
	relay = func(tx *store.Tx) error { // each leaves another waiting, so the queue is never empty
		commands++
		if heard.Load() || commands == 100_000 {
			return nil
		}
		if commands == 1 {
			all.Go(func() {
				_ = st.Do(t.Context(), store.Command{Stream: "p", Telemetry: true, Run: func(*store.Tx) error {
					heard.Store(true)
					return nil
				}})
			})
		}
		all.Go(func() { _ = do(t, st, relay) })
		for st.Waiting() < 2 {
			runtime.Gosched()
		}
		return tx.Append("x", added{1})
	}
	all.Go(func() { _ = do(t, st, relay) })
	all.Wait()
	if commands == 100_000 {
		t.Error("the telemetry ran only once the commands had stopped")
	}
}

func TestALargeCommandEndsItsBatch(t *testing.T) {
	st := withSum(storetest.SQLite(t).Open(t))
	var next sync.WaitGroup
	content := make([]byte, 600_000)
	err := do(t, st, func(tx *store.Tx) error {
		next.Go(func() {
			_ = do(t, st, func(*store.Tx) error {
				wantSum(t, st, 1) // Another connection sees this only once the first batch is committed.
				return nil
			})
		})
		for st.Waiting() == 0 {
			runtime.Gosched()
		}
		if _, err := tx.PutBody("x", content); err != nil {
			return err
		}
		return tx.Append("x", added{1})
	})
	next.Wait()
	if err != nil {
		t.Error(err)
	}
}
