package store_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

// These tests borrow a table that no projection of theirs owns.
var slots = store.NewTable("counters", "stream, name, value").Replacing(2, "value")

// shelf is what the table should hold. Commands are serial, so they can share it.
type shelf map[string]int64

// step makes one change or one check, in one of the ways that a transaction tells apart.
func (s shelf) step(tx *store.Tx, random *rand.Rand) error {
	name, value := fmt.Sprint("slot", random.IntN(4)), 1+random.Int64N(1000)
	switch random.IntN(8) {
	case 0:
		delete(s, name)
		return tx.Exec("DELETE FROM counters WHERE stream = ? AND name = ?", tx.Stream(), name)
	case 1:
		delete(s, name)
		_, err := store.Value[int64](tx, "DELETE FROM counters WHERE stream = ? AND name = ? RETURNING value", tx.Stream(), name)
		return err
	case 2:
		return s.compare(tx, tx.Stream())
	case 3, 4:
		got, err := store.Value[int64](slots.Only(tx, "name", name), "SELECT value FROM counters WHERE stream = ? AND name = ?", tx.Stream(), name)
		if err == nil && got != s[name] {
			return fmt.Errorf("%s is %d, want %d", name, got, s[name])
		}
		return err
	default:
		s[name] = value
		return slots.Put(tx, tx.Stream(), name, value)
	}
}

func (s shelf) compare(r store.Reader, stream string) error {
	got, err := store.Counters(r, stream, "slot", 10)
	want := map[string]int64{}
	for name, value := range s {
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
		shelves, appended := make([]shelf, 12), make([]int64, 12)
		var all sync.WaitGroup
		for seed := range 1200 {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			n := random.IntN(1 + seed/100) // so that streams begin in the middle of batches
			run := func(tx *store.Tx) error {
				after := shelf{}
				maps.Copy(after, shelves[n])
				err := tx.Append("x", echoed{})
				for i := random.IntN(5); i > 0 && err == nil; i-- {
					err = after.step(tx, random)
				}
				if ending := random.IntN(9); err == nil && ending < len(failures) {
					return failures[ending](tx)
				}
				shelves[n], appended[n] = after, appended[n]+1
				return err
			}
			all.Go(func() {
				if err := st.Do(t.Context(), store.Command{Stream: fmt.Sprint("p", n), Run: run}); err != nil && !errors.Is(err, errPlanned) {
					t.Errorf("seed %d: %v", seed, err)
				}
			})
		}
		all.Wait()
		for n, want := range shelves {
			r, stream := st.Read(t.Context()), fmt.Sprint("p", n)
			last, lastErr := store.LastSeq(r, stream)
			events, eventsErr := store.EventsAfter(r, stream, 0, 2000)
			if err := errors.Join(want.compare(r, stream), lastErr, eventsErr); err != nil || last != appended[n] || len(events) != int(last) {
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
			err := do(t, st, func(tx *store.Tx) (err error) {
				for i := 0; i < 5000 && err == nil; i++ {
					err = tx.Append("x", added{1})
				}
				return errors.Join(err, ending)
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
