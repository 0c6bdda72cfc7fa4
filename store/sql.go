package store

import (
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/exactjson"
)

// Reader runs queries that are written once for both databases, with ? for each argument.
// A time.Time is stored as microseconds (0 for the zero time), a bool as 0 or 1, and a value
// wrapped in JSON as text.
type Reader interface {
	// Each calls visit for every row. visit must not run another query on the same Reader.
	Each(visit func(Row) error, query string, args ...any) error
	// transaction is nil outside a write transaction.
	transaction() *transaction
	// viewer is nil for a Reader that sees everything. See As.
	viewer() []string
}

// Writer also changes rows. Only projections, and tables kept outside the log, need it.
type Writer interface {
	Reader
	Exec(query string, args ...any) error
}

// Row is one result, read by the same conversions that Reader describes.
type Row struct{ rows *sql.Rows }

// Scan copies the row's columns into targets.
func (r Row) Scan(targets ...any) error {
	for i, target := range targets {
		if at, ok := target.(*time.Time); ok {
			targets[i] = timeColumn{at}
		}
	}
	return r.rows.Scan(targets...)
}

// All collects every row of a query.
func All[T any](r Reader, scan func(Row) (T, error), query string, args ...any) ([]T, error) {
	items := []T{}
	err := r.Each(func(row Row) error {
		item, err := scan(row)
		items = append(items, item)
		return err
	}, query, args...)
	return dropHidden(r, items), err
}

// One reads a query that gives at most one row.
func One[T any](r Reader, scan func(Row) (T, error), query string, args ...any) (item T, found bool, err error) {
	err = r.Each(func(row Row) (err error) {
		item, err = scan(row)
		found = err == nil
		return err
	}, query, args...)
	if found && hidesRecord(r, item) {
		return *new(T), false, err
	}
	return item, found, err
}

// Column scans a row of one column, for All and One.
func Column[T any](row Row) (value T, err error) {
	err = row.Scan(&value)
	return value, err
}

// Record scans a row whose one column holds a record as JSON, for All and One.
func Record[T any](row Row) (record T, err error) {
	err = row.Scan(JSON(&record))
	return record, err
}

// scanValues scans a row of any columns, as the driver gives them.
func scanValues(row Row) ([]any, error) {
	columns, err := row.rows.Columns()
	if err != nil {
		return nil, err
	}
	values := make([]any, len(columns))
	targets := make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	err = row.Scan(targets...)
	return values, err
}

// Value reads a single value, or the zero value if there is no row.
func Value[T any](r Reader, query string, args ...any) (T, error) {
	value, _, err := One(r, Column[T], query, args...)
	return value, err
}

// Placeholders gives "?, ?, ?" for n arguments.
func Placeholders(n int) string { return strings.TrimSuffix(strings.Repeat("?, ", n), ", ") }

// JSON wraps a value (as an argument) or a pointer (as a Scan target) held in a text column.
func JSON(v any) any { return jsonColumn{v} }

type jsonColumn struct{ v any }

func (c jsonColumn) Scan(stored any) error {
	text, ok := stored.(string)
	if !ok {
		return fmt.Errorf("a JSON column holds %T", stored)
	}
	return exactjson.Unmarshal([]byte(text), c.v)
}

type timeColumn struct{ at *time.Time }

func (c timeColumn) Scan(stored any) error {
	*c.at = time.Time{}
	if micros, _ := stored.(int64); micros != 0 {
		*c.at = time.UnixMicro(micros).UTC()
	}
	return nil
}

// Micros is how a time is stored.
func Micros(at time.Time) int64 {
	if at.IsZero() {
		return 0
	}
	return at.UnixMicro()
}
