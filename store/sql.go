package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/check"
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
	return items, err
}

// One reads a query that gives at most one row.
func One[T any](r Reader, scan func(Row) (T, error), query string, args ...any) (item T, found bool, err error) {
	err = r.Each(func(row Row) (err error) {
		item, err = scan(row)
		found = err == nil
		return err
	}, query, args...)
	return item, found, err
}

// Column scans a row of one column, for All and One.
func Column[T any](row Row) (value T, err error) {
	err = row.Scan(&value)
	return value, err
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

type executor interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// session runs statements on a pool, a connection or a snapshot, for the life of one context.
type session struct {
	ctx    context.Context // is checked before each statement
	during context.Context // can interrupt one
	target executor
	rebind func(string) string
}

func (session) transaction() *transaction { return nil }

func (s session) Each(visit func(Row) error, query string, args ...any) error {
	bound, err := bindAll(args)
	if err != nil {
		return err
	}
	return s.eachBound(visit, query, bound)
}

func (s session) eachBound(visit func(Row) error, query string, bound []any) error {
	if err := s.ctx.Err(); err != nil {
		return storageFault(err)
	}
	rows, err := s.target.QueryContext(s.during, s.rebind(query), bound...)
	if err != nil {
		return storageFault(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(Row{rows}); err != nil {
			return err
		}
	}
	return storageFault(rows.Err())
}

func (s session) Exec(query string, args ...any) error {
	bound, err := bindAll(args)
	if err := cmp.Or(err, storageFault(s.ctx.Err())); err != nil {
		return err
	}
	_, err = s.target.ExecContext(s.during, s.rebind(query), bound...)
	return storageFault(err)
}

// insert runs a statement with many values that are bound already. As a query it takes SQLite's driver one call
// to C instead of one a value, but the driver then keeps a buffer of that size.
func (s session) insert(query string, bound []any) error {
	const largestBuffer = 256 << 10
	if sizeOf(bound) > largestBuffer {
		return s.Exec(query, bound...)
	}
	return s.eachBound(nil, query, bound)
}

func bindAll(args []any) (bound []any, err error) {
	bound = make([]any, len(args))
	for i, arg := range args {
		if bound[i], err = bind(arg); err != nil {
			return nil, err
		}
	}
	return bound, nil
}

// bind reduces an argument to int64, string or bytes, so that neither driver's own
// conversions (of a Stringer, say) can make the databases differ.
func bind(arg any) (any, error) {
	switch value := arg.(type) {
	case string:
		if check.Storable(value) {
			return arg, nil // the commonest case, with no allocation
		}
	case time.Time:
		return Micros(value), nil
	case jsonColumn:
		data, err := exactjson.Marshal(value.v)
		return string(data), err
	case bool:
		if value {
			return int64(1), nil
		}
		return int64(0), nil
	}
	switch value := reflect.ValueOf(arg); {
	case value.CanInt():
		return value.Int(), nil
	case value.Kind() != reflect.String:
		return arg, nil
	case check.Storable(value.String()):
		return value.String(), nil
	default:
		return nil, errUnstorable
	}
}
