package incident

import (
	"context"
	"slices"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/store"
)

// MostNamed is the greatest length of the lists of an incident's runs, services and roots.
const MostNamed = 1000

// Detail is an incident with what it affects, whether it is contained, and what to do.
type Detail struct {
	Summary
	Kinds     []Kind
	MoreKinds bool
	Runs      []string
	Services  []string
	Roots     []string // the root traces that a vendor's incident touches
	Work      Work
	SafeState SafeState // Once the incident has resolved, it is as it was then.
	Episode   Episode   // the latest, without its notes
	Next      []NextAction
}

// Partial reports whether some figure has reached its bound, and so is only a lower bound.
func (d Detail) Partial() bool {
	return d.Work.Partial || max(len(d.Runs), len(d.Services), len(d.Roots), d.Work.PendingReviews) >= MostNamed
}

// Story is a Detail with how it came about.
type Story struct {
	Detail
	Related   []Incident          // the unresolved incidents of vendors that touch its root
	Episodes  store.Page[Episode] // the latest, newest first
	Timeline  []Entry
	Waterfall Waterfall
	TraceID   string // the trace that the waterfall starts from
	ViewerURL string // the address of that trace in the team's own viewer
	Currency  string
	At        time.Time // when it was read
}

// Get reads an incident from one snapshot of the database.
// The ID of a merged incident gives the incident that it was merged into.
func (s *Service) Get(ctx context.Context, actor policy.Actor, id string) (d Detail, err error) {
	err = s.snapshot(ctx, actor, func(r store.Reader, rules policy.Document) error {
		d, err = s.readDetail(r, rules, actor.Project, id)
		return err
	})
	return d, err
}

// ListDetails is List with each incident in full. A page of large incidents ends early.
func (s *Service) ListDetails(
	ctx context.Context, actor policy.Actor, filter Filter, paging store.Paging,
) (page store.Page[Detail], err error) {
	err = s.snapshot(ctx, actor, func(r store.Reader, rules policy.Document) error {
		summaries, err := list(r, actor.Project, filter, paging)
		if err != nil {
			return err
		}
		load := func(r store.Reader, summary Summary) (Detail, error) { return s.detailOf(r, rules, summary) }
		page, err = store.LoadPage(r, summaries, Summary.position, load)
		return err
	})
	return page, err
}

// Tell is Get with the timeline and the trace.
func (s *Service) Tell(ctx context.Context, actor policy.Actor, id string) (story Story, err error) {
	err = s.snapshot(ctx, actor, func(r store.Reader, rules policy.Document) error {
		story.Currency = rules.Currency
		story.At = s.guard.Store().Now()
		story.Detail, err = s.readDetail(r, rules, actor.Project, id)
		if err != nil {
			return err
		}
		story.Timeline, err = readTimeline(r, s.guard.Store().Schema(), story.Detail)
		if err != nil {
			return err
		}
		story.Episodes, err = readEpisodes(r, story.Incident, store.Paging{Limit: episodesTold})
		if err != nil {
			return err
		}
		if story.RootTraceID != "" {
			story.Related, err = touching(r, actor.Project, story.RootTraceID)
			if err != nil {
				return err
			}
			story.Related = slices.DeleteFunc(story.Related, func(i Incident) bool { return !i.Unresolved() })
		}
		return story.addTrace(r, rules.Incidents)
	})
	return story, err
}

// snapshot checks that the actor may read, and runs read on one unchanging state of the database.
func (s *Service) snapshot(
	ctx context.Context, actor policy.Actor, read func(store.Reader, policy.Document) error,
) error {
	return s.guard.Snapshot(ctx, actor, policy.Read, func(r store.Reader) error {
		current, err := s.policies.Current(r, actor.Project)
		if err != nil {
			return err
		}
		return read(r, current.Document)
	})
}

func (s *Service) readDetail(r store.Reader, rules policy.Document, project, id string) (Detail, error) {
	summary, err := ReadSummary(r, project, id)
	if err != nil {
		return Detail{}, err
	}
	return s.detailOf(r, rules, summary)
}

func (s *Service) detailOf(r store.Reader, rules policy.Document, i Summary) (d Detail, err error) {
	d.Summary = i
	d.Kinds, d.MoreKinds, err = readKinds(r, i.Project, i.ID)
	if err != nil {
		return d, err
	}
	if err := d.readTies(r); err != nil {
		return d, err
	}
	d.Work, err = readWork(r, d, rules, s.guard.Store().Now())
	if err != nil {
		return d, err
	}
	d.Runs = distinct(slices.Concat(d.Runs, d.Work.Runs, d.Work.ReviewRuns))
	d.Runs = d.Runs[:min(len(d.Runs), MostNamed)]
	if d.Vendor == "" { // The footprint knows the runs of actions, but not those that only alerts or reviews name.
		halts, err := gate.HaltsOn(r, d.Project, d.haltTargets()...)
		if err != nil {
			return d, err
		}
		d.Work = d.Work.withHalts(halts)
	}
	d.SafeState = assess(i.Incident, d.Work, rules)
	d.Next = nextActions(d)
	return d, d.addEpisode(r)
}

func (d *Detail) readTies(r store.Reader) (err error) {
	for kind, names := range map[tieKind]*[]string{runTie: &d.Runs, serviceTie: &d.Services, traceTie: &d.Roots} {
		*names, err = readTies(r, d.Incident, kind)
		if err != nil {
			return err
		}
	}
	if d.Vendor != "" { // A vendor's alerts are all Sluice's own, and name no other service.
		d.Services = []string{d.Vendor}
	}
	known, err := readLineage(r, d.Project, slices.Clone(d.Roots))
	if err != nil {
		return err
	}
	for n, trace := range d.Roots {
		d.Roots[n] = known.rootOf(trace)
	}
	d.Roots = distinct(d.Roots)
	return nil
}

const selectTies = `SELECT name FROM incident_ties WHERE project = ? AND incident = ? AND kind = ?
	ORDER BY name LIMIT ?`

func readTies(r store.Reader, i Incident, kind tieKind) ([]string, error) {
	return store.All(r, store.Column[string], selectTies, i.Project, i.ID, kind, MostNamed)
}

// addTrace adds the waterfall of the incident's root or, for a vendor, of the first root that it touches.
func (s *Story) addTrace(r store.Reader, timings policy.Incidents) error {
	s.TraceID = s.RootTraceID
	if len(s.Roots) > 0 {
		s.TraceID = s.Roots[0]
	}
	if s.TraceID == "" {
		return nil
	}
	s.ViewerURL = timings.ViewerURL(s.TraceID)
	traces := []string{s.TraceID}
	// Only some traces of a large family are drawn, so those with alerts come first.
	for _, kind := range s.Kinds {
		if id := kind.Example.TraceID; id != "" && s.RootTraceID != "" && !slices.Contains(traces, id) {
			traces = append(traces, id)
		}
	}
	others, err := family(r, s.Project, s.TraceID, MostNamed)
	if err != nil {
		return err
	}
	others = slices.DeleteFunc(others, func(id string) bool { return slices.Contains(traces, id) })
	s.Waterfall, err = readWaterfall(r, s.Project, append(traces, others...))
	return err
}
