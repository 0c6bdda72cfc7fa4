package incident

import (
	"cmp"
	"context"
	"slices"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// States for a Filter that stand for several.
const (
	AnyUnresolved State = "unresolved"
	AnyState      State = "all"
)

// Filter picks incidents. The zero value is the unresolved ones.
type Filter struct {
	State    State
	Trace    string // any trace of the root; it also finds a vendor's incident that touches the root
	Vendor   string
	Assignee string
}

// Summary is an incident with its counts.
type Summary struct {
	Incident
	Tally Tally
}

// List gives a page of incidents: the unanswered first, then the worst, then the latest.
func (s *Service) List(
	ctx context.Context, actor policy.Actor, filter Filter, paging store.Paging,
) (page store.Page[Summary], err error) {
	err = s.guard.Read(ctx, actor, policy.Read, func(r store.Reader) error {
		page, err = list(r, actor.Project, filter, paging)
		return err
	})
	return page, err
}

func list(r store.Reader, project string, filter Filter, paging store.Paging) (page store.Page[Summary], err error) {
	from, until, err := filter.positions()
	if err != nil {
		return page, err
	}
	after, err := paging.CursorHex(positionDigits)
	if err != nil {
		return page, err
	}
	from = max(from, after)

	var incidents []Incident
	if filter.Trace != "" || filter.Vendor != "" {
		incidents, err = filter.lookUp(r, project, from, until)
	} else {
		var where store.Where
		where.And("project = ? AND position > ? AND position < ?", project, from, until)
		where.If(filter.Assignee != "", "assignee <> '' AND assignee = ?", filter.Assignee)
		query := "SELECT record FROM incidents WHERE " + where.SQL() + " ORDER BY position LIMIT ?"
		incidents, err = store.All(r, store.Record[Incident], query, append(where.Args(), paging.Size()+1)...)
	}
	if err != nil {
		return page, err
	}
	summaries, err := summarize(r, project, incidents)
	if err != nil {
		return page, err
	}
	return store.PageOf(summaries, paging, Summary.position), nil
}

// positions gives the range of positions that the incidents in the filter's state have. Both ends are excluded.
func (f Filter) positions() (from, until string, err error) {
	state := cmp.Or(f.State, AnyUnresolved)
	switch state {
	case AnyUnresolved:
		return "", statePrefixes[StateResolved], nil
	case AnyState:
		return "", statePrefixes[stateMerged], nil
	default:
		err = check.OneOf("state", state, StateOpen, StateAcknowledged, StateResolved, AnyUnresolved, AnyState)
		return statePrefixes[state], store.PrefixEnd(statePrefixes[state]), err
	}
}

// lookUp finds the few incidents of a trace or a vendor, in the list's order.
func (f Filter) lookUp(r store.Reader, project, from, until string) ([]Incident, error) {
	found, err := f.candidates(r, project)
	if err != nil {
		return nil, err
	}
	found = slices.DeleteFunc(found, func(i Incident) bool {
		inRange := from < i.position() && i.position() < until
		vendorFits := f.Vendor == "" || f.Vendor == i.Vendor
		assigneeFits := f.Assignee == "" || f.Assignee == i.Assignee
		return !inRange || !vendorFits || !assigneeFits
	})
	slices.SortFunc(found, func(a, b Incident) int { return cmp.Compare(a.position(), b.position()) })
	return found, nil
}

func (f Filter) candidates(r store.Reader, project string) (found []Incident, err error) {
	scope := Scope{Vendor: f.Vendor}
	if f.Trace != "" {
		scope.RootTraceID, err = RootOf(r, project, trace.NormalizeID(f.Trace))
		if err != nil {
			return nil, err
		}
		found, err = touching(r, project, scope.RootTraceID)
		if err != nil {
			return nil, err
		}
	}
	own, exists, err := findByScope(r, project, scope)
	if err != nil {
		return nil, err
	}
	if exists {
		found = append(found, own)
	}
	return found, nil
}

// touching finds the vendors' incidents that have touched a root or any trace under it.
func touching(r store.Reader, project, root string) ([]Incident, error) {
	const query = `SELECT record FROM incidents WHERE project = ? AND id IN (
		SELECT incident FROM incident_ties WHERE project = ? AND kind = 'trace' AND name IN (
			SELECT CAST(? AS TEXT)
			UNION ALL SELECT trace_id FROM trace_roots WHERE project = ? AND root_id = ?
			UNION ALL SELECT m.trace_id FROM trace_groups g CROSS JOIN trace_roots m
				WHERE g.project = ? AND g.root_id = ? AND m.project = g.project AND m.root_id = g.id))`
	return store.All(r, store.Record[Incident], query, project, project, root, project, root, project, root)
}

// ReadSummary is Find with the incident's counts.
func ReadSummary(r store.Reader, project, id string) (Summary, error) {
	i, err := Find(r, project, id)
	if err != nil {
		return Summary{}, err
	}
	summaries, err := summarize(r, project, []Incident{i})
	if err != nil {
		return Summary{}, err
	}
	return summaries[0], nil
}

func summarize(r store.Reader, project string, incidents []Incident) ([]Summary, error) {
	keys := make([]string, len(incidents))
	for n, i := range incidents {
		keys[n] = keyOf(i.ID, "")
	}
	tallies, err := readTallies(r, project, keys)
	if err != nil {
		return nil, err
	}
	summaries := make([]Summary, len(incidents))
	for n, i := range incidents {
		summaries[n] = Summary{Incident: i, Tally: tallies[keys[n]]}
	}
	return summaries, nil
}

// AtVendor reads a vendor's incident, resolved or not. It is nil if the vendor has never had one.
func AtVendor(r store.Reader, project, vendor string) (*Incident, error) {
	if vendor == "" {
		return nil, nil
	}
	i, found, err := findByScope(r, project, Scope{Vendor: vendor})
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, nil
	}
	return &i, nil
}
