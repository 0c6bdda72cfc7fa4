package store

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"
	"strings"
)

const (
	maxRowsPerInsert = 128
	maxKeyColumns    = 6
)

// Table describes a table that is written so often that a transaction holds its rows back, and sends many in one
// statement. Queries still see them: held rows are sent before any statement that names their table.
// A row that breaks a constraint makes its whole batch run again, so check input before it gets here.
type Table struct {
	name       string
	columns    []string
	onConflict string

	// These are zero unless a row replaces the one with its key. Both count columns from the first.
	keySize      int
	fixedColumns int

	firstSum int // It is the position of the first column that Summing adds up, or zero.
}

// NewTable describes a table whose rows are only added. columns lists them in the order of Put's values.
func NewTable(name, columns string) *Table {
	return &Table{name: name, columns: strings.Split(columns, ", ")}
}

// IgnoringRepeats makes Put keep the row that has a key already.
func (t *Table) IgnoringRepeats() *Table {
	t.onConflict = " ON CONFLICT DO NOTHING"
	return t
}

// Replacing makes Put overwrite the row with the same primary key, which is the first keySize columns.
// It updates only the columns from firstMoving on, so callers must never change an earlier one.
func (t *Table) Replacing(keySize int, firstMoving string) *Table {
	var assignments []string
	t.fixedColumns = t.position(firstMoving)
	for _, column := range t.columns[t.fixedColumns:] {
		assignments = append(assignments, column+" = excluded."+column)
	}
	t.keySize = keySize
	key := strings.Join(t.columns[:keySize], ", ")
	t.onConflict = " ON CONFLICT (" + key + ") DO UPDATE SET " + strings.Join(assignments, ", ")
	return t
}

func (t *Table) position(column string) int {
	i := slices.Index(t.columns, column)
	if i < 0 {
		panic("table " + t.name + " has no column " + column)
	}
	return i
}

// Put writes a row, at the latest when the transaction commits.
func (t *Table) Put(w Writer, values ...any) error {
	row, err := bindAll(values)
	if err != nil {
		return err
	}
	tx := w.transaction()
	if tx.checker != nil {
		if err := tx.checker.checkPut(t, row); err != nil {
			return err
		}
	}
	return tx.hold(t, row)
}

// Only returns a Reader that leaves the table's held rows unsent, unless one of them has column = value.
// The query must filter on that column and value, and the column must be one that never changes.
// The value is a string or an int64.
func (t *Table) Only(r Reader, column string, value any) Reader {
	tx := r.transaction()
	if tx == nil {
		return r
	}
	return onlyReader{tx: tx, table: t, column: column, value: value, names: r.viewer()}
}

// onlyReader is the Reader that Only returns inside a write transaction.
type onlyReader struct {
	tx     *transaction
	table  *Table
	column string
	value  any
	names  []string
}

func (o onlyReader) transaction() *transaction { return o.tx }

func (o onlyReader) viewer() []string { return o.names }

func (o onlyReader) Each(visit func(Row) error, query string, args ...any) error {
	if o.tx.checker != nil {
		if err := o.tx.checker.checkFilter(o, query, args); err != nil {
			return err
		}
	}
	i := o.table.position(o.column)
	if _, found := o.tx.findHeld(o.table, func(row []any) bool { return row[i] == o.value }); found {
		return o.tx.Each(visit, query, args...)
	}
	return o.tx.query(o.table, visit, query, args)
}

// latest leaves one row for each key.
func (t *Table) latest(rows [][]any) [][]any {
	if t.keySize == 0 || len(rows) == 1 {
		return rows
	}
	kept := make([][]any, 0, len(rows))
	positions := make(map[[maxKeyColumns]any]int, len(rows))
	for _, row := range rows {
		var key [maxKeyColumns]any
		copy(key[:t.keySize], row)
		if i, seen := positions[key]; seen {
			kept[i] = t.combine(kept[i], row)
		} else {
			positions[key] = len(kept)
			kept = append(kept, row)
		}
	}
	return kept
}

func (t *Table) send(s session, rows [][]any) error {
	target := t.name + " (" + strings.Join(t.columns, ", ") + ")"
	for piece := range Pieces(t.latest(rows)) {
		query, values := Insertion(target, piece)
		err := s.insert(query+t.onConflict, values)
		if isRowError(err) {
			err = rejectedRowError{err}
		}
		if err != nil {
			return fmt.Errorf("write to %s: %w", t.name, err)
		}
	}
	return nil
}

// Pieces cuts items into runs whose lengths are powers of two. A statement over many rows then
// comes in only eight sizes, all of which stay in the drivers' caches.
func Pieces[T any](items []T) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for len(items) > 0 {
			size := min(1<<(bits.Len(uint(len(items)))-1), maxRowsPerInsert)
			if !yield(items[:size]) {
				return
			}
			items = items[size:]
		}
	}
}

// Insertion is the statement that adds rows to a table, with its arguments.
func Insertion(table string, rows [][]any) (query string, args []any) {
	tuple := "(" + Placeholders(len(rows[0])) + ")"
	tuples := strings.Repeat(tuple+", ", len(rows)-1) + tuple
	return "INSERT INTO " + table + " VALUES " + tuples, slices.Concat(rows...)
}
