package incident

import (
	"cmp"
	"slices"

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

// Ancestors lists the traces that a trace descends from, and its root. Every root that it has
// ever had is among them, so a halt on one still holds after a late link has changed the root.
func Ancestors(r store.Reader, project, trace string) (above []string, err error) {
	const deepest = 64
	var root string
	for trace != "" && len(above) < deepest && err == nil {
		child := trace
		trace = ""
		err = r.Each(func(row store.Row) error { return row.Scan(&root, &trace) }, "SELECT root_id, parent FROM trace_roots WHERE project = ? AND trace_id = ?", project, child)
		if trace == "" || slices.Contains(above, trace) {
			break
		}
		above = append(above, trace)
	}
	if root != "" && !slices.Contains(above, root) {
		above = append(above, root)
	}
	return above, err
}

// A trace that is seen at the other end of a link is then between. It keeps its first parent.
const memberOnConflict = ` ON CONFLICT (project, trace_id) DO UPDATE
	SET place = 1, parent = coalesce(nullif(trace_roots.parent, ''), excluded.parent) WHERE trace_roots.place <> excluded.place`

func applyLinks(w store.Writer, e store.Event, linked Linked) error {
	var rows [][]any
	listed := map[string]bool{}
	for _, link := range linked.Links {
		rows = append(rows, []any{e.Stream, link.Trace, link.Root, onlyChild, link.Parent})
		if !listed[link.Parent] {
			rows, listed[link.Parent] = append(rows, []any{e.Stream, link.Parent, link.Root, onlyParent, ""}), true
		}
	}
	var err error
	for piece := range store.Pieces(rows) {
		query, args := store.Insertion("trace_roots", piece)
		err = cmp.Or(err, w.Exec(query+memberOnConflict, args...))
	}
	for _, link := range linked.Links {
		for _, former := range link.Former {
			err = cmp.Or(err, reroot(w, e.Stream, former, link.Root))
		}
	}
	return err
}

func reroot(w store.Writer, project, former, root string) error {
	if err := w.Exec("UPDATE trace_roots SET root_id = ? WHERE project = ? AND root_id = ?", root, project, former); err != nil {
		return err
	}
	return w.Exec("UPDATE trace_roots SET parent = ? WHERE project = ? AND trace_id = ? AND parent = ''", root, project, former)
}
