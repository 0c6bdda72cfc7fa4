package store

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// ErrMisuse marks a broken contract of Recall, Table.Only or Table.Put. Only a test binary looks for these.
// The batch fails with it, and so does Store.Close, so that a test cannot overlook it.
var ErrMisuse = errors.New("the store was misused")

// maxCheckedRows bounds the held rows that one check sends on trial. A check that needs more is left out,
// or a bulk command would take a time that grows with the square of its size.
const maxCheckedRows = 256

// checker checks the contracts of Recall, Only and Put during one batch.
//
// It must not hide a bug by sending a row earlier than production would. So it sends held rows only on trial:
// inside a savepoint of its own, which it always rolls back, while the rows stay held and the memo stays as it is.
type checker struct {
	tx *transaction
	// report tells the store of a misuse.
	report func(error)
	// othersWrote reports whether another stream has committed during this batch, as it can on PostgreSQL.
	othersWrote func() bool

	// reloading is set while Recall's load runs a second time. Queries then see all held rows, on trial.
	reloading bool
	// trialFailed means that a trial during the reload could not be made, so the reload proves nothing.
	trialFailed bool
}

var errTooManyRows = errors.New("too many held rows to check")

func (c *checker) isReloading() bool { return c != nil && c.reloading }

func (c *checker) fail(format string, args ...any) error {
	err := fmt.Errorf("%w: %s", ErrMisuse, fmt.Sprintf(format, args...))
	c.report(err)
	c.tx.broken = err
	return err
}

// trial runs statements and undoes them. Its callers take an error to mean that nothing could be checked:
// the real statement, which follows, meets the same error where production would.
func (c *checker) trial(run func(conn session) error) error {
	if c.tx.broken != nil {
		return c.tx.broken
	}
	conn := c.tx.conn
	conn.trace = nil
	if err := conn.Exec("SAVEPOINT trial"); err != nil {
		return err
	}
	err := run(conn)
	if undoErr := conn.Exec("ROLLBACK TO trial; RELEASE trial"); undoErr != nil {
		c.tx.broken = undoErr
		return undoErr
	}
	return err
}

// sendOnTrial sends the held rows that a query names. Call it inside a trial.
func (c *checker) sendOnTrial(conn session, query string) error {
	var named []*heldRows
	for _, held := range c.tx.held {
		if !held.mayAffect(query) {
			continue
		}
		if len(held.rows) > maxCheckedRows {
			return errTooManyRows
		}
		named = append(named, held)
	}
	return sendRows(conn, named)
}

func (c *checker) queryWithHeldRows(visit func(Row) error, query string, args []any) error {
	err := c.trial(func(conn session) error {
		if err := c.sendOnTrial(conn, query); err != nil {
			return err
		}
		return conn.Each(visit, query, args...)
	})
	if err != nil {
		c.trialFailed = true
	}
	return err
}

// checkRecalled loads a row again, and compares it with what the memo has.
func (c *checker) checkRecalled(key, remembered any, load func() (any, error)) error {
	c.reloading, c.trialFailed = true, false
	defer func() { c.reloading = false }()
	loaded, err := load()
	switch {
	case c.trialFailed:
		return nil
	case err == nil && sameValue(remembered, loaded):
		return nil
	case c.othersWrote(): // a project's command may recall a token, which the accounts stream changes
		return nil
	case err != nil:
		return c.fail("Recall has %T %+v, which cannot be loaded: %v", key, key, err)
	default:
		return c.fail("Recall has a stale %T %+v; call Remember or Forget where the row changes\n"+
			"recalled: %+v\nstored:   %+v", key, key, remembered, loaded)
	}
}

// checkFilter checks what can be seen of Only's contract even when no row is held.
func (c *checker) checkFilter(only onlyReader, query string, args []any) error {
	t := only.table
	if t.keySize > 0 && t.position(only.column) >= t.fixedColumns {
		return c.fail("Only was given %s.%s, which Put can change", t.name, only.column)
	}
	hasValue := slices.ContainsFunc(args, func(arg any) bool {
		bound, _ := bind(arg) // the query itself reports an argument that cannot be bound
		return bound == nil || bound == only.value
	})
	// A partial index is used only if the query spells the value out.
	spellsValue := strings.Contains(query, fmt.Sprintf(" %s = %v ", only.column, only.value))
	if (!hasValue && !spellsValue) || !strings.Contains(query, only.column) {
		return c.fail("Only was given %s = %#v, and the query does not filter on that: %s", only.column, only.value, query)
	}
	return nil
}

// checkSkipped runs a query without a table's held rows and then with them, and compares the answers.
func (c *checker) checkSkipped(skipped *Table, query string, args []any) error {
	if len(c.tx.heldFor(skipped).rows) == 0 {
		return nil
	}
	var without, with [][]any
	checked := c.trial(func(conn session) (err error) {
		without, err = All(conn, scanValues, query, args...)
		if err != nil {
			return err
		}
		if err := c.sendOnTrial(conn, query); err != nil {
			return err
		}
		with, err = All(conn, scanValues, query, args...)
		return err
	}) == nil
	if checked && !reflect.DeepEqual(without, with) {
		return c.fail("Only skipped held rows of %s that change the answer to: %s", skipped.name, query)
	}
	return nil
}

// checkPut refuses a row that differs from the one it replaces in a column that the upsert leaves alone.
func (c *checker) checkPut(t *Table, row []any) error {
	if len(row) != len(t.columns) {
		return c.fail("Put was given %d values for the %d columns of %s", len(row), len(t.columns), t.name)
	}
	if t.fixedColumns <= t.keySize {
		return nil
	}
	key := row[:t.keySize]
	before, found := c.currentRow(t, key)
	if !found {
		return nil
	}
	for i, column := range t.columns[:t.fixedColumns] {
		if !reflect.DeepEqual(before[i], row[i]) {
			return c.fail("Put would not update %s.%s of row %v, which changed from %v to %v",
				t.name, column, key, before[i], row[i])
		}
	}
	return nil
}

// currentRow finds at least the fixed columns of the row with a key, whether it is held or stored.
func (c *checker) currentRow(t *Table, key []any) (row []any, found bool) {
	row, found = c.tx.findHeld(t, func(held []any) bool { return reflect.DeepEqual(held[:t.keySize], key) })
	if found {
		return row, true
	}
	query := fmt.Sprintf("SELECT %s FROM %s WHERE %s = ?",
		strings.Join(t.columns[:t.fixedColumns], ", "), t.name, strings.Join(t.columns[:t.keySize], " = ? AND "))
	err := c.trial(func(conn session) (err error) {
		row, found, err = One(conn, scanValues, query, key...)
		return err
	})
	return row, found && err == nil
}
