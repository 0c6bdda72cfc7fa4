package store

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// A transaction sends what it holds once that is this many rows or bytes.
const (
	maxHeldRows  = 2048
	maxHeldBytes = 4 << 20
)

// transaction is a write transaction. It holds back the rows of Tables, and lets each of its commands be
// undone alone: by dropping the rows that it put, and through a savepoint if it has sent anything.
type transaction struct {
	conn       session
	guardReads bool // a failed query would abort the transaction, so even that needs a savepoint
	known      memo

	held                []*heldRows
	heldRows, heldBytes int

	inCommand bool
	marked    bool  // a savepoint is set, and no finished command has sent anything since
	sent      bool  // the running command has, so all the held rows are its own
	broken    error // writes may have been lost, so nothing may commit
}

type heldRows struct {
	table    *Table
	rows     [][]any
	finished int // how many of them belong to finished commands
}

func (tx *transaction) transaction() *transaction { return tx }

func (tx *transaction) Each(visit func(Row) error, query string, args ...any) error {
	return sparing{tx, nil}.Each(visit, query, args...)
}

func (tx *transaction) Exec(query string, args ...any) error {
	if err := cmp.Or(tx.beforeWrite(), tx.sendNamed(query, nil)); err != nil {
		return err
	}
	return tx.noting(tx.conn.Exec(query, args...))
}

// noting gives the transaction up after a fault of the storage, unless a savepoint guards every statement:
// SQLite may have rolled it back by itself.
func (tx *transaction) noting(err error) error {
	if !tx.guardReads && errors.Is(err, errStorage) {
		tx.broken = err
	}
	return err
}

// sparing reads without sending one table's held rows.
type sparing struct {
	tx     *transaction
	spared *Table
}

func (s sparing) transaction() *transaction { return s.tx }

func (s sparing) Each(visit func(Row) error, query string, args ...any) error {
	err := s.tx.sendNamed(query, s.spared)
	switch {
	case err != nil:
	case !strings.HasPrefix(query, "SELECT"): // such as INSERT … RETURNING
		err = s.tx.beforeWrite()
	case s.tx.guardReads:
		err = s.tx.mark()
	}
	if err != nil {
		return err
	}
	return s.tx.noting(s.tx.conn.Each(visit, query, args...))
}

func (tx *transaction) heldFor(t *Table) *heldRows {
	for _, held := range tx.held {
		if held.table == t {
			return held
		}
	}
	tx.held = append(tx.held, &heldRows{table: t})
	return tx.held[len(tx.held)-1]
}

func (tx *transaction) hold(t *Table, row []any) error {
	held := tx.heldFor(t)
	if held.rows = append(held.rows, row); !tx.inCommand {
		held.finished = len(held.rows)
	}
	if tx.heldRows, tx.heldBytes = tx.heldRows+1, tx.heldBytes+sizeOf(row); tx.heldRows < maxHeldRows && tx.heldBytes < maxHeldBytes {
		return nil
	}
	return tx.sendAll()
}

func (tx *transaction) findHeld(t *Table, matches func(row []any) bool) (row []any, found bool) {
	rows := tx.heldFor(t).rows
	if i := slices.IndexFunc(rows, matches); i >= 0 {
		return rows[i], true
	}
	return nil, false
}

func (tx *transaction) sendAll() (err error) {
	tx.heldRows, tx.heldBytes = 0, 0
	for i := 0; i < len(tx.held) && err == nil; i++ {
		err = tx.send(tx.held[i])
	}
	return err
}

// sendNamed sends the rows that a statement might touch. A name that occurs by chance only costs time.
func (tx *transaction) sendNamed(statement string, spared *Table) error {
	for _, held := range tx.held {
		if len(held.rows) == 0 || held.table == spared || !strings.Contains(statement, held.table.name) {
			continue
		}
		if err := tx.send(held); err != nil {
			return err
		}
	}
	return tx.broken
}

func (tx *transaction) send(held *heldRows) error {
	if held.finished == len(held.rows) {
		return tx.sendFinished(held)
	}
	if err := tx.beforeWrite(); err != nil {
		return err
	}
	held.rows, tx.broken = nil, held.table.send(tx.conn, held.rows)
	return tx.broken
}

// sendFinished writes outside any savepoint, where the running command's failure cannot reach.
func (tx *transaction) sendFinished(held *heldRows) error {
	if held.finished > 0 && tx.release() == nil {
		tx.broken = held.table.send(tx.conn, held.rows[:held.finished])
		held.rows, held.finished = held.rows[held.finished:], 0
	}
	return tx.broken
}

func (tx *transaction) beforeWrite() error {
	for _, held := range tx.held {
		if err := tx.sendFinished(held); err != nil {
			return err
		}
	}
	if !tx.inCommand {
		return tx.release()
	}
	tx.sent = true
	return tx.mark()
}

func (tx *transaction) mark() error {
	if tx.inCommand && !tx.marked && tx.broken == nil {
		tx.marked, tx.broken = true, tx.conn.Exec("SAVEPOINT command")
	}
	return tx.broken
}

func (tx *transaction) release() error {
	if tx.marked && tx.broken == nil {
		tx.marked, tx.broken = false, tx.conn.Exec("RELEASE command")
	}
	return tx.broken
}

// command runs one command, and keeps or undoes its writes. An error that it returns fails the transaction.
func (tx *transaction) command(run func() (keep bool)) error {
	tx.inCommand, tx.sent = true, false
	keep := run()
	tx.inCommand = false
	for _, held := range tx.held {
		if keep {
			held.finished = len(held.rows)
		}
		held.rows = held.rows[:held.finished]
	}
	if !keep {
		return tx.undo()
	}
	if tx.sent {
		return tx.release()
	}
	return tx.broken
}

func (tx *transaction) undo() error {
	clear(tx.known)
	if tx.marked && tx.broken == nil {
		tx.broken = tx.conn.Exec("ROLLBACK TO command")
	}
	return tx.broken
}

// commit releases the savepoint first, since PostgreSQL's COMMIT would roll an aborted transaction back without an error.
func (tx *transaction) commit() error {
	if err := cmp.Or(tx.sendAll(), tx.release()); err != nil {
		return err
	}
	return tx.conn.Exec("COMMIT")
}
