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
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

type added struct{ N int64 }

func (added) EventType() string  { return "test.added" }
func (a added) Describe() string { return fmt.Sprint("added ", a.N) }

type echoed struct{}

func (echoed) EventType() string { return "echo.made" }
func (echoed) Describe() string  { return "echoed" }

// withSum registers a projection that keeps a sum, and a reaction to every 100 that is added.
func withSum(st *store.Store) *store.Store {
	store.Declare[echoed](st.Schema())
	store.Project(st.Schema(), func(w store.Writer, e store.Event, a added) error {
		return store.Count(w, e.Stream, "sum", a.N)
	})
	store.React(st.Schema(), func(tx *store.Tx, e store.Event, a added) error {
		if a.N != 100 {
			return nil
		}
		return tx.Append(e.Subject, echoed{})
	})
	return st
}

func do(t *testing.T, st *store.Store, run func(*store.Tx) error) error {
	return st.Do(t.Context(), store.Command{Stream: "p", Actor: "person:dana", Run: run})
}

func add(t *testing.T, st *store.Store, subject string, n int64) {
	t.Helper()
	if err := do(t, st, func(tx *store.Tx) error { return tx.Append(subject, added{n}) }); err != nil {
		t.Error(err)
	}
}

func wantSum(t *testing.T, st *store.Store, want int64) {
	t.Helper()
	if got, err := store.Counter(st.Read(t.Context()), "p", "sum"); got != want || err != nil {
		t.Errorf("the sum is %d (%v), want %d", got, err, want)
	}
}

func TestNeighboursInABatchDoNotShareFailures(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		st := withSum(db.OpenVerified(t))
		no := errors.New("no")
		endings := []struct {
			end  func(*store.Tx) error
			want string
		}{
			{func(*store.Tx) error { return nil }, "<nil>"},
			{func(*store.Tx) error { return store.Refuse(no) }, "no"},
			{func(*store.Tx) error { return no }, "no"},
			{func(*store.Tx) error { panic("boom") }, "panicked: boom"},
			{func(tx *store.Tx) error { return tx.Exec("DELETE FROM nowhere") }, "nowhere"},
		}
		var all sync.WaitGroup
		for i := range 100 {
			all.Go(func() {
				ending := endings[i%len(endings)]
				err := do(t, st, func(tx *store.Tx) error {
					if err := tx.Append("x", added{1}); err != nil {
						return err
					}
					return ending.end(tx)
				})
				if !strings.Contains(fmt.Sprint(err), ending.want) {
					t.Errorf("got %v, want %s", err, ending.want)
				}
			})
		}
		all.Wait()
		wantSum(t, st, 40) // the successes and the refusals
	})
}

func TestCommandsOfTwoProcessesAreSerial(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		stores := []*store.Store{withSum(db.OpenVerified(t)), withSum(db.Open(t))}
		var all sync.WaitGroup
		for i := range 60 {
			all.Go(func() {
				err := do(t, stores[i%2], func(tx *store.Tx) error {
					sum, err := store.Counter(tx, "p", "sum")
					if err != nil {
						return err
					}
					if sum >= 25 {
						return nil
					}
					return tx.Append("x", added{1})
				})
				if err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		wantSum(t, stores[0], 25)
	})
}

func TestAWaiterWakesForAnotherProcess(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		waiting, writing := withSum(db.Open(t)), withSum(db.Open(t))
		mine, other := waiting.Watch("p", "mine"), waiting.Watch("p", "other")
		defer mine.Close()
		defer other.Close()
		add(t, writing, "mine", 1)
		<-mine.Changed
		wantSum(t, waiting, 1)
		if len(other.Changed) > 0 {
			t.Error("a watcher of another subject woke")
		}
	})
}

func TestShutdownReleasesWaiters(t *testing.T) {
	st := storetest.SQLite(t).Open(t)
	err := st.Await(t.Context(), "p", "x", time.Hour, func() (bool, error) {
		st.ReleaseWaiters()
		return false, nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestAnAbandonedCommandNeverRuns(t *testing.T) {
	st := withSum(storetest.SQLite(t).OpenVerified(t))
	err := do(t, st, func(*store.Tx) error { // holds the writer, so the inner command must wait
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		return st.Do(ctx, store.Command{Stream: "p", Run: addOne})
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	add(t, st, "x", 1)
	wantSum(t, st, 1)
}

func TestTimeNeverRunsBackwards(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		st := withSum(db.OpenVerified(t))
		add(t, st, "x", 1)
		db.Clock.Advance(-time.Hour)
		add(t, st, "x", 1)
		events, err := store.History(st.Read(t.Context()), "p", "x", 10)
		if err != nil || len(events) != 2 || !events[1].Time.Equal(storetest.Start) {
			t.Errorf("got %v, %v", events, err)
		}
	})
}

func TestReactionsCommitWithTheirCauseAndAreNotReplayed(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		st := withSum(db.OpenVerified(t))
		add(t, st, "x", 100)
		if count, err := st.Rebuild(t.Context(), nil); count != 2 || err != nil {
			t.Fatalf("replayed %d events, %v", count, err)
		}
		events, _ := store.EventsAfter(st.Read(t.Context()), "p", 0, 10)
		if len(events) != 2 || events[1].Type != "echo.made" || events[1].Actor != store.SystemActor {
			t.Errorf("got %v", events)
		}
	})
}

func TestVerifyNamesTheFirstDifference(t *testing.T) {
	for _, c := range []struct {
		tamper, want string
		mendable     bool
	}{
		{
			`UPDATE events SET data = '{"N":9}' WHERE seq = 2`,
			"event 2 of stream p (test.added) does not match its hash", false,
		},
		{`UPDATE events SET actor = 'person:omar' WHERE seq = 1`, "event 1 of stream p", false},
		{`DELETE FROM events WHERE seq = 2`, "event 2 of stream p is missing", false},
		{`DELETE FROM events WHERE seq = 3`, "stream p ends at event 2", false},
		{`UPDATE counters SET value = 9`, "table counters: row [p sum] has value = 9, and the log gives 3", true},
		{`DELETE FROM counters`, "row [p sum] is missing", true},
		{`INSERT INTO counters VALUES ('p', 'zed', 1)`, "row [p zed] is not in the log", true},
	} {
		t.Run(c.want, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, db storetest.Database) {
				st := withSum(db.Open(t))
				for range 3 {
					add(t, st, "x", 1)
				}
				if err := do(t, st, func(tx *store.Tx) error { return tx.Exec(c.tamper) }); err != nil {
					t.Fatal(err)
				}
				_, err := st.Verify(t.Context(), nil)
				if !errors.Is(err, store.ErrDamaged) || !strings.Contains(err.Error(), c.want) {
					t.Errorf("Verify: %v", err)
				}
				if _, err := st.Rebuild(t.Context(), nil); (err == nil) != c.mendable {
					t.Errorf("Rebuild: %v", err)
				}
				wantSum(t, st, 3)
			})
		})
	}
}

