package incident

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Summary is an incident with its counts.
type Summary struct {
	Incident
	Tally Tally
}

// List gives a page of incidents: the worst first, then the unanswered, then the latest. Resolved ones come last.
// A page of a filter that few incidents meet may be short, or even empty, and still have a Next.
func (s *Service) List(
	ctx context.Context, actor policy.Actor, filter Filter, paging store.Paging,
) (page store.Page[Summary], err error) {
	err = s.snapshot(ctx, actor, func(r store.Reader, _ policy.Document) error {
		page, err = list(r, actor.Project, filter, paging)
		return err
	})
	return page, err
}

// bands are the starts of positions, in the order of the list. A position starts with the state, but the list goes
// by severity first, so that an acknowledged critical incident stays above every milder one.
var bands = []string{"10", "20", "11", "21", "12", "22", "3"}

// bandOf is the index of a position's band, or -1.
func bandOf(position string) int {
	return slices.IndexFunc(bands, func(band string) bool { return strings.HasPrefix(position, band) })
}

func comparePositions(a, b string) int {
	return cmp.Or(cmp.Compare(bandOf(a), bandOf(b)), cmp.Compare(a, b))
}

// One page looks at no more than mostExamined incidents, in steps, so that a rare word costs the same in any history.
const (
	mostExamined = 5000
	examinedStep = 250
)

// listing is one page of the list while it is being read.
type listing struct {
	matcher
	paging   store.Paging
	found    []Summary
	examined int
	last     string // the position of the last incident that was examined
}

func list(r store.Reader, project string, filter Filter, paging store.Paging) (page store.Page[Summary], err error) {
	l := listing{paging: paging}
	l.matcher, err = newMatcher(r, project, filter)
	if err != nil {
		return page, err
	}
	l.last, err = paging.CursorHex(positionDigits)
	if err != nil {
		return page, err
	}
	if l.last != "" && bandOf(l.last) < 0 {
		return page, store.ErrCursor
	}
	if filter.Trace != "" || filter.Vendor != "" {
		err = l.lookUp()
	} else {
		err = l.walk()
	}
	if err != nil {
		return page, err
	}
	page = store.PageOf(l.found, paging, Summary.position)
	if page.Next == "" && l.examined >= mostExamined {
		page.Next = l.last
	}
	return page, nil
}

func (l *listing) isDone() bool { return len(l.found) > l.paging.Size() || l.examined >= mostExamined }

// walk goes through the bands, from the cursor on.
func (l *listing) walk() error {
	for _, band := range bands[max(0, bandOf(l.last)):] {
		if !l.wants(band) {
			continue
		}
		if err := l.walkBand(band); err != nil {
			return err
		}
	}
	return nil
}

func (l *listing) walkBand(band string) error {
	after := band
	if strings.HasPrefix(l.last, band) {
		after = l.last
	}
	for step := l.paging.Size() + 1 - len(l.found); !l.isDone(); step = examinedStep {
		var within store.Where
		within.And("position > ? AND position < ?", after, l.endOf(band))
		within.If(l.Assignee != "", "assignee <> '' AND assignee = ?", l.Assignee)
		count, err := l.examine(within, step)
		if err != nil || count < step {
			return err
		}
		after = l.last
	}
	return nil
}

// lookUp finds the few incidents of a trace or a vendor.
func (l *listing) lookUp() error {
	candidates, err := l.candidates(l.r, l.project)
	if err != nil {
		return err
	}
	slices.SortFunc(candidates, func(a, b Incident) int { return comparePositions(a.position(), b.position()) })
	for _, i := range candidates {
		listed := comparePositions(i.position(), l.last) > 0 && l.wants(i.position())
		vendorFits := l.Vendor == "" || l.Vendor == i.Vendor
		assigneeFits := l.Assignee == "" || l.Assignee == i.Assignee
		if !listed || !vendorFits || !assigneeFits || l.isDone() {
			continue
		}
		var within store.Where
		within.And("id = ?", i.ID)
		if _, err := l.examine(within, 1); err != nil {
			return err
		}
	}
	return nil
}

// examine looks at the first incidents that meet a condition, keeps those that the filter picks,
// and returns how many it has looked at.
func (l *listing) examine(within store.Where, limit int) (count int, err error) {
	var matching []Incident
	collect := func(row store.Row) error {
		var matches bool
		var i Incident
		if err := row.Scan(&l.last, &matches, store.JSON(&i)); err != nil {
			return err
		}
		count++
		if matches && l.hasSeverity(i) {
			matching = append(matching, i)
		}
		return nil
	}
	query := "SELECT position, CASE WHEN " + l.match.SQL() + " THEN 1 ELSE 0 END, record FROM incidents i" +
		" WHERE project = ? AND " + within.SQL() + " ORDER BY position LIMIT ?"
	args := slices.Concat(l.match.Args(), []any{l.project}, within.Args(), []any{limit})
	if err := l.r.Each(collect, query, args...); err != nil {
		return 0, err
	}
	l.examined += count
	picked, err := summarize(l.r, l.project, matching)
	l.found = append(l.found, picked...)
	return count, err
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
