package store_test

import (
	"context"
	"errors"
	"testing"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

func doWith(ctx context.Context, st *store.Store, run func(*store.Tx) error) error {
	return st.Do(ctx, store.Command{Stream: "p", Actor: "person:dana", Run: run})
}

func TestARehearsalAnswersAndLeavesNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		st := withSum(db.OpenVerified(t))
		rehearsal, changes := store.Rehearse(t.Context())
		var sum int64
		addAndRead := func(tx *store.Tx) (err error) {
			if err := tx.Append("x", added{100}); err != nil { // This has a reaction.
				return err
			}
			sum, err = store.Counter(tx, "p", "sum")
			return err
		}
		no := errors.New("no")
		addAndRefuse := func(tx *store.Tx) error { return errors.Join(addOne(tx), store.Refuse(no)) }
		var answer, refusal error
		st.Together(
			func() { add(t, st, "x", 1) },
			func() { answer = doWith(rehearsal, st, addAndRead) },
			func() { refusal = doWith(rehearsal, st, addAndRefuse) },
			func() { add(t, st, "x", 2) },
		)
		if answer != nil || sum != 101 || !changes.Any() || !errors.Is(refusal, no) {
			t.Errorf("got %v, a sum of %d, changes %t and the refusal %v", answer, sum, changes.Any(), refusal)
		}
		wantSum(t, st, 3)
		if last, err := store.LastSeq(st.Read(t.Context()), "p"); last != 2 || err != nil {
			t.Errorf("the log has %d events (%v), want 2", last, err)
		}
	})
}

func TestOnlyWhatTheActorDidCountsAsAChange(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		st := withSum(db.OpenVerified(t))
		for name, c := range map[string]struct {
			run  func(*store.Tx) error
			want bool
		}{
			"an event":       {addOne, true},
			"a mark":         {func(tx *store.Tx) error { tx.MarkChanged(); return nil }, true},
			"nothing":        {func(*store.Tx) error { return nil }, false},
			"an observation": {func(tx *store.Tx) error { return tx.AppendAs(store.SystemActor, "x", added{1}) }, false},
			"a failure":      {func(tx *store.Tx) error { return errors.Join(addOne(tx), errors.New("no")) }, false},
		} {
			ctx, changes := store.TrackChanges(t.Context())
			rehearsal, _ := store.Rehearse(ctx)
			_ = doWith(rehearsal, st, addOne)
			_ = doWith(ctx, st, c.run)
			if changes.Any() != c.want {
				t.Errorf("%s: a change is %t, want %t", name, changes.Any(), c.want)
			}
		}
	})
}

func TestACommandIsHeldToWhatItsCallerSaysThatItSaw(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		st := withSum(db.OpenVerified(t))
		run := func(tx *store.Tx) error { return tx.RequireSeen("new", "it has changed") }
		for ctx, want := range map[context.Context]string{
			t.Context():                        "",
			store.WithSeen(t.Context(), "new"): "",
			store.WithSeen(t.Context(), "old"): problem.CodeChanged,
			store.WithSeen(t.Context(), ""):    problem.CodeChanged,
		} {
			if err := doWith(ctx, st, run); problem.Code(err) != want {
				t.Errorf("got %v, want the code %q", err, want)
			}
		}
	})
}