func TestAChangedBodyIsNeverReturned(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		st := db.Open(t)
		var digest string
		err := do(t, st, func(tx *store.Tx) (err error) {
			digest, err = tx.PutBody("x", []byte("pay 1"))
			if err != nil {
				return err
			}
			return tx.Exec("UPDATE bodies SET data = ?", []byte("pay 9"))
		})
		if err != nil {
			t.Fatal(err)
		}
		_, _, readErr := store.Body(st.Read(t.Context()), "p", "x", digest)
		_, verifyErr := st.Verify(t.Context(), nil)
		if !errors.Is(readErr, store.ErrDamaged) || !errors.Is(verifyErr, store.ErrDamaged) {
			t.Errorf("Body: %v; Verify: %v", readErr, verifyErr)
		}
	})
}

func TestSearchLog(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		st := withSum(db.OpenVerified(t))
		for i, n := range []int64{1, 100, 1, 1} { // the 100 is echoed as event 3
			add(t, st, fmt.Sprint("s", i%2), n)
			db.Clock.Advance(time.Hour)
		}
		for want, search := range map[string]store.Search{
			"[5 4] 4":   {Limit: 2},
			"[3 2] 2":   {Limit: 2, Before: 4},
			"[3] 0":     {Limit: 9, TypePrefix: "echo."},
			"[5 2] 0":   {Limit: 9, Subject: "s1", ActorName: "dana"},
			"[] 0":      {Limit: 9, ActorName: "d_na"},
			"[4 3 2] 0": {Limit: 9, From: storetest.Start.Add(time.Hour), Until: storetest.Start.Add(3 * time.Hour)},
		} {
			events, next, err := store.SearchLog(st.Read(t.Context()), "p", search)
			seqs := []int64{}
			for _, e := range events {
				seqs = append(seqs, e.Seq)
			}
			if got := fmt.Sprint(seqs, next); got != want || err != nil {
				t.Errorf("%+v: got %s, %v; want %s", search, got, err, want)
			}
		}
	})
}

func TestUnstorableTextIsTheCallersFault(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		if _, err := store.History(db.Open(t).Read(t.Context()), "p", "a\x00b", 1); !problem.Is(err, problem.Invalid) {
			t.Errorf("got %v", err)
		}
	})
}

func TestANewerDatabaseIsRefused(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		err := do(t, db.Open(t), func(tx *store.Tx) error {
			return tx.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)")
		})
		if err != nil {
			t.Fatal(err)
		}
		_, err = store.Open(t.Context(), db.Options)
		if err == nil || !strings.Contains(err.Error(), "run a newer Sluice") {
			t.Errorf("got %v", err)
		}
	})
}

func TestWhatARolledBackCommandRememberedIsForgotten(t *testing.T) {
	type key struct{}
	st := storetest.SQLite(t).Open(t)
	rememberAndFail := func(tx *store.Tx) error {
		value, _ := store.Recall(tx, key{}, func() (string, error) { return "stored", nil })
		if value != "stored" {
			t.Errorf("recalled %q", value)
		}
		store.Remember(tx, key{}, "never committed")
		return errors.New("no")
	}
	inOneBatch(t, st, rememberAndFail, rememberAndFail, rememberAndFail)
}

func TestASharedReadNeverGivesWhatWasReadBeforeItWasAskedFor(t *testing.T) {
	st := withSum(storetest.SQLite(t).Open(t))
	sum := func(r store.Reader) (int64, error) { return store.Counter(r, "p", "sum") }
	hasRead, mayEnd := make(chan struct{}), make(chan struct{})
	var early sync.WaitGroup
	early.Go(func() {
		_, _ = store.Shared(t.Context(), st, "sum", func(r store.Reader) (int64, error) {
			defer func() { close(hasRead); <-mayEnd }()
			return sum(r)
		})
	})
	<-hasRead
	add(t, st, "x", 1)
	if got, err := store.Shared(t.Context(), st, "sum", sum); got != 1 || err != nil {
		t.Errorf("the sum is %d (%v), want 1", got, err)
	}
	close(mayEnd)
	early.Wait()
}
