package incident

import (
	"maps"
	"slices"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/store"
)

const linksSubject = "traces"

// linkOf returns the link that an origin states, or none unless it has both IDs.
func linkOf(origin trace.Origin) []Link {
	origin = origin.WithoutPlaceholders()
	if origin.TraceID == "" || origin.RootTraceID == "" {
		return nil
	}
	return []Link{{Trace: origin.TraceID, Parent: origin.RootTraceID}}
}

// Link records the link that an origin states. It runs inside another slice's command.
func (s *Service) Link(tx *store.Tx, origin trace.Origin) error { return s.learn(tx, linkOf(origin)) }

// learn records the links that are new, and merges the incidents that they join. It is for a few links.
func (s *Service) learn(tx *store.Tx, links []Link) error {
	joins, err := attachLeaves(tx, links)
	if err != nil {
		return err
	}
	for _, link := range joins {
		if err := s.joinFamilies(tx, link); err != nil {
			return err
		}
	}
	return nil
}

// attachLeaves records in one event the common sort of link, which adds a new trace to a family
// and cannot change a root. It returns the other links that are new, each of which needs joinFamilies.
func attachLeaves(tx *store.Tx, links []Link) (rest []Link, err error) {
	var ends []string
	for _, link := range links {
		ends = append(ends, link.Trace, link.Parent)
	}
	known, err := readLineage(tx, tx.Stream(), ends)
	if err != nil {
		return nil, err
	}
	links, err = newLinks(tx, tx.Stream(), known, links)
	if err != nil {
		return nil, err
	}
	mentions := map[string]int{}
	var scopes []string
	for _, link := range links {
		mentions[link.Trace]++
		mentions[link.Parent]++
		scopes = append(scopes, Scope{RootTraceID: link.Trace}.key())
	}
	incidents, err := readIncidentRefs(tx, tx.Stream(), scopes)
	if err != nil {
		return nil, err
	}
	var leaves []Learnt
	for i, link := range links {
		_, isMember := known[link.Trace]
		_, hasIncident := incidents[scopes[i]]
		if isMember || hasIncident || mentions[link.Trace] > 1 || known[link.Parent].place == onlyChild {
			rest = append(rest, link)
		} else {
			leaves = append(leaves, Learnt{Link: link, Root: known.rootOf(link.Parent)})
		}
	}
	if len(leaves) == 0 {
		return rest, nil
	}
	return rest, tx.Append(linksSubject, Linked{leaves})
}

// joinFamilies records one link of any sort, chooses the root of the family that results, and merges its incidents.
func (s *Service) joinFamilies(tx *store.Tx, link Link) error {
	known, err := readLineage(tx, tx.Stream(), []string{link.Trace, link.Parent})
	if err != nil {
		return err
	}
	roots := distinct([]string{known.rootOf(link.Trace), known.rootOf(link.Parent)})
	if err := prepareFamilies(tx, known, roots); err != nil {
		return err
	}
	known.see(link.Trace, onlyChild)
	known.see(link.Parent, onlyParent)
	root := slices.MinFunc(slices.Collect(maps.Values(known)), compareMembers).trace
	former := slices.DeleteFunc(slices.Clone(roots), func(old string) bool { return old == root })
	if err := tx.Append(linksSubject, Linked{[]Learnt{{Link: link, Root: root, Former: former}}}); err != nil {
		return err
	}
	return s.mergeIncidents(tx, roots, root)
}

// prepareFamilies gives a group to each of the families that has grown large, and adds their first members to known.
// A link may move a family's first member to a later place, but not its second as well.
// So the new root is one of the link's ends, or one of the first two members of either family.
func prepareFamilies(tx *store.Tx, known lineage, roots []string) error {
	groups, err := readGroups(tx, tx.Stream(), roots)
	if err != nil {
		return err
	}
	for _, root := range roots {
		limit := largeFamily
		if len(groups[root]) > 0 {
			limit = 2
		}
		members, err := firstMembers(tx, tx.Stream(), root, groups, limit)
		if err != nil {
			return err
		}
		for _, m := range members {
			known[m.trace] = m
		}
		if len(members) < largeFamily {
			continue
		}
		if err := appendAsSystem(tx, linksSubject, Grouped{Root: root}); err != nil {
			return err
		}
	}
	return nil
}
