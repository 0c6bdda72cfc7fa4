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

// rootOfMember is the root of a row m of trace_roots. In a large family the row names a group: see groups.go.
const rootOfMember = `coalesce(
	(SELECT g.root_id FROM trace_groups g WHERE g.project = m.project AND g.id = m.root_id), m.root_id)`

const selectMembers = "SELECT trace_id, " + rootOfMember + ", place, parent FROM trace_roots m WHERE project = ? AND "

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

// readMembers reads the first members of a group or of a small family.
func readMembers(r store.Reader, project, storedAs string, limit int) ([]member, error) {
	scan := func(row store.Row) (member, error) {
		_, m, err := scanMember(row)
		return m, err
	}
	return store.All(r, scan, selectMembers+"root_id = ? ORDER BY place, trace_id LIMIT ?", project, storedAs, limit)
}

// firstMembers reads the first members of a root's family. groups must hold the family's groups.
func firstMembers(r store.Reader, project, root string, groups groupsByRoot, limit int) (first []member, err error) {
	for _, id := range groups.storedAs(root) {
		members, err := readMembers(r, project, id, limit)
		if err != nil {
			return nil, err
		}
		first = append(first, members...)
	}
	slices.SortFunc(first, compareMembers)
	return first[:min(len(first), limit)], nil
}

// family lists the traces under a root, the root first, up to a limit.
func family(r store.Reader, project, root string, limit int) (traces []string, err error) {
	groups, err := readGroups(r, project, []string{root})
	if err != nil {
		return nil, err
	}
	members, err := firstMembers(r, project, root, groups, limit)
	if err != nil {
		return nil, err
	}
	for _, m := range members {
		traces = append(traces, m.trace)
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

// applyLinks relies on a link with former roots being alone in its event.
func applyLinks(w store.Writer, e store.Event, linked Linked) error {
	var roots []string
	for _, link := range linked.Links {
		roots = append(roots, link.roots()...)
	}
	groups, err := readGroups(w, e.Stream, roots)
	if err != nil {
		return err
	}
	if err := saveMembers(w, e.Stream, groups, linked.Links); err != nil {
		return err
	}
	for _, link := range linked.Links {
		if err := reroot(w, e.Stream, groups, link); err != nil {
			return err
		}
	}
	return saveLinks(w, e.Stream, linked.Links)
}

// saveMembers records both ends of each link as members of a family.
func saveMembers(w store.Writer, project string, groups groupsByRoot, links []Learnt) error {
	var rows [][]any
	listed := map[string]bool{}
	added := map[string]int{}
	for _, link := range links {
		storedAs := link.Root
		if joined := groups.joinedBy(link); len(joined) > 0 {
			storedAs = joined[0].id
			added[storedAs]++
		}
		rows = append(rows, []any{project, link.Trace, storedAs, onlyChild, link.Parent})
		if !listed[link.Parent] {
			listed[link.Parent] = true
			rows = append(rows, []any{project, link.Parent, storedAs, onlyParent, ""})
		}
	}
	for piece := range store.Pieces(rows) {
		query, args := store.Insertion("trace_roots", piece)
		if err := w.Exec(query+memberOnConflict, args...); err != nil {
			return err
		}
	}
	for id, members := range added {
		if err := addWeight(w, project, id, members); err != nil {
			return err
		}
	}
	return nil
}

// reroot moves the families of a link's former roots under its root.
func reroot(w store.Writer, project string, groups groupsByRoot, link Learnt) error {
	if len(link.Former) == 0 {
		return nil
	}
	const setParent = "UPDATE trace_roots SET parent = ? WHERE project = ? AND trace_id = ? AND parent = ''"
	for _, former := range link.Former {
		if err := w.Exec(setParent, link.Root, project, former); err != nil {
			return err
		}
	}
	if len(groups.joinedBy(link)) > 0 {
		return regroup(w, project, groups, link)
	}
	const moveFamily = "UPDATE trace_roots SET root_id = ? WHERE project = ? AND root_id = ?"
	for _, former := range link.Former {
		if err := w.Exec(moveFamily, link.Root, project, former); err != nil {
			return err
		}
	}
	return nil
}
