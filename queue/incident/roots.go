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

// place says at which ends of links a trace has been seen. Linked traces make a family, whose
// root is its first member by place and then by ID. So the root does not depend on the order in
// which links arrive, and a cycle has a root like any other family.
type place int

const (
	onlyParent place = iota
	between
	onlyChild
)

// member is a trace in a family.
type member struct {
	trace  string
	root   string
	place  place
	parent string // the first that was heard of; the table trace_links holds them all
}

func compareMembers(a, b member) int {
	return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(a.trace, b.trace))
}

// lineage holds, by trace ID, those of some traces that are members of a family.
type lineage map[string]member

const selectMembers = "SELECT trace_id, root_id, place, parent FROM trace_roots WHERE project = ? AND "

func scanMember(row store.Row) (trace string, m member, err error) {
	err = row.Scan(&m.trace, &m.root, &m.place, &m.parent)
	return m.trace, m, err
}

func readLineage(r store.Reader, project string, traces []string) (lineage, error) {
	found := lineage{}
	return found, eachIn(r, into(found, scanMember), selectMembers+"trace_id IN", project, distinct(traces))
}

func (l lineage) rootOf(trace string) string { return cmp.Or(l[trace].root, trace) }

// changesFamily reports whether the link would add a member, join two families, or change a member's place.
func (l lineage) changesFamily(link Link) bool {
	child, parent := l[link.Trace], l[link.Parent]
	sameFamily := child.root != "" && child.root == parent.root
	return !sameFamily || child.place == onlyParent || parent.place == onlyChild
}

// see notes that a trace stands at one end of a link.
func (l lineage) see(trace string, at place) {
	if m, known := l[trace]; known && m.place != at {
		at = between
	}
	l[trace] = member{trace: trace, root: l.rootOf(trace), place: at, parent: l[trace].parent}
}

// RootOf is the root that is known for a trace, or else the trace itself.
func RootOf(r store.Reader, project, trace string) (string, error) {
	known, err := readLineage(r, project, []string{trace})
	if err != nil {
		return "", err
	}
	return known.rootOf(trace), nil
}

// family lists the traces under a root, the root first, up to a limit.
func family(r store.Reader, project, root string, limit int) ([]string, error) {
	const query = "SELECT trace_id FROM trace_roots WHERE project = ? AND root_id = ? ORDER BY place, trace_id LIMIT ?"
	traces, err := store.All(r, store.Column[string], query, project, root, limit)
	if err != nil {
		return nil, err
	}
	if len(traces) == 0 {
		return []string{root}, nil
	}
	return traces, nil
}

// memberOnConflict gives the place between to a member that is now seen at the other end of a link.
// The member keeps its first parent.
const memberOnConflict = ` ON CONFLICT (project, trace_id) DO UPDATE
	SET place = 1, parent = coalesce(nullif(trace_roots.parent, ''), excluded.parent)
	WHERE trace_roots.place <> excluded.place`

func applyLinks(w store.Writer, e store.Event, linked Linked) error {
	if err := saveMembers(w, e.Stream, linked.Links); err != nil {
		return err
	}
	for _, link := range linked.Links {
		for _, former := range link.Former {
			if err := reroot(w, e.Stream, former, link.Root); err != nil {
				return err
			}
		}
	}
	return saveLinks(w, e.Stream, linked.Links)
}

// saveMembers records both ends of each link as members of a family.
func saveMembers(w store.Writer, project string, links []Learnt) error {
	var rows [][]any
	listed := map[string]bool{}
	for _, link := range links {
		rows = append(rows, []any{project, link.Trace, link.Root, onlyChild, link.Parent})
		if !listed[link.Parent] {
			listed[link.Parent] = true
			rows = append(rows, []any{project, link.Parent, link.Root, onlyParent, ""})
		}
	}
	for piece := range store.Pieces(rows) {
		query, args := store.Insertion("trace_roots", piece)
		if err := w.Exec(query+memberOnConflict, args...); err != nil {
			return err
		}
	}
	return nil
}

// reroot moves the family of a former root under a new one.
func reroot(w store.Writer, project, former, root string) error {
	const moveFamily = "UPDATE trace_roots SET root_id = ? WHERE project = ? AND root_id = ?"
	if err := w.Exec(moveFamily, root, project, former); err != nil {
		return err
	}
	const setParent = "UPDATE trace_roots SET parent = ? WHERE project = ? AND trace_id = ? AND parent = ''"
	return w.Exec(setParent, root, project, former)
}
