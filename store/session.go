package store

import (
	"context"
	"database/sql"
)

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
	trace  func(query string, args []any) // may be nil
}

func (session) transaction() *transaction { return nil }

func (session) viewer() []string { return nil }

func (s session) Each(visit func(Row) error, query string, args ...any) error {
	bound, err := bindAll(args)
	if err != nil {
		return err
	}
	return s.eachBound(visit, query, bound)
}

func (s session) eachBound(visit func(Row) error, query string, bound []any) error {
	if err := s.beforeStatement(query, bound); err != nil {
		return err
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

func (s session) beforeStatement(query string, bound []any) error {
	if s.trace != nil {
		s.trace(query, bound)
	}
	return storageFault(s.ctx.Err())
}

func (s session) Exec(query string, args ...any) error {
	bound, err := bindAll(args)
	if err != nil {
		return err
	}
	if err := s.beforeStatement(query, bound); err != nil {
		return err
	}
	_, err = s.target.ExecContext(s.during, s.rebind(query), bound...)
	return storageFault(err)
}

// insert runs a statement with many values that are bound already. It runs it as a query, because SQLite's driver
// then passes all the values to C in one call. The driver keeps a buffer of that size, so large ones go through Exec.
func (s session) insert(query string, bound []any) error {
	const largestBuffer = 256 << 10
	if sizeOf(bound) > largestBuffer {
		return s.Exec(query, bound...)
	}
	return s.eachBound(nil, query, bound)
}
