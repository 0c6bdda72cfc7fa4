package store

import (
	"cmp"
	"slices"
	"strings"
)

// A transaction sends what it holds once that is this many rows or bytes.
const (
	maxHeldRows  = 2048
	maxHeldBytes = 4 << 20
)

type heldRows struct {
	table    *Table
	rows     [][]any
	finished int // how many of them belong to finished commands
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
	if tx.inCommand {
		return tx.sendAll()
	}
	return tx.sendInBackground()
}

// sendInBackground lets a replay work out its next rows while the database takes these.
func (tx *transaction) sendInBackground() error {
	if err := cmp.Or(tx.awaitSending(), tx.release()); err != nil {
		return err
	}
	all, done := tx.held, make(chan error)
	tx.held, tx.heldRows, tx.heldBytes, tx.sending = nil, 0, 0, done
	go func() {
		var err error
		for i := 0; i < len(all) && err == nil; i++ {
			err = all[i].table.send(tx.conn, all[i].rows)
		}
		done <- err
	}()
	return nil
}

// awaitSending must come before any use of the connection.
func (tx *transaction) awaitSending() error {
	if tx.sending != nil {
		tx.broken, tx.sending = <-tx.sending, nil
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
