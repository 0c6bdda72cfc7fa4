package store

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/sluice-console/sluice/internal/exactjson"
)

// Schema knows every event type, and what follows from each. It is filled in once, at start-up.
type Schema struct {
	tables []string
	types  map[EventKind]*eventType

	seqSources       []SeqSource
	allowsClockSteps bool
}

// EventKind names one version of one type of event.
type EventKind struct {
	Type    string
	Version int
}

type eventType struct {
	decode      func(data []byte) (Payload, error)
	projections []func(Writer, Event, Payload) error
	reactions   []func(*Tx, Event, Payload) error
}

func newSchema() *Schema {
	return &Schema{tables: []string{"counters", "audiences"}, types: map[EventKind]*eventType{}}
}

// Tables declares tables as projections: Rebuild empties them and Verify compares them.
// Each needs a primary key.
func (s *Schema) Tables(names ...string) { s.tables = append(s.tables, names...) }

// Declare registers a type of event that changes no table.
func Declare[T Payload](s *Schema) { typeOf[T](s) }

// Project registers how an event changes tables, both as it happens and in a replay.
// apply may read the event and its own stream's projections: never the clock or a body.
func Project[T Payload](s *Schema, apply func(w Writer, e Event, data T) error) {
	t := typeOf[T](s)
	t.projections = append(t.projections, func(w Writer, e Event, data Payload) error {
		return apply(w, e, data.(T))
	})
}

// React registers a follow-up that runs in the same transaction, once the command that
// appended the event has finished. It may append events of its own. A replay does not run it.
func React[T Payload](s *Schema, react func(tx *Tx, e Event, data T) error) {
	t := typeOf[T](s)
	t.reactions = append(t.reactions, func(tx *Tx, e Event, data Payload) error { return react(tx, e, data.(T)) })
}

func typeOf[T Payload](s *Schema) *eventType {
	var zero T
	kind := EventKind{zero.EventType(), versionOf(zero)}
	if s.types[kind] == nil {
		s.types[kind] = &eventType{decode: func(data []byte) (Payload, error) {
			var payload T
			err := exactjson.Unmarshal(data, &payload)
			return payload, err
		}}
	}
	return s.types[kind]
}

// Kinds lists every registered type and version, in order.
func (s *Schema) Kinds() []EventKind {
	return slices.SortedFunc(maps.Keys(s.types), func(a, b EventKind) int {
		return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Version, b.Version))
	})
}

// Decode returns an event's data as its registered type.
func (s *Schema) Decode(e Event) (Payload, error) {
	t := s.types[EventKind{e.Type, e.Version}]
	if t == nil {
		return nil, fmt.Errorf("this Sluice does not know the event %s, version %d", e.Type, e.Version)
	}
	return t.decode(e.Data)
}

// Describe puts an event into words, or gives its type if it cannot be read.
func (s *Schema) Describe(e Event) string {
	if e.IsStub() {
		return stubDescription
	}
	payload, err := s.Decode(e)
	if err != nil {
		return e.Type
	}
	return payload.Describe()
}

// project applies an event from its stored bytes, so a command and a replay cannot differ.
func (s *Schema) project(w Writer, e Event) (Payload, error) {
	payload, err := s.Decode(e)
	if err != nil {
		return nil, err
	}
	return payload, s.apply(w, decoded{e, payload})
}

// decoded is an event with its data.
type decoded struct {
	event   Event
	payload Payload
}

func (s *Schema) apply(w Writer, d decoded) error {
	for _, apply := range s.types[EventKind{d.event.Type, d.event.Version}].projections {
		if err := apply(w, d.event, d.payload); err != nil {
			return fmt.Errorf("apply %s: %w", d.event.Type, err)
		}
	}
	return nil
}
