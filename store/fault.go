package store

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/mattn/go-sqlite3"

	"github.com/sluice-console/sluice/internal/problem"
)

var (
	errStorage = problem.New(problem.Unavailable, "storage_unavailable",
		"the database did not answer or could not write; try again").After(2 * time.Second)
	errOutcomeChanged = problem.New(problem.Unavailable, "storage_unavailable",
		"the change rested on another that could not be written; try again").After(time.Second)
	errOverloaded = problem.New(problem.Unavailable, "overloaded",
		"too many changes are waiting to be written; try again").After(time.Second)
	errClosed = problem.New(problem.Unavailable, "shutting_down",
		"the server is shutting down; try again").After(time.Second)
	errUnstorable = problem.New(problem.Invalid, "invalid", "text must be UTF-8 with no NUL character")
)

// storageFault marks a driver's error as worth a retry, unless a wrong statement caused it.
func storageFault(err error) error {
	if err == nil || isStatementError(err) {
		return err
	}
	return fmt.Errorf("%w (%w)", errStorage, err)
}

func isStatementError(err error) bool {
	if e, ok := errors.AsType[sqlite3.Error](err); ok {
		return e.Code == sqlite3.ErrConstraint || e.Code == sqlite3.ErrError || e.Code == sqlite3.ErrMismatch
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return slices.Contains([]string{"22", "23", "42"}, e.Code[:2]) // bad data, constraint, syntax
	}
	return false
}

// isRowError reports whether an INSERT failed because of a row's values: a constraint, a type or a limit on size.
func isRowError(err error) bool {
	if e, ok := errors.AsType[sqlite3.Error](err); ok && e.Code == sqlite3.ErrTooBig {
		return true
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code[:2] == "54" { // such as a key too long for its index
		return true
	}
	return isStatementError(err)
}
