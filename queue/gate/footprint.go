package gate

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/store"
)

// footprintRows bounds each read behind a footprint, so that it costs the same however long the history.
const footprintRows = 5000

// Reach picks the actions that an incident is about: those on any of some traces, or else those at a vendor.
type Reach struct {
	Traces []string // each matches an action's trace or its root
	Vendor string
	Since  time.Time // for a vendor: settled actions that began earlier are left out
}

// Footprint is what some actions amount to.
type Footprint struct {
	Actions      int // zero if the gate has seen none of this work
	Running      int
	Unknown      int // in doubt, whether or not a retry is running
	Held         money.Amount
	HeldUnknown  money.Amount // the part of Held that is for unknown outcomes
	Spent        money.Amount
	Irreversible int // how many irreversible actions ran, or may have
	Runs         []string
	Vendors      []string
	Troubled     []string  // the roots of the actions that failed or are in doubt; an action with no root gives its trace
	Halts        []Halt    // on the project, or on any of the traces, runs or vendors
	Breakers     []Breaker // open, of any of the vendors
	Partial      bool      // there are more actions than were read, so the figures are lower bounds
}

type footprintRow struct {
	trace.Origin
	seq                            int64
	vendor                         string
	state                          State
	irreversible, inDoubt, running bool
	held, spent                    money.Amount
}

// ReadFootprint sums up the actions within reach.
func ReadFootprint(r store.Reader, project string, reach Reach) (f Footprint, err error) {
	rows, partial, err := reach.read(r, project)
	if err != nil {
		return f, err
	}
	for _, row := range rows {
		f.add(row)
	}
	f.Partial, f.Runs, f.Vendors, f.Troubled = partial, distinct(f.Runs), distinct(append(f.Vendors, reach.Vendor)), distinct(f.Troubled)
	if f.Halts, err = HaltsOn(r, project, f.targets(reach)...); err != nil {
		return f, err
	}
	f.Breakers, err = OpenBreakers(r, project)
	f.Breakers = slices.DeleteFunc(f.Breakers, func(b Breaker) bool { return !slices.Contains(f.Vendors, b.Vendor) })
	return f, err
}

// TroubledRoots lists the root traces on which a vendor's calls are in doubt, or have failed since a time.
func TroubledRoots(r store.Reader, project, vendor string, since time.Time) ([]string, error) {
	f, err := ReadFootprint(r, project, Reach{Vendor: vendor, Since: since})
	return f.Troubled, err
}

func (f *Footprint) add(row footprintRow) {
	f.Actions++
	f.Held, f.Spent = min(f.Held+row.held, money.Max), min(f.Spent+row.spent, money.Max)
	f.Runs, f.Vendors = append(f.Runs, row.RunID), append(f.Vendors, row.vendor)
	if row.running {
		f.Running++
	}
	if row.inDoubt {
		f.Unknown, f.HeldUnknown = f.Unknown+1, min(f.HeldUnknown+row.held, money.Max)
	}
	if row.inDoubt || row.state == Failed {
		f.Troubled = append(f.Troubled, cmp.Or(row.RootTraceID, row.TraceID))
	}
	if row.irreversible && row.state != Failed {
		f.Irreversible++
	}
}

func (f *Footprint) targets(reach Reach) []Target {
	targets := []Target{{}}
	for _, id := range reach.Traces {
		targets = append(targets, Target{RootTraceID: id})
	}
	for _, id := range f.Runs {
		targets = append(targets, Target{RunID: id})
	}
	for _, vendor := range f.Vendors {
		targets = append(targets, Target{Vendor: vendor})
	}
	return targets
}

func distinct(values []string) []string {
	slices.Sort(values)
	return slices.DeleteFunc(slices.Compact(values), func(value string) bool { return value == "" })
}

// read takes what is unsettled apart from the rest, so that a long history cannot hide it.
func (reach Reach) read(r store.Reader, project string) (rows []footprintRow, partial bool, err error) {
	bySeq := map[int64]footprintRow{}
	take := func(condition string, args ...any) (count int) {
		if err != nil {
			return 0
		}
		err = r.Each(func(row store.Row) error {
			var x footprintRow
			var leaseUntil time.Time
			err := row.Scan(&x.seq, &x.RunID, &x.TraceID, &x.RootTraceID, &x.vendor, &x.state, &x.irreversible, &x.inDoubt, &leaseUntil, &x.held, &x.spent)
			x.running, count = !leaseUntil.IsZero(), count+1
			bySeq[x.seq] = x
			return err
		}, "SELECT seq, run_id, trace_id, root_trace_id, vendor, state, irreversible, in_doubt, lease_until, held, spent FROM actions WHERE project = ? AND "+
			condition+" LIMIT ?", append(args, footprintRows)...)
		partial = partial || count == footprintRows
		return count
	}
	if reach.Vendor != "" {
		var first int64
		first, err = store.FirstSeqAt(r, project, reach.Since)
		take("unsettled = 1 AND vendor = ?", project, reach.Vendor)
		take("vendor <> '' AND vendor = ? AND seq >= ? ORDER BY seq DESC", project, reach.Vendor, first)
	}
	for traces := range slices.Chunk(reach.Traces, store.MaxLimit) {
		for _, column := range []string{"trace_id", "root_trace_id"} {
			among := column + " <> '' AND " + column + " IN (" + store.Placeholders(len(traces)) + ")"
			if take(among, arguments(project, traces)...) == footprintRows {
				take("unsettled = 1 AND "+among, arguments(project, traces)...)
			}
		}
	}
	return slices.Collect(maps.Values(bySeq)), partial, err
}
