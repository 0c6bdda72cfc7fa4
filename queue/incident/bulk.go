package incident

import (
	"iter"
	"math/bits"
	"strings"

	"github.com/sluice-console/sluice/store"
)

const mostRowsAtOnce = 128

// pieces cuts items into runs whose lengths are powers of two. A multi-row statement then
// comes in only eight sizes, all of which stay in the drivers' caches.
func pieces[T any](items []T) iter.Seq[[]T] {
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

// eachIn visits the rows of a query that ends in IN and takes the project as its one other argument.
func eachIn(r store.Reader, visit func(store.Row) error, query, project string, keys []string) error {
	for piece := range pieces(keys) {
		args := append(make([]any, 0, 1+len(piece)), project)
		for _, key := range piece {
			args = append(args, key)
		}
		if err := r.Each(visit, query+" ("+store.Placeholders(len(piece))+")", args...); err != nil {
			return err
		}
	}
	return nil
}

// insertAll writes rows that no two of which share a key. after is the ON CONFLICT clause.
func insertAll(w store.Writer, table string, rows [][]any, after string) error {
	for piece := range pieces(rows) {
		query, args := insertion(table, piece)
		if err := w.Exec(query+after, args...); err != nil {
			return err
		}
	}
	return nil
}

func insertion(table string, rows [][]any) (query string, args []any) {
	tuple := "(" + store.Placeholders(len(rows[0])) + ")"
	args = make([]any, 0, len(rows)*len(rows[0]))
	for _, row := range rows {
		args = append(args, row...)
	}
	return "INSERT INTO " + table + " VALUES " + strings.Repeat(tuple+", ", len(rows)-1) + tuple + " ", args
}

// replacing is the ON CONFLICT clause that overwrites columns.
func replacing(key, columns string) string {
	return "ON CONFLICT (" + key + ") DO UPDATE SET (" + columns + ") = (excluded." + strings.ReplaceAll(columns, ", ", ", excluded.") + ")"
}
