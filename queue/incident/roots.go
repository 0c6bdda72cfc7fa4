package incident

import (
	"cmp"

	"github.com/sluice-console/sluice/store"
)

// Link says that one trace's work was started by another's.
type Link struct {
	Trace  string `json:"trace"`
	Parent string `json:"parent"`
}

// place is which ends of links a trace has been seen at. Linked traces make a family, whose
// root is its first member by place and then by ID. That depends on no order of arrival,
// and gives a cycle a root like any other family.
type place int

const (
	onlyParent place = iota
	between
	onlyChild
)

// member is a trace in a family.
type member struct {
	trace, root string
	place       place
}

func compareMembers(a, b member) int {
	return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(a.trace, b.trace))
}

// lineage holds the members among some traces.
type lineage map[string]member

const selectMembers = "SELECT trace_id, root_id, place FROM trace_roots WHERE project = ? AND "

func scanMember(row store.Row) (trace string, m member, err error) {
	err = row.Scan(&m.trace, &m.root, &m.place)
	return m.trace, m, err
}

func readLineage(r store.Reader, project string, traces []string) (lineage, error) {
	found := lineage{}
	return found, eachIn(r, into(found, scanMember), selectMembers+"trace_id IN", project, distinct(traces))
}

func (l lineage) rootOf(trace string) string { return cmp.Or(l[trace].root, trace) }

// knows reports whether the link would change nothing.
func (l lineage) knows(link Link) bool {
	child, parent := l[link.Trace], l[link.Parent]
	return link.Trace == link.Parent || (child.root != "" && child.root == parent.root && child.place != onlyParent && parent.place != onlyChild)
}

// see notes that a trace stands at one end of a link.
func (l lineage) see(trace string, at place) {
	if m, known := l[trace]; known && m.place != at {
		at = between
	}
	l[trace] = member{trace: trace, root: l.rootOf(trace), place: at}
}

// RootOf is the root that is known for a trace, or else the trace itself.
func RootOf(r store.Reader, project, trace string) (string, error) {
	known, err := readLineage(r, project, []string{trace})
	return known.rootOf(trace), err
}

// family lists the traces under a root, the root first, up to a limit.
func family(r store.Reader, project, root string, limit int) ([]string, error) {
	traces, err := store.All(r, store.Column[string], "SELECT trace_id FROM trace_roots WHERE project = ? AND root_id = ? ORDER BY place, trace_id LIMIT ?", project, root, limit)
	if len(traces) == 0 {
		traces = append(traces, root)
	}
	return traces, err
}

const placeOnConflict = "ON CONFLICT (project, trace_id) DO UPDATE SET place = 1 WHERE trace_roots.place <> excluded.place" // between

func applyLinks(w store.Writer, e store.Event, linked Linked) error {
	var rows [][]any
	listed := map[string]bool{}
	for _, link := range linked.Links {
		for _, former := range link.Former {
			if err := w.Exec("UPDATE trace_roots SET root_id = ? WHERE project = ? AND root_id = ?", link.Root, e.Stream, former); err != nil {
				return err
			}
		}
		rows = append(rows, []any{e.Stream, link.Trace, link.Root, onlyChild})
		if !listed[link.Parent] {
			rows, listed[link.Parent] = append(rows, []any{e.Stream, link.Parent, link.Root, onlyParent}), true
		}
	}
	return insertAll(w, "trace_roots", rows, placeOnConflict)
}
