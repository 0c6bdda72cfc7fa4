package store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
)

// One INSERT takes rows until it has this many values or bytes.
const (
	insertValues = 2000
	insertBytes  = 1 << 20
)

// tablesOf lists the tables that hold Sluice's data in a SQLite database: all but the bookkeeping.
func tablesOf(sqlite Reader) (layouts []layout, err error) {
	names, err := All(sqlite, Column[string], `SELECT name FROM sqlite_schema
		WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name NOT IN ('goose_db_version', 'backup') ORDER BY name`)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		l, err := readLayout(sqlite, name)
		if err != nil {
			return nil, err
		}
		layouts = append(layouts, l)
	}
	return layouts, nil
}

// currentTables asks the migrations what tables there are, so that a new one cannot be left out of a backup.
func currentTables(ctx context.Context) (layouts []layout, err error) {
	dir, err := os.MkdirTemp("", "sluice-tables-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	scratch, err := openScratch(ctx, dir)
	if err != nil {
		return nil, err
	}
	layouts, err = tablesOf(scratch.on(ctx, scratch.readers))
	return layouts, errors.Join(err, scratch.close())
}

// transfer makes each table of to hold exactly the rows that it has in from.
func transfer(tables []layout, from Reader, to Writer) error {
	for _, l := range tables {
		if err := l.replaceAll(to, l.rows(from)); err != nil {
			return fmt.Errorf("copy table %s: %w", l.table, err)
		}
	}
	return nil
}

func (l layout) replaceAll(w Writer, rows iter.Seq2[[]any, error]) error {
	if err := w.Exec("DELETE FROM " + l.table); err != nil {
		return err
	}
	var values []any
	size := 0
	for row, err := range rows {
		if err != nil {
			return err
		}
		values = append(values, row...)
		size += sizeOf(row)
		if len(values) < insertValues && size < insertBytes {
			continue
		}
		if err := l.insert(w, values); err != nil {
			return err
		}
		values = values[:0]
		size = 0
	}
	return l.insert(w, values)
}

func (l layout) insert(w Writer, values []any) error {
	if len(values) == 0 {
		return nil
	}
	rows := slices.Collect(slices.Chunk(values, len(l.columns)))
	query, _ := Insertion(l.table+" ("+strings.Join(l.columns, ", ")+")", rows)
	return w.Exec(query, values...)
}
