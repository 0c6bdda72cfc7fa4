package store_test

import (
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

type sumKey struct{}

func recallSlot(tx *store.Tx) error {
	_, err := store.Recall(tx, sumKey{}, func() (int64, error) {
		return store.Value[int64](tx, "SELECT value FROM counters WHERE stream = 'p' AND name = 'a'")
	})
	return err
}

func putSlot(tx *store.Tx) error { return slots.Put(tx, "p", "a", 1) }

func queryOnly(column, value, query string, args ...any) func(*store.Tx) error {
	return func(tx *store.Tx) error {
		_, err := store.Value[int64](slots.Only(tx, column, value), query, args...)
		return err
	}
}

// inOneBatch runs commands in one batch, and returns their answers.
func inOneBatch(t *testing.T, st *store.Store, commands ...func(*store.Tx) error) []error {
	answers := make([]error, len(commands))
	var calls []func()
	for i, command := range commands {
		calls = append(calls, func() { answers[i] = do(t, st, command) })
	}
	storetest.InOneBatch(st, calls...)
	return answers
}

func TestAMisuseOfTheStoreFails(t *testing.T) {
	type commands = []func(*store.Tx) error
	fixedTime := store.NewTable("heads", "stream, at, seq, hash").Replacing(1, "seq")
	putAt := func(at int) func(*store.Tx) error {
		return func(tx *store.Tx) error { return fixedTime.Put(tx, "other", at, 0, []byte{}) }
	}
	send := func(tx *store.Tx) error { return tx.Exec("DELETE FROM bodies") }
	remember := func(tx *store.Tx) error {
		store.Remember(tx, sumKey{}, int64(7))
		return nil
	}
	ignoring := func(tx *store.Tx) error {
		_ = recallSlot(tx)
		return nil
	}
	const countAll = "SELECT count(*) FROM counters"
	for name, c := range map[string]struct {
		commands commands
		want     string
	}{
		"a held change that Recall was not told of": {commands{recallSlot, putSlot, recallSlot}, "Recall has a stale"},
		"a sent change that Recall was not told of": {commands{recallSlot, putSlot, send, recallSlot}, "Recall has a stale"},
		"a value that was never stored":             {commands{remember, recallSlot}, "Recall has a stale"},
		"a command that ignores the error":          {commands{remember, ignoring}, "Recall has a stale"},
		"Only with a query that reads other rows": {
			commands{putSlot, queryOnly("name", "b", countAll+" WHERE name <> ?", "b")}, "Only skipped held rows of counters",
		},
		"Only with no filter": {commands{queryOnly("name", "b", countAll)}, "does not filter on that"},
		"Only on a column that changes": {
			commands{queryOnly("value", "1", countAll+" WHERE value = 1")}, "counters.value, which Put can change",
		},
		"Put over a held row":   {commands{putAt(1), putAt(2)}, "Put would not update heads.at"},
		"Put over a stored row": {commands{putAt(1), send, putAt(2)}, "Put would not update heads.at"},
	} {
		t.Run(name, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, db storetest.Database) {
				db.Options.Logger = slog.New(slog.DiscardHandler)
				st, err := store.Open(t.Context(), db.Options)
				if err != nil {
					t.Fatal(err)
				}
				answers := inOneBatch(t, st, c.commands...)
				for _, err := range []error{answers[len(answers)-1], st.Close()} {
					if !errors.Is(err, store.ErrMisuse) || !strings.Contains(err.Error(), c.want) {
						t.Errorf("got %v, want %s", err, c.want)
					}
				}
			})
		})
	}
}

// The example in the package's documentation, which must hold with the checks on and off.
func TestWhenHeldRowsAreSent(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		for _, skipChecks := range []bool{false, true} {
			var log storetest.StatementLog
			db.Options.Trace = log.Record
			db.Options.SkipChecks = skipChecks
			const byName = "SELECT value FROM counters WHERE stream = 'p' AND name = ?"
			first := func(tx *store.Tx) error {
				store.Remember(tx, sumKey{}, int64(1))
				return putSlot(tx)
			}
			second := func(tx *store.Tx) error {
				return errors.Join(
					recallSlot(tx),
					queryOnly("name", "b", byName, "b")(tx),
					slots.Put(tx, "p", "c", 1),
					tx.Exec("DELETE FROM bodies"),
					queryOnly("name", "d", byName, "d")(tx),
					queryOnly("name", "c", byName, "c")(tx),
					slots.Put(tx, "p", "e", 1),
				)
			}
			if err := errors.Join(inOneBatch(t, db.Open(t), first, second)...); err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, s := range log.Take() {
				switch {
				case strings.HasPrefix(s.Query, "INSERT INTO counters"):
					got = append(got, "send "+s.Args[1].(string))
				case s.Query == byName:
					got = append(got, "read "+s.Args[0].(string))
				case s.Query == "DELETE FROM bodies", s.Query == "COMMIT":
					got = append(got, s.Query)
				}
			}
			want := []string{"read b", "send a", "DELETE FROM bodies", "read d", "send c", "read c", "send e", "COMMIT"}
			if !slices.Equal(got, want) {
				t.Errorf("with SkipChecks %v: got %q, want %q", skipChecks, got, want)
			}
		}
	})
}
