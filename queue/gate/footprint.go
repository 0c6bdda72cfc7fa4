package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/store"
)

// maxFootprintRows bounds each read behind a footprint, so that it costs the same however long the history.
const maxFootprintRows = 5000

// Reach picks the actions that an incident is about: those on any of some traces, or else those at a vendor.
type Reach struct {
	// Traces match an action's trace or its root.
	Traces []string
	Vendor string
	// Since leaves out the vendor's settled actions that began earlier.
	Since time.Time
}

// Footprint sums up some actions.
type Footprint struct {
	// Actions is zero if the gate has seen none of this work.
	Actions int
	Running int
	// Unknown counts the actions in doubt, whether or not a retry is running.
	Unknown int
	Held    money.Amount
	// HeldUnknown is the part of Held that is for actions in doubt.
	HeldUnknown money.Amount
	Spent       money.Amount
	// Irreversible counts the irreversible actions that ran, or may have.
	Irreversible int
	Runs         []string
	Vendors      []string
	// Troubled lists the root traces of the actions that failed or are in doubt.
	// An action with no root gives its own trace.
	Troubled []string
	// Halts lists the halts on the project, and on any of the traces, runs or vendors.
	Halts []Halt
	// Breakers lists the open breakers of the vendors.
	Breakers []Breaker
	// Partial is true if there are more actions than were read, so that the figures are lower bounds.
	Partial bool
}

// ReadFootprint sums up the actions that reach picks.
func ReadFootprint(r store.Reader, project string, reach Reach) (Footprint, error) {
	reader := footprintReader{r: r, project: project, rows: map[int64]footprintRow{}}
	if err := reader.readVendor(reach.Vendor, reach.Since); err != nil {
		return Footprint{}, err
	}
	if err := reader.readTraces(reach.Traces); err != nil {
		return Footprint{}, err
	}
	f := Footprint{Partial: reader.partial}
	for _, row := range reader.rows {
		f.add(row)
	}
	f.Runs = distinct(f.Runs)
	f.Vendors = distinct(append(f.Vendors, reach.Vendor))
	f.Troubled = distinct(f.Troubled)

	halts, err := HaltsOn(r, project, f.haltTargets(reach)...)
	if err != nil {
		return Footprint{}, err
	}
	f.Halts = halts
	open, err := OpenBreakers(r, project)
	if err != nil {
		return Footprint{}, err
	}
	f.Breakers = slices.DeleteFunc(open, func(b Breaker) bool { return !slices.Contains(f.Vendors, b.Vendor) })
	return f, nil
}

// TroubledRoots lists the root traces on which a vendor's calls are in doubt, or have failed since a time.
func TroubledRoots(r store.Reader, project, vendor string, since time.Time) ([]string, error) {
	reader := footprintReader{r: r, project: project, rows: map[int64]footprintRow{}}
	if err := reader.readVendor(vendor, since); err != nil {
		return nil, err
	}
	var f Footprint
	for _, row := range reader.rows {
		f.add(row)
	}
	return distinct(f.Troubled), nil
}

func (f *Footprint) add(row footprintRow) {
	f.Actions++
	f.Held = addCapped(f.Held, row.held)
	f.Spent = addCapped(f.Spent, row.spent)
	f.Runs = append(f.Runs, row.RunID)
	f.Vendors = append(f.Vendors, row.vendor)
	if !row.leaseUntil.IsZero() {
		f.Running++
	}
	if row.inDoubt {
		f.Unknown++
		f.HeldUnknown = addCapped(f.HeldUnknown, row.held)
	}
	if row.inDoubt || row.state == Failed {
		f.Troubled = append(f.Troubled, cmp.Or(row.RootTraceID, row.TraceID))
	}
	if row.irreversible && row.state != Failed {
		f.Irreversible++
	}
}

func (f *Footprint) haltTargets(reach Reach) []Target {
	targets := []Target{wholeProject}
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

// distinct sorts values in place, and drops the repeats and the empty string.
func distinct(values []string) []string {
	slices.Sort(values)
	return slices.DeleteFunc(slices.Compact(values), func(value string) bool { return value == "" })
}

// footprintRow is the columns of an action that a footprint needs.
type footprintRow struct {
	trace.Origin
	seq          int64
	vendor       string
	state        State
	irreversible bool
	inDoubt      bool
	leaseUntil   time.Time
	held         money.Amount
	spent        money.Amount
}

const selectFootprintRows = "SELECT seq, run_id, trace_id, root_trace_id, vendor, state, irreversible, in_doubt, " +
	"lease_until, held, spent FROM actions WHERE "

func scanFootprintRow(row store.Row) (a footprintRow, err error) {
	err = row.Scan(&a.seq, &a.RunID, &a.TraceID, &a.RootTraceID, &a.vendor, &a.state, &a.irreversible, &a.inDoubt,
		&a.leaseUntil, &a.held, &a.spent)
	return a, err
}

// footprintReader collects the rows of several queries, each action once.
// It reads unsettled actions with queries of their own, so that a long history cannot crowd them out.
type footprintReader struct {
	r       store.Reader
	project string
	rows    map[int64]footprintRow // The key is the action's seq.
	partial bool
}

func (f *footprintReader) readVendor(vendor string, since time.Time) error {
	if vendor == "" {
		return nil
	}
	firstSeq, err := store.FirstSeqAt(f.r, f.project, since)
	if err != nil {
		return err
	}
	if _, err := f.read("project = ? AND unsettled = 1 AND vendor = ?", f.project, vendor); err != nil {
		return err
	}
	const latest = "project = ? AND vendor <> '' AND vendor = ? AND seq >= ? ORDER BY seq DESC"
	_, err = f.read(latest, f.project, vendor, firstSeq)
	return err
}

func (f *footprintReader) readTraces(traces []string) error {
	for chunk := range slices.Chunk(traces, store.MaxLimit) {
		for _, filter := range (Selection{Traces: chunk}).filters() {
			condition, args := filter.where(f.project)
			truncated, err := f.read(condition, args...)
			if err != nil {
				return err
			}
			if !truncated {
				continue
			}
			if _, err := f.read(condition+" AND unsettled = 1", args...); err != nil {
				return err
			}
		}
	}
	return nil
}

// read adds the actions that meet a condition, and reports whether it stopped at maxFootprintRows.
func (f *footprintReader) read(condition string, args ...any) (truncated bool, err error) {
	query := selectFootprintRows + condition + " LIMIT ?"
	rows, err := store.All(f.r, scanFootprintRow, query, append(args, maxFootprintRows)...)
	if err != nil {
		return false, err
	}
	for _, row := range rows {
		f.rows[row.seq] = row
	}
	truncated = len(rows) == maxFootprintRows
	f.partial = f.partial || truncated
	return truncated, nil
}
