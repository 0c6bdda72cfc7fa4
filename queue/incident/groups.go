package incident

import (
	"cmp"
	"slices"

	"github.com/sluice-console/sluice/store"
)

// In a small family each member's row names the root, and a new root rewrites every row. A chain of links that
// comes child first has a new root at each link, so a large family cannot be kept that way. Its members' rows name
// a group instead, and the group's one row names the root. A group's ID is the root that it began with.
//
// When families join, members move into the heaviest group, so each moves only a few times however the links come.
// One link moves at most movedByALink of them out of other groups. Until later links have moved the rest, the
// family has several groups.

// A replay must use the same numbers as the commands did, so these can never change.
const (
	// largeFamily is the number of members from which a family is given a group before it is joined to another.
	largeFamily = 32
	// movedByALink is the most members that one link moves from the lighter groups to the heaviest.
	movedByALink = 256
	// mostWeighed is the most members that are counted for a new group's weight.
	mostWeighed = 10_000
)

// Grouped records that a family is kept as a group from now on. It changes no trace's root.
type Grouped struct {
	Root string `json:"root"`
}

// EventType implements store.Payload.
func (Grouped) EventType() string { return "traces.grouped" }

// Describe implements store.Payload.
func (e Grouped) Describe() string { return "indexed the many traces under the root " + e.Root }

// group is some or all of the members of a large family.
type group struct {
	id     string
	weight int64 // about how many members it has
}

// groupsByRoot holds the groups of some families. A small family has none.
type groupsByRoot map[string][]group

func readGroups(r store.Reader, project string, roots []string) (groupsByRoot, error) {
	found := groupsByRoot{}
	collect := func(row store.Row) error {
		var root string
		var g group
		if err := row.Scan(&root, &g.id, &g.weight); err != nil {
			return err
		}
		found[root] = append(found[root], g)
		return nil
	}
	const query = "SELECT root_id, id, weight FROM trace_groups WHERE project = ? AND root_id IN"
	return found, eachIn(r, collect, query, project, distinct(slices.Clone(roots)))
}

// joinedBy lists the groups of the family that a link makes, the heaviest first.
func (groups groupsByRoot) joinedBy(link Learnt) (joined []group) {
	for _, root := range link.roots() {
		joined = append(joined, groups[root]...)
	}
	slices.SortFunc(joined, func(a, b group) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.id, b.id))
	})
	return joined
}

// storedAs lists what the members of a root's family have in the column root_id.
func (groups groupsByRoot) storedAs(root string) (ids []string) {
	for _, g := range groups[root] {
		ids = append(ids, g.id)
	}
	if len(ids) == 0 {
		return []string{root}
	}
	return ids
}

// roots lists the link's root and those that it replaces.
func (l Learnt) roots() []string { return append([]string{l.Root}, l.Former...) }

func applyGrouped(w store.Writer, e store.Event, grouped Grouped) error {
	const count = "SELECT count(*) FROM (SELECT 1 FROM trace_roots WHERE project = ? AND root_id = ? LIMIT ?) members"
	members, err := store.Value[int64](w, count, e.Stream, grouped.Root, mostWeighed)
	if err != nil {
		return err
	}
	return w.Exec("INSERT INTO trace_groups VALUES (?, ?, ?, ?)", e.Stream, grouped.Root, grouped.Root, members)
}

// regroup applies a link that joins families or changes a root, where at least one of the families is large.
func regroup(w store.Writer, project string, groups groupsByRoot, link Learnt) error {
	joined := groups.joinedBy(link)
	heaviest := joined[0].id
	for _, root := range link.roots() {
		var err error
		switch {
		case len(groups[root]) == 0:
			_, err = moveMembers(w, project, root, heaviest, largeFamily)
		case root != link.Root:
			err = w.Exec("UPDATE trace_groups SET root_id = ? WHERE project = ? AND root_id = ?", link.Root, project, root)
		}
		if err != nil {
			return err
		}
	}
	allowance := movedByALink
	for _, lighter := range slices.Backward(joined[1:]) {
		moved, err := moveMembers(w, project, lighter.id, heaviest, allowance)
		if err != nil {
			return err
		}
		if moved == allowance {
			return addWeight(w, project, lighter.id, -moved)
		}
		allowance -= moved
		if err := w.Exec("DELETE FROM trace_groups WHERE project = ? AND id = ?", project, lighter.id); err != nil {
			return err
		}
	}
	return nil
}

// moveMembers moves up to limit members of a group or a small family into a group, and returns their number.
func moveMembers(w store.Writer, project, from, to string, limit int) (int, error) {
	members, err := readMembers(w, project, from, limit)
	if err != nil || len(members) == 0 {
		return 0, err
	}
	last := members[len(members)-1]
	const update = "UPDATE trace_roots SET root_id = ? WHERE project = ? AND root_id = ? AND (place, trace_id) <= (?, ?)"
	if err := w.Exec(update, to, project, from, last.place, last.trace); err != nil {
		return 0, err
	}
	return len(members), addWeight(w, project, to, len(members))
}

func addWeight(w store.Writer, project, id string, members int) error {
	return w.Exec("UPDATE trace_groups SET weight = weight + ? WHERE project = ? AND id = ?", members, project, id)
}
