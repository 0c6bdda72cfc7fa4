package store

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"
	"strings"
)

const (
	mostRowsAtOnce = 128
	mostKeyColumns = 4
)

// Table is one that is written so often that a transaction holds its rows back, and sends many in
// a statement. Queries still see them: held rows are sent before any statement that names their table.
// A row that breaks a constraint fails its whole batch, so no constraint of such a table may be one that input can break.
type Table struct {
	name       string
	columns    []string
	keySize    int // of the primary key, if a row replaces the one with its key
	onConflict string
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
// Callers must never change the columns before firstMoving.
func (t *Table) Replacing(keySize int, firstMoving string) *Table {
	var assignments []string
	for _, column := range t.columns[t.place(firstMoving):] {
		assignments = append(assignments, column+" = excluded."+column)
	}
	t.keySize = keySize
	t.onConflict = " ON CONFLICT (" + strings.Join(t.columns[:keySize], ", ") + ") DO UPDATE SET " + strings.Join(assignments, ", ")
	return t
}

func (t *Table) place(column string) int {
	place := slices.Index(t.columns, column)
	if place < 0 {
		panic("table " + t.name + " has no column " + column)
	}
	return place
}

// Put writes a row, at the latest when the transaction commits.
func (t *Table) Put(w Writer, values ...any) error {
	row, err := bindAll(values)
	if err != nil {
		return err
	}
	return w.transaction().hold(t, row)
}

// Only is r for one query that reads no rows of the table but those with this text in a column that
// never changes. Such a query need not wait for other rows to be sent.
func (t *Table) Only(r Reader, column, value string) Reader {
	tx := r.transaction()
	if tx == nil {
		return r
	}
	place := t.place(column)
	if _, found := tx.findHeld(t, func(row []any) bool { return row[place] == value }); found {
		return r
	}
	return sparing{tx, t}
}

// latest drops every row that a later one replaces.
func (t *Table) latest(rows [][]any) [][]any {
	if t.keySize == 0 || len(rows) == 1 {
		return rows
	}
	kept, places := make([][]any, 0, len(rows)), make(map[[mostKeyColumns]any]int, len(rows))
	for _, row := range rows {
		var key [mostKeyColumns]any
		copy(key[:t.keySize], row)
		if place, seen := places[key]; seen {
			kept[place] = row
		} else {
			places[key], kept = len(kept), append(kept, row)
		}
	}
	return kept
}

func (t *Table) send(s session, rows [][]any) error {
	target := t.name + " (" + strings.Join(t.columns, ", ") + ")"
	for piece := range Pieces(t.latest(rows)) {
		query, values := Insertion(target, piece)
		if err := s.insert(query+t.onConflict, values); err != nil {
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
			size := min(1<<(bits.Len(uint(len(items)))-1), mostRowsAtOnce)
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
	return "INSERT INTO " + table + " VALUES " + strings.Repeat(tuple+", ", len(rows)-1) + tuple, slices.Concat(rows...)
}
