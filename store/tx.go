package store

import (
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/sluice-console/sluice/internal/exactjson"
)

// SystemActor is the actor of reactions and of background work.
const SystemActor = "system:sluice"

// Tx is one command's access to one stream. Nothing else writes to that stream meanwhile.
type Tx struct {
	Writer

	schema   *Schema
	stream   string
	actor    string
	now      time.Time
	head     head
	appended []decoded
	// changed is set once the command has changed something in its actor's name. See Changes.
	changed bool
	// seen is nil unless the caller said what it had seen. See WithSeen.
	seen *string
}

// Stream is the log that the command writes to: a project's name, or the accounts stream.
func (tx *Tx) Stream() string { return tx.stream }

// Now is the command's one reading of the clock, never earlier than the stream's last event. See ClockTolerance.
func (tx *Tx) Now() time.Time { return tx.now }

// Append adds an event about subject to the log and applies it to the tables.
func (tx *Tx) Append(subject string, payload Payload) error {
	return tx.AppendAs(tx.actor, subject, payload)
}

// AppendAs is Append for a fact that the command's actor only happened to observe.
func (tx *Tx) AppendAs(actor, subject string, payload Payload) error {
	data, err := exactjson.Marshal(payload)
	if err != nil {
		return err
	}
	e := Event{
		Stream: tx.stream, Seq: tx.head.seq + 1, Time: tx.now, Type: payload.EventType(),
		Version: versionOf(payload), Actor: actor, Subject: subject, Data: data,
	}
	e.Hash = chain(tx.head.hash, e)
	if err := insertEvent(tx, e); err != nil {
		return err
	}
	payload, err = tx.schema.project(tx.Writer, e)
	if err != nil {
		return err
	}
	tx.head = headAt(e)
	tx.changed = tx.changed || actor != SystemActor
	tx.appended = append(tx.appended, decoded{e, payload})
	return nil
}

// Refuse makes a command answer err and still commit what it appended: the trace of a denial,
// an escalation, an observed expiry. Any other error rolls the command back.
func Refuse(err error) error { return refusal{err} }

type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// run executes a command and its reactions. It reports whether to keep what they wrote.
func (tx *Tx) run(command func(*Tx) error) (keep bool, answer error) {
	defer func() {
		if cause := recover(); cause != nil {
			keep, answer = false, fmt.Errorf("a command panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	answer = command(tx)
	if _, refused := errors.AsType[refusal](answer); answer != nil && !refused {
		return false, answer
	}
	if err := tx.react(); err != nil {
		return false, err
	}
	return true, answer
}

func (tx *Tx) react() error {
	tx.actor = SystemActor
	for i := 0; i < len(tx.appended); i++ { // reactions lengthen the list
		e, payload := tx.appended[i].event, tx.appended[i].payload
		for _, react := range tx.schema.types[EventKind{e.Type, e.Version}].reactions {
			if err := react(tx, e, payload); err != nil {
				return fmt.Errorf("react to %s: %w", e.Type, err)
			}
		}
	}
	return nil
}
