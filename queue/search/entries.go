// Package search keeps the two narrow tables by which people find things: an entry for each review, action, incident,
// budget and report, and a row for each run. It knows none of those slices. Their projections call it.
//
// There is no index of words, which would cost a random write for each word of each submission. An entry is instead
// one short row at the end of its table, and a search reads those rows from the newest back: see scan.go.
//
// An entry holds only what is in the log. Content that can be erased never reaches it.
package search

import (
	"strings"

	"github.com/sluice-console/sluice/store"
)

// Kind is what an entry stands for.
type Kind string

// The kinds. Runs have a table of their own, and no entries.
const (
	Review   Kind = "review"
	Action   Kind = "action"
	Run      Kind = "run"
	Incident Kind = "incident"
	Budget   Kind = "budget"
	Report   Kind = "report"
)

// Kinds lists every kind, in the order in which results are shown.
var Kinds = []Kind{Review, Action, Run, Incident, Budget, Report}

// Entry is what one thing can be found by.
type Entry struct {
	Kind                 Kind
	ID                   string
	TraceID, RootTraceID string
	Words                []string
	// MayChange allows a later Update. It costs a write to an index.
	MayChange bool
}

var entryTable = store.NewTable("search_entries", "project, kind, seq, id, may_change, trace_id, root_trace_id, words")

// RegisterTables declares the tables as projections. Call it at start-up.
func RegisterTables(schema *store.Schema) { schema.Tables("search_entries", "runs") }

// Add stores the entry of something that the event made.
func Add(w store.Writer, e store.Event, entry Entry) error {
	return entryTable.Put(w,
		e.Stream, entry.Kind, e.Seq, entry.ID, entry.MayChange, entry.TraceID, entry.RootTraceID, entry.text())
}

// Update replaces the words and traces of an entry that was added with MayChange. The entry keeps its place.
func Update(w store.Writer, project string, entry Entry) error {
	// Appending an empty text hides the project from the planner, which would otherwise read all of its entries.
	const update = `UPDATE search_entries SET trace_id = ?, root_trace_id = ?, words = ?
		WHERE project || '' = ? AND may_change = 1 AND id = ?`
	return w.Exec(update, entry.TraceID, entry.RootTraceID, entry.text(), project, entry.ID)
}

func (e Entry) text() string { return lowerASCII(strings.Join(e.Words, "\n")) }

// lowerASCII does what lower() does on both databases, so that a migration can write the same text.
func lowerASCII(text string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, text)
}
