package store

import (
	"cmp"
	"errors"
	"strings"
)

// transaction is a write transaction. It holds back the rows of Tables, and lets each of its commands be
// undone alone: by dropping the rows that it put, and through a savepoint if it has sent anything.
type transaction struct {
	conn       session
	guardReads bool // a failed query would abort the transaction, so even that needs a savepoint
	known      memo

	held                []*heldRows
	heldRows, heldBytes int
	sending             chan error // is set while rows are sent in the background

	inCommand bool
	marked    bool  // a savepoint is set, and no finished command has sent anything since
	sent      bool  // the running command has, so all the held rows are its own
	broken    error // writes may have been lost, so nothing may commit
}

func (tx *transaction) transaction() *transaction { return tx }

func (tx *transaction) Each(visit func(Row) error, query string, args ...any) error {
	return sparing{tx, nil}.Each(visit, query, args...)
}

func (tx *transaction) Exec(query string, args ...any) error {
	if err := cmp.Or(tx.awaitSending(), tx.beforeWrite(), tx.sendNamed(query, nil)); err != nil {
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
	err := cmp.Or(s.tx.awaitSending(), s.tx.sendNamed(query, s.spared))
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
	if err := cmp.Or(tx.awaitSending(), tx.sendAll(), tx.release()); err != nil {
		return err
	}
	return tx.conn.Exec("COMMIT")
}

func (tx *transaction) rollBack() error {
	_ = tx.awaitSending() // nothing of it will be kept
	return tx.conn.Exec("ROLLBACK")
}
