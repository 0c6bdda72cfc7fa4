package queue_test

import (
	"encoding"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

// releasedEvents has a line for each released event: its type and version, a colon, and the fields of its JSON.
const releasedEvents = "testdata/released-events.txt"

var releaseEvents = flag.Bool("release-events", false, "store the fields of every event as the released ones")

// onlyInLaterVersions lists the fields that a released event's type has, but that are never written in that version.
var onlyInLaterVersions = map[string][]string{"halt.set v1": {"agent"}, "halt.lifted v1": {"agent"}}

// Events embed types that records and documents share, so a field that is added for those can change an event unseen.
func TestReleasedEventsKeepTheirFields(t *testing.T) {
	t.Parallel()
	schema := queuetest.New(t, storetest.SQLite(t)).Store.Schema()
	current := map[string][]string{}
	var lines []string
	for _, kind := range schema.Kinds() {
		payload := must(schema.Decode(store.Event{Type: kind.Type, Version: kind.Version, Data: []byte("{}")}))
		name := fmt.Sprintf("%s v%d", kind.Type, kind.Version)
		current[name] = fieldsNotIn(jsonFields(reflect.TypeOf(payload), ""), onlyInLaterVersions[name])
		slices.Sort(current[name])
		lines = append(lines, strings.TrimSpace(name+": "+strings.Join(current[name], " "))+"\n")
	}
	if *releaseEvents {
		if err := os.WriteFile(releasedEvents, []byte(strings.Join(lines, "")), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for line := range strings.Lines(string(must(os.ReadFile(releasedEvents)))) {
		name, fields, _ := strings.Cut(line, ":")
		released := strings.Fields(fields)
		now, isKnown := current[name]
		if !isKnown || !slices.Equal(now, released) {
			t.Errorf("%s has gained %v and lost %v; add a new event or version instead",
				name, fieldsNotIn(now, released), fieldsNotIn(released, now))
		}
	}
}

// jsonFields lists the path of every value in a type's JSON, such as rules.name.
func jsonFields(of reflect.Type, path string) []string {
	writesItself := reflect.PointerTo(of).Implements(reflect.TypeFor[json.Marshaler]()) ||
		reflect.PointerTo(of).Implements(reflect.TypeFor[encoding.TextMarshaler]())
	if !writesItself && slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, of.Kind()) {
		return jsonFields(of.Elem(), path)
	}
	if writesItself || of.Kind() != reflect.Struct {
		return []string{strings.TrimPrefix(path, ".")}
	}
	var paths []string
	for i := range of.NumField() {
		field := of.Field(i)
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "" && field.Anonymous:
			paths = append(paths, jsonFields(field.Type, path)...)
		case name == "" && field.IsExported():
			paths = append(paths, jsonFields(field.Type, path+"."+field.Name)...)
		case name != "-" && field.IsExported():
			paths = append(paths, jsonFields(field.Type, path+"."+name)...)
		}
	}
	return paths
}

func fieldsNotIn(fields, others []string) []string {
	return slices.DeleteFunc(slices.Clone(fields), func(field string) bool { return slices.Contains(others, field) })
}
