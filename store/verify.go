package store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"reflect"
	"slices"
	"strings"
)

// Verify checks that the chain holds, that bodies match their digests, and that a replay gives
// exactly the stored tables. It replays into a scratch file, so it blocks no writer and needs
// little memory. It returns the number of events, or ErrDamaged with the first difference.
func (s *Store) Verify(ctx context.Context, progress Progress) (events int64, err error) {
	ctx = WithLongReads(ctx)
	dir, err := os.MkdirTemp("", "sluice-verify-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	scratch, err := openScratch(ctx, dir)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, scratch.close()) }()

	err = s.Snapshot(ctx, func(stored Reader) error {
		return scratch.transact(ctx, func(replayed Writer) (err error) {
			events, err = s.replay(ctx, stored, replayed, progress)
			if err != nil {
				return err
			}
			for _, table := range s.schema.tables {
				if err := compareTable(table, stored, replayed); err != nil {
					return err
				}
			}
			return checkBodies(stored)
		})
	})
	return events, err
}

// layout is a table's columns, with the primary key's first.
type layout struct {
	table   string
	columns []string
	keySize int
}

func readLayout(sqlite Reader, table string) (l layout, err error) {
	l.table = table
	l.keySize, err = Value[int](sqlite, "SELECT count(*) FROM pragma_table_info(?) WHERE pk > 0", table)
	if err != nil {
		return l, err
	}
	if l.keySize == 0 {
		return l, fmt.Errorf("projection %s has no primary key", table)
	}
	l.columns, err = All(sqlite, Column[string], "SELECT name FROM pragma_table_info(?) ORDER BY pk = 0, pk, cid", table)
	return l, err
}

var errStopped = errors.New("stopped early")

func (l layout) rows(r Reader) iter.Seq2[[]any, error] {
	query := fmt.Sprintf("SELECT %s FROM %s ORDER BY %s",
		strings.Join(l.columns, ", "), l.table, strings.Join(l.columns[:l.keySize], ", "))
	return func(yield func([]any, error) bool) {
		err := r.Each(func(row Row) error {
			if !yield(scanValues(row)) {
				return errStopped
			}
			return nil
		}, query)
		if err != nil && !errors.Is(err, errStopped) {
			yield(nil, err)
		}
	}
}

func compareTable(table string, stored, replayed Reader) error {
	l, err := readLayout(replayed, table)
	if err != nil {
		return err
	}
	nextStored, stopStored := iter.Pull2(l.rows(stored))
	defer stopStored()
	nextReplayed, stopReplayed := iter.Pull2(l.rows(replayed))
	defer stopReplayed()
	for {
		got, storedErr, _ := nextStored()
		want, replayedErr, _ := nextReplayed()
		if err := errors.Join(storedErr, replayedErr); err != nil {
			return err
		}
		if got == nil && want == nil {
			return nil
		}
		if difference := l.difference(got, want); difference != "" {
			return fmt.Errorf("%w: table %s: %s", ErrDamaged, table, difference)
		}
	}
}

func (l layout) difference(got, want []any) string {
	switch {
	case got == nil:
		return fmt.Sprintf("row %v is missing", want[:l.keySize])
	case want == nil:
		return fmt.Sprintf("row %v is not in the log", got[:l.keySize])
	case !slices.EqualFunc(got[:l.keySize], want[:l.keySize], reflect.DeepEqual):
		return fmt.Sprintf("row %v stands where the log gives row %v", got[:l.keySize], want[:l.keySize])
	}
	for i, column := range l.columns {
		if !reflect.DeepEqual(got[i], want[i]) {
			return fmt.Sprintf("row %v has %s = %.200s, and the log gives %.200s",
				got[:l.keySize], column, fmt.Sprint(got[i]), fmt.Sprint(want[i]))
		}
	}
	return ""
}
