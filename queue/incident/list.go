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
func (s *Service) List(ctx context.Context, actor policy.Actor, filter Filter, paging store.Paging) (page store.Page[Summary], err error) {
	err = s.guard.Read(ctx, actor, policy.Read, func(r store.Reader) error {
		page, err = list(r, actor.Project, filter, paging)
		return err
	})
	return page, err
}

func list(r store.Reader, project string, filter Filter, paging store.Paging) (page store.Page[Summary], err error) {
	var incidents []Incident
	from, until, err := filter.positions()
	from = max(from, paging.Cursor)
	switch {
	case err != nil:
		return page, err
	case filter.Trace != "" || filter.Vendor != "":
		incidents, err = filter.lookUp(r, project, from, until)
	default:
		var where store.Where
		where.And("project = ? AND position > ? AND position < ?", project, from, until)
		where.If(filter.Assignee != "", "assignee <> '' AND assignee = ?", filter.Assignee)
		incidents, err = store.All(r, scanIncident, "SELECT record FROM incidents WHERE "+where.SQL()+" ORDER BY position LIMIT ?", append(where.Args(), paging.Size()+1)...)
	}
	if err != nil {
		return page, err
	}
	summaries, err := summarize(r, project, incidents)
	return store.PageOf(summaries, paging, Summary.position), err
}

// positions gives the stretch of the list's order that holds the filter's state.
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
	found = slices.DeleteFunc(found, func(i Incident) bool {
		return i.position() <= from || i.position() >= until || cmp.Or(f.Vendor, i.Vendor) != i.Vendor || cmp.Or(f.Assignee, i.Assignee) != i.Assignee
	})
	slices.SortFunc(found, func(a, b Incident) int { return cmp.Compare(a.position(), b.position()) })
	return found, err
}

func (f Filter) candidates(r store.Reader, project string) (found []Incident, err error) {
	scope := Scope{Vendor: f.Vendor}
	if f.Trace != "" {
		if scope.RootTraceID, err = RootOf(r, project, trace.NormalizeID(f.Trace)); err != nil {
			return nil, err
		}
		if found, err = touching(r, project, scope.RootTraceID); err != nil {
			return nil, err
		}
	}
	own, exists, err := findByScope(r, project, scope)
	if exists {
		found = append(found, own)
	}
	return found, err
}

// touching finds the vendors' incidents that have touched a root or any trace under it.
func touching(r store.Reader, project, root string) ([]Incident, error) {
	return store.All(r, scanIncident, `SELECT record FROM incidents WHERE project = ? AND id IN (
		SELECT incident FROM incident_ties WHERE project = ? AND kind = 'trace' AND name IN (
			SELECT CAST(? AS TEXT) UNION ALL SELECT trace_id FROM trace_roots WHERE project = ? AND root_id = ?))`, project, project, root, project, root)
}

// ReadSummary is Find with the incident's counts.
func ReadSummary(r store.Reader, project, id string) (Summary, error) {
	i, err := Find(r, project, id)
	if err != nil {
		return Summary{}, err
	}
	summaries, err := summarize(r, project, []Incident{i})
	return summaries[0], err
}

func summarize(r store.Reader, project string, incidents []Incident) ([]Summary, error) {
	keys := make([]string, len(incidents))
	for n, i := range incidents {
		keys[n] = keyOf(i.ID, "")
	}
	tallies, err := readTallies(r, project, keys)
	summaries := make([]Summary, len(incidents))
	for n, i := range incidents {
		if !i.Unresolved() { // a resolved incident is as bad as it ever got, even by word that came late
			i.Severity = tallies[keys[n]].Peak
		}
		summaries[n] = Summary{Incident: i, Tally: tallies[keys[n]]}
	}
	return summaries, err
}

// AtVendor reads a vendor's incident, resolved or not. It is nil if the vendor has never had one.
func AtVendor(r store.Reader, project, vendor string) (*Incident, error) {
	if vendor == "" {
		return nil, nil
	}
	i, found, err := findByScope(r, project, Scope{Vendor: vendor})
	if !found {
		return nil, err
	}
	return &i, nil
}
