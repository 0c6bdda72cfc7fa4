package store

import (
	"slices"
	"strings"
)

// A transaction sends all that it holds once this many rows or bytes have been put.
const (
	maxHeldRows  = 2048
	maxHeldBytes = 4 << 20
)

// heldRows are the rows of one table that were put and are not yet sent, oldest first.
type heldRows struct {
	table *Table
	rows  [][]any
	// finished is how many of the rows belong to finished commands. The rest are the running command's.
	finished int
}

func (tx *transaction) heldFor(t *Table) *heldRows {
	for _, held := range tx.held {
		if held.table == t {
			return held
		}
	}
	held := &heldRows{table: t}
	tx.held = append(tx.held, held)
	return held
}

func (tx *transaction) hold(t *Table, row []any) error {
	held := tx.heldFor(t)
	held.rows = append(held.rows, row)
	if !tx.inCommand {
		held.finished = len(held.rows)
	}
	tx.rowsPut++
	size := sizeOf(row)
	tx.bytesPut += size
	tx.totalBytes += size
	switch {
	case tx.rowsPut < maxHeldRows && tx.bytesPut < maxHeldBytes:
		return nil
	case tx.inCommand:
		return tx.sendAll()
	default:
		return tx.sendInBackground()
	}
}

// sendInBackground lets a replay work out its next rows while the database takes these.
func (tx *transaction) sendInBackground() error {
	if err := tx.awaitSending(); err != nil {
		return err
	}
	if err := tx.releaseSavepoint(); err != nil {
		return err
	}
	all := tx.held
	done := make(chan error)
	tx.held = nil
	tx.rowsPut, tx.bytesPut = 0, 0
	tx.sending = done
	go func() { done <- sendRows(tx.conn, all) }()
	return nil
}

// sendRows writes rows, and leaves it to the caller to stop holding them.
func sendRows(conn session, all []*heldRows) error {
	for _, held := range all {
		if err := held.table.send(conn, held.rows); err != nil {
			return err
		}
	}
	return nil
}

// awaitSending must come before any use of the connection.
func (tx *transaction) awaitSending() error {
	if tx.sending != nil {
		tx.broken = <-tx.sending
		tx.sending = nil
	}
	return tx.broken
}

func (tx *transaction) findHeld(t *Table, matches func(row []any) bool) (row []any, found bool) {
	rows := tx.heldFor(t).rows
	if i := slices.IndexFunc(rows, matches); i >= 0 {
		return rows[i], true
	}
	return nil, false
}

func (tx *transaction) sendAll() error {
	tx.rowsPut, tx.bytesPut = 0, 0
	for _, held := range tx.held {
		if err := tx.send(held); err != nil {
			return err
		}
	}
	return nil
}

// mayAffect reports whether a statement could touch these rows. A name that occurs by chance only costs time.
func (held *heldRows) mayAffect(statement string) bool {
	return len(held.rows) > 0 && strings.Contains(statement, held.table.name)
}

// sendNamed sends the rows of every table that a statement names, apart from skipped, which may be nil.
func (tx *transaction) sendNamed(statement string, skipped *Table) error {
	for _, held := range tx.held {
		if held.table == skipped || !held.mayAffect(statement) {
			continue
		}
		if err := tx.send(held); err != nil {
			return err
		}
	}
	return tx.broken
}

// send writes all the held rows of one table. Those of the running command go inside its savepoint.
func (tx *transaction) send(held *heldRows) error {
	if held.finished == len(held.rows) {
		return tx.sendFinished(held)
	}
	if err := tx.beforeWrite(); err != nil {
		return err
	}
	tx.broken = held.table.send(tx.conn, held.rows)
	held.rows = nil
	return tx.broken
}

// sendFinished writes the rows of finished commands. It does so outside any savepoint,
// where the failure of the running command cannot undo them.
func (tx *transaction) sendFinished(held *heldRows) error {
	if held.finished == 0 {
		return tx.broken
	}
	if err := tx.releaseSavepoint(); err != nil {
		return err
	}
	tx.broken = held.table.send(tx.conn, held.rows[:held.finished])
	held.rows = held.rows[held.finished:]
	held.finished = 0
	return tx.broken
}
