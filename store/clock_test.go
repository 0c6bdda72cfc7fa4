package store_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

func TestSearchByTimeIsExactWhereTheClockSteppedBack(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		st := withSum(db.OpenVerified(t))
		st.Schema().AllowClockSteps()
		random := rand.New(rand.NewPCG(1, 2))
		for range 40 {
			db.Clock.Advance(time.Duration(random.IntN(8)-3) * time.Hour)
			add(t, st, "x", 1)
		}
		r := st.Read(t.Context())
		all, err := store.EventsAfter(r, "p", 0, 100)
		if err != nil || len(all) <= 40 {
			t.Fatalf("got %d events, %v; want some steps among them", len(all), err)
		}
		for _, first := range all {
			search := store.Search{From: first.Time, Until: first.Time.Add(3 * time.Hour)}
			var got, want []int64
			for _, e := range all {
				if !e.Time.Before(search.From) && e.Time.Before(search.Until) {
					want = append(want, e.Seq)
				}
			}
			for e, err := range store.ScanLog(r, "p", search) {
				if err != nil {
					t.Fatal(err)
				}
				got = append(got, e.Seq)
			}
			if !slices.Equal(got, want) {
				t.Errorf("from %v: got %v, want %v", search.From, got, want)
			}
		}
	})
}

func TestNoCommandRunsIfAStepBackFails(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		st := withSum(db.OpenVerified(t))
		st.Schema().AllowClockSteps()
		no := errors.New("no")
		store.React(st.Schema(), func(*store.Tx, store.Event, store.ClockSteppedBack) error { return no })
		add(t, st, "x", 1)
		db.Clock.Advance(-time.Hour)
		if err := do(t, st, addOne); !errors.Is(err, no) {
			t.Errorf("got %v", err)
		}
		wantSum(t, st, 1)
	})
}
