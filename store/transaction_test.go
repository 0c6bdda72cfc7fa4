package store_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

// These tests borrow a table that no projection of theirs owns.
var slots = store.NewTable("counters", "stream, name, value").Replacing(2, "value")

// model is what the table should hold. Commands are serial, so they can share it.
type model map[string]int64

// steps appends an event, and then takes a few steps.
func (m model) steps(tx *store.Tx, random *rand.Rand) error {
	if err := tx.Append("x", echoed{}); err != nil {
		return err
	}
	for range random.IntN(5) {
		if err := m.step(tx, random); err != nil {
			return err
		}
	}
	return nil
}

// step makes one change or one check, in one of the ways that a transaction tells apart.
func (m model) step(tx *store.Tx, random *rand.Rand) error {
	name, value := fmt.Sprint("slot", random.IntN(4)), 1+random.Int64N(1000)
	switch random.IntN(8) {
	case 0:
		delete(m, name)
		return tx.Exec("DELETE FROM counters WHERE stream = ? AND name = ?", tx.Stream(), name)
	case 1:
		delete(m, name)
		const remove = "DELETE FROM counters WHERE stream = ? AND name = ? RETURNING value"
		_, err := store.Value[int64](tx, remove, tx.Stream(), name)
		return err
	case 2:
		return m.compare(tx, tx.Stream())
	case 3, 4:
		const query = "SELECT value FROM counters WHERE stream = ? AND name = ?"
		got, err := store.Value[int64](slots.Only(tx, "name", name), query, tx.Stream(), name)
		if err == nil && got != m[name] {
			return fmt.Errorf("%s is %d, want %d", name, got, m[name])
		}
		return err
	default:
		m[name] = value
		return slots.Put(tx, tx.Stream(), name, value)
	}
}

func (m model) compare(r store.Reader, stream string) error {
	got, err := store.Counters(r, stream, "slot", 10)
	want := map[string]int64{}
	for name, value := range m {
		want[name[len("slot"):]] = value
	}
	if err == nil && !maps.Equal(got, want) {
		return fmt.Errorf("the table holds %v, want %v", got, want)
	}
	return err
}

func TestHeldRowsBehaveAsIfEachWereWrittenAtOnce(t *testing.T) {
	errPlanned := errors.New("planned")
	failures := []func(*store.Tx) error{
		func(*store.Tx) error { return errPlanned },
		func(tx *store.Tx) error { return errors.Join(errPlanned, tx.Exec("DELETE FROM nowhere")) },
		func(tx *store.Tx) error {
			_, err := store.Value[int](tx, "SELECT 1 FROM nowhere")
			return errors.Join(errPlanned, err)
		},
	}
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		st := withSum(db.Open(t))
		models, appended := make([]model, 12), make([]int64, 12)
		var all sync.WaitGroup
		for seed := range 1200 {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			n := random.IntN(1 + seed/100) // so that streams begin in the middle of batches
			run := func(tx *store.Tx) error {
				after := model{}
				maps.Copy(after, models[n])
				if err := after.steps(tx, random); err != nil {
					return err
				}
				if ending := random.IntN(9); ending < len(failures) {
					return failures[ending](tx)
				}
				models[n] = after
				appended[n]++
				return nil
			}
			all.Go(func() {
				err := st.Do(t.Context(), store.Command{Stream: fmt.Sprint("p", n), Run: run})
				if err != nil && !errors.Is(err, errPlanned) {
					t.Errorf("seed %d: %v", seed, err)
				}
			})
		}
		all.Wait()
		for n, want := range models {
			r, stream := st.Read(t.Context()), fmt.Sprint("p", n)
			last, lastErr := store.LastSeq(r, stream)
			events, eventsErr := store.EventsAfter(r, stream, 0, 2000)
			err := errors.Join(want.compare(r, stream), lastErr, eventsErr)
			if err != nil || last != appended[n] || len(events) != int(last) {
				t.Errorf("%s has %d events and its head at %d, want %d: %v", stream, len(events), last, appended[n], err)
			}
		}
	})
}

func TestARowThatBreaksAConstraintCommitsNothing(t *testing.T) {
	once := store.NewTable("counters", "stream, name, value")
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		st := withSum(db.OpenVerified(t))
		for _, readsBack := range []bool{false, true} {
			err := do(t, st, func(tx *store.Tx) error {
				err := errors.Join(tx.Append("x", added{1}), once.Put(tx, "p", "twice", 1), once.Put(tx, "p", "twice", 2))
				if readsBack {
					_, _ = store.Counters(tx, "p", "", 10) // a command that ignores the error gains nothing
				}
				return err
			})
			if err == nil {
				t.Errorf("the command was answered as done (it read back: %v)", readsBack)
			}
		}
		wantSum(t, st, 0)
	})
}

func TestACommandAndAReplayCanWriteMoreThanTheyHold(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		st := withSum(db.OpenVerified(t))
		for _, ending := range []error{errors.New("no"), nil} {
			err := do(t, st, func(tx *store.Tx) error {
				for range 5000 {
					if err := addOne(tx); err != nil {
						return err
					}
				}
				return ending
			})
			if !errors.Is(err, ending) {
				t.Fatal(err)
			}
		}
		if _, err := st.Rebuild(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
		wantSum(t, st, 5000)
	})
}

func TestAPanicOutsideACommandFailsItsBatchAndFreesTheWriter(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		var panics atomic.Bool
		db.Options.Trace = func(query string, _ []any) {
			if strings.HasPrefix(query, "UPDATE heads") && panics.Swap(false) {
				panic("boom")
			}
		}
		st := withSum(db.OpenVerified(t))
		add(t, st, "x", 1)

		panics.Store(true)
		var first, second error
		storetest.InOneBatch(st,
			func() { first = do(t, st, addOne) },
			func() { second = do(t, st, addOne) },
		)
		panics.Store(true)
		alone := do(t, st, addOne) // A lone command runs on its caller's goroutine.
		for _, err := range []error{first, second, alone} {
			if !strings.Contains(fmt.Sprint(err), "a transaction panicked: boom") {
				t.Errorf("a command was answered with %v, want the panic", err)
			}
		}

		add(t, st, "x", 10)
		wantSum(t, st, 11)
	})
}
