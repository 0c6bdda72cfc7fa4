package store

import (
	"encoding/json"
	"slices"
)

// Restricted is a record that not everybody may see. The method must have a value receiver.
type Restricted interface {
	SeenBy() Audience
}

// As returns a Reader for a viewer who goes by these names. It is the one place where audiences are enforced:
//
//   - [All], [One] and [ReadPage] leave out each [Restricted] record that does not admit the viewer.
//   - Every read of the log gives a stub for each event that does not: see [Event.IsStub].
//
// A query for single columns is not filtered, so what is shown to the viewer must come from whole records.
func As(r Reader, names []string) Reader { return viewingReader{Reader: r, names: names} }

// Unrestricted returns a Reader that sees everything, for a count or a check that must be the same whoever asks.
func Unrestricted(r Reader) Reader {
	if r.viewer() == nil {
		return r
	}
	return viewingReader{Reader: r}
}

type viewingReader struct {
	Reader
	names []string
}

func (r viewingReader) viewer() []string { return r.names }

// Hides reports whether the reader's viewer is outside an audience.
func Hides(r Reader, audience Audience) bool {
	return r.viewer() != nil && !audience.Admits(r.viewer())
}

func hidesRecord[T any](r Reader, record T) bool {
	return r.viewer() != nil && isRestricted[T]() && Hides(r, any(record).(Restricted).SeenBy())
}

func isRestricted[T any]() bool {
	_, ok := any((*T)(nil)).(Restricted)
	return ok
}

// dropHidden deletes, in place, the records that the reader's viewer may not see.
func dropHidden[T any](r Reader, records []T) []T {
	if r.viewer() == nil || !isRestricted[T]() {
		return records
	}
	return slices.DeleteFunc(records, func(record T) bool { return hidesRecord(r, record) })
}

// HiddenAmong says which of some subjects the reader's viewer may not see.
func HiddenAmong(r Reader, stream string, subjects ...string) (map[string]bool, error) {
	if r.viewer() == nil {
		return nil, nil
	}
	audiences, err := AudiencesOf(r, stream, subjects)
	hidden := map[string]bool{}
	for subject, audience := range audiences {
		hidden[subject] = Hides(r, audience)
	}
	return hidden, err
}

// WhereVisible is the condition that the viewer may see the subject in a column of the enclosing query. It costs a
// look at an index for each row that is tested. The subject must follow no other.
func WhereVisible(r Reader, stream, column string) Where {
	var visible, outside Where
	if r.viewer() == nil {
		return visible
	}
	outside.And("hidden.stream = ? AND hidden.subject = "+column, stream)
	for _, name := range r.viewer() {
		// LIKE would not do, since SQLite's ignores case.
		outside.And("replace(hidden.members, ?, '') = hidden.members", Audience{name}.column())
	}
	visible.And("NOT EXISTS (SELECT 1 FROM audiences hidden WHERE "+outside.SQL()+")", outside.Args()...)
	return visible
}

// StubType is the type of a stub. No stored event has it.
const StubType = "private"

const stubDescription = "a private event, which only those who may see its subject can read"

// IsStub reports whether the event only stands for one that its reader may not see. A stub keeps the sequence number,
// the time and the hash. It has a type of its own, so that a program which follows the log passes over it.
func (e Event) IsStub() bool { return e.Type == StubType }

// Stub returns the event's stub.
func (e Event) Stub() Event {
	return Event{
		Stream: e.Stream, Seq: e.Seq, Time: e.Time, Hash: e.Hash,
		Type: StubType, Version: 1, Data: json.RawMessage("{}"),
	}
}

// conceal replaces the events that the reader's viewer may not see with stubs. An event and its audience are committed
// together, so reading the audiences afterwards misses none.
func conceal(r Reader, events []Event) error {
	if r.viewer() == nil || len(events) == 0 {
		return nil
	}
	audiences, err := audiencesOfEvents(r, events)
	if err != nil {
		return err
	}
	for i, audience := range audiences {
		if Hides(r, audience) {
			events[i] = events[i].Stub()
		}
	}
	return nil
}
