package store

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
)

// transaction is a write transaction. It holds back the rows of Tables, and can undo each of its commands alone:
// by dropping the rows that the command put, and through a savepoint if the command has sent anything.
type transaction struct {
	conn session
	memo memo
	// memoStream is the stream of the command that used the memo last.
	memoStream string
	// left is what the transaction before this one left of its memo. It may be nil.
	left *keptMemo
	// dataVersion is zero unless this transaction may leave its memo to the next.
	dataVersion int64
	// checker is nil unless the store checks its contracts.
	checker *checker
	// failureAborts is set where any failed statement aborts the transaction, so that a query needs a savepoint too.
	failureAborts bool

	held []*heldRows
	// rowsPut and bytesPut count what was put since all held rows were last sent together.
	rowsPut, bytesPut int
	// totalBytes counts all that was put in the transaction.
	totalBytes int
	// sending gives the result of the rows that are being sent in the background. It is nil if none are.
	sending chan error

	inCommand bool
	// hasSavepoint means that a savepoint is set, and that rolling back to it undoes nothing of a finished command.
	hasSavepoint bool
	// commandWrote means that the running command has sent a write to the database.
	commandWrote bool
	// broken is the error after which writes may have been lost. A broken transaction never commits.
	broken error
}

func (tx *transaction) transaction() *transaction { return tx }

func (*transaction) viewer() []string { return nil }

func (tx *transaction) Each(visit func(Row) error, query string, args ...any) error {
	return tx.query(nil, visit, query, args)
}

// query sends the held rows of every table that the query names, apart from skipped, and then runs it.
func (tx *transaction) query(skipped *Table, visit func(Row) error, query string, args []any) error {
	if tx.checker.isReloading() {
		return tx.checker.queryWithHeldRows(visit, query, args)
	}
	if err := tx.awaitSending(); err != nil {
		return err
	}
	if err := tx.sendNamed(query, skipped); err != nil {
		return err
	}
	if err := tx.beforeQuery(query); err != nil {
		return err
	}
	if skipped != nil && tx.checker != nil {
		if err := tx.checker.checkSkipped(skipped, query, args); err != nil {
			return err
		}
	}
	return tx.breakOnStorageFault(tx.conn.Each(visit, query, args...))
}

func (tx *transaction) Exec(query string, args ...any) error {
	if err := tx.awaitSending(); err != nil {
		return err
	}
	if err := tx.beforeWrite(); err != nil {
		return err
	}
	if err := tx.sendNamed(query, nil); err != nil {
		return err
	}
	return tx.breakOnStorageFault(tx.conn.Exec(query, args...))
}

// breakOnStorageFault returns err. If that is a fault of SQLite's storage, it also breaks the transaction, which
// SQLite may have rolled back by itself. PostgreSQL needs no such care, since a savepoint guards every statement.
func (tx *transaction) breakOnStorageFault(err error) error {
	if !tx.failureAborts && errors.Is(err, errStorage) {
		tx.broken = err
	}
	return err
}

func (tx *transaction) beforeQuery(query string) error {
	switch {
	case !strings.HasPrefix(query, "SELECT"): // such as INSERT … RETURNING
		return tx.beforeWrite()
	case tx.failureAborts:
		return tx.setSavepoint()
	default:
		return nil
	}
}

// beforeWrite sends the rows of finished commands and then sets the savepoint, so that undoing the
// running command cannot take its neighbours' rows with it.
func (tx *transaction) beforeWrite() error {
	for _, held := range tx.held {
		if err := tx.sendFinished(held); err != nil {
			return err
		}
	}
	if !tx.inCommand {
		return tx.releaseSavepoint()
	}
	tx.commandWrote = true
	return tx.setSavepoint()
}

func (tx *transaction) setSavepoint() error {
	if tx.inCommand && !tx.hasSavepoint && tx.broken == nil {
		tx.hasSavepoint = true
		tx.broken = tx.conn.Exec("SAVEPOINT command")
	}
	return tx.broken
}

func (tx *transaction) releaseSavepoint() error {
	if tx.hasSavepoint && tx.broken == nil {
		tx.hasSavepoint = false
		tx.broken = tx.conn.Exec("RELEASE command")
	}
	return tx.broken
}

// command runs one command, and keeps or undoes its writes. An error that it returns fails the transaction.
func (tx *transaction) command(run func() (keep bool)) error {
	tx.inCommand = true
	tx.commandWrote = false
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
	if tx.commandWrote {
		return tx.releaseSavepoint()
	}
	return tx.broken
}

func (tx *transaction) undo() error {
	clear(tx.memo)
	if tx.hasSavepoint && tx.broken == nil {
		tx.broken = tx.conn.Exec("ROLLBACK TO command")
	}
	return tx.broken
}

// run begins the transaction, calls write, and commits. The caller rolls back after an error.
//
// A panic becomes such an error. A batch can run on a caller's goroutine, whose own recovery would leave the
// transaction open and the other callers unanswered.
func (tx *transaction) run(begin string, write func(Writer) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a transaction panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	if err := tx.conn.Exec(begin); err != nil {
		return err
	}
	if err := write(tx); err != nil {
		return err
	}
	if err := tx.awaitSending(); err != nil {
		return err
	}
	if err := tx.sendAll(); err != nil {
		return err
	}
	// On an aborted transaction PostgreSQL's COMMIT rolls back and reports no error, while a release does fail.
	if err := tx.releaseSavepoint(); err != nil {
		return err
	}
	return tx.conn.Exec("COMMIT")
}

func (tx *transaction) rollBack() error {
	_ = tx.awaitSending() // nothing of it will be kept
	return tx.conn.Exec("ROLLBACK")
}
