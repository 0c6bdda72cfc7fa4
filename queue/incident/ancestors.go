package incident

import (
	"slices"

	"github.com/sluice-console/sluice/store"
)

// The table trace_links is the graph that halts follow. A row leads from a trace to a trace above it:
// to one of its parents or, if the trace was a root, to the root that took its place.
//
// Rows are only added. Every member of a family has a path to the family's root, so it keeps a path to
// every root that it has ever had. That is why no later link can free a trace from a halt.
var linkTable = store.NewTable("trace_links", "project, trace_id, above").IgnoringRepeats()

// selectAncestors walks up the graph. UNION visits each trace once, which also ends a cycle.
// The second SELECT matters only for a root, which is listed as its own root.
// The project is carried as a column, so that each step joins on the start of the primary key. With the
// project as a constant, PostgreSQL may choose to read all the project's links at every step.
const selectAncestors = `WITH RECURSIVE ancestors (project, id) AS (
		SELECT project, above FROM trace_links WHERE project = ? AND trace_id = ?
		UNION SELECT project, ` + rootOfMember + ` FROM trace_roots m WHERE project = ? AND trace_id = ?
		UNION SELECT l.project, l.above FROM ancestors a CROSS JOIN trace_links l
			WHERE l.project = a.project AND l.trace_id = a.id
	) SELECT id FROM ancestors`

// Ancestors lists the traces on which a halt stops this trace: its parents, its root, every root that it
// has ever had, and likewise for each of those, to any depth. It is one query, whose cost grows with the
// number of links above the trace and not with the size of its family. The order means nothing.
func Ancestors(r store.Reader, project, trace string) (above []string, err error) {
	return store.All(r, store.Column[string], selectAncestors, project, trace, project, trace)
}

// saveLinks adds to the graph the links of one event.
func saveLinks(w store.Writer, project string, links []Learnt) error {
	for _, link := range links {
		if err := linkTable.Put(w, project, link.Trace, link.Parent); err != nil {
			return err
		}
		for _, former := range link.Former {
			if err := linkTable.Put(w, project, former, link.Root); err != nil {
				return err
			}
		}
	}
	return nil
}

// newLinks returns, once each and in their order, the links that would change a family or the graph.
// known must hold both ends of every link. The usual repeat, which names a trace's first parent or
// its root, is recognised without a query.
func newLinks(r store.Reader, project string, known lineage, links []Link) ([]Link, error) {
	var candidates []Link
	var toLookUp []string
	listed := map[Link]bool{}
	for _, link := range links {
		if link.Trace == link.Parent || listed[link] {
			continue
		}
		listed[link] = true
		child := known[link.Trace]
		switch {
		case known.changesFamily(link):
			candidates = append(candidates, link)
		case link.Parent != child.parent && link.Parent != child.root:
			candidates = append(candidates, link)
			toLookUp = append(toLookUp, link.Trace)
		}
	}
	stored, err := readLinks(r, project, distinct(toLookUp))
	if err != nil {
		return nil, err
	}
	isRepeat := func(link Link) bool { return stored[link] && !known.changesFamily(link) }
	return slices.DeleteFunc(candidates, isRepeat), nil
}

// readLinks reads the rows of the graph that lead up from these traces.
func readLinks(r store.Reader, project string, traces []string) (map[Link]bool, error) {
	stored := map[Link]bool{}
	collect := func(row store.Row) error {
		var link Link
		if err := row.Scan(&link.Trace, &link.Parent); err != nil {
			return err
		}
		stored[link] = true
		return nil
	}
	const query = "SELECT trace_id, above FROM trace_links WHERE project = ? AND trace_id IN"
	return stored, eachIn(r, collect, query, project, traces)
}
