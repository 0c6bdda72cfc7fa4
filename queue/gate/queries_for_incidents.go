package gate

import (
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/store"
)

// The queries in this file, with ReadFootprint, tell an incident what its work is doing at the gate.

// Selection picks the actions that are on any of some traces, in any of some runs, or at a vendor.
// The zero value picks none.
type Selection struct {
	Traces []string // Each matches an action's trace or its root.
	Runs   []string
	Vendor string
}

// columnFilter picks the actions whose column holds one of some values.
type columnFilter struct {
	column string
	values []string
}

// filters returns one filter for each column, so that each query can use that column's index.
func (s Selection) filters() []columnFilter {
	var filters []columnFilter
	if len(s.Traces) > 0 {
		filters = append(filters, columnFilter{"trace_id", s.Traces}, columnFilter{"root_trace_id", s.Traces})
	}
	if len(s.Runs) > 0 {
		filters = append(filters, columnFilter{"run_id", s.Runs})
	}
	if s.Vendor != "" {
		filters = append(filters, columnFilter{"vendor", []string{s.Vendor}})
	}
	return filters
}

// where repeats the condition of the column's partial index, which neither database infers from arguments.
func (f columnFilter) where(project string) (condition string, args []any) {
	among := f.column + " IN (" + store.Placeholders(len(f.values)) + ")"
	return "project = ? AND " + f.column + " <> '' AND " + among, queryArgs(project, f.values)
}

// StartedSince reports whether one of the selected actions began after a time, or was granted another
// attempt after it. For further attempts it looks only at the latest actions, up to limit for each column.
func StartedSince(r store.Reader, project string, selection Selection, since time.Time, limit int) (bool, error) {
	firstSeq, err := store.FirstSeqAt(r, project, since.Add(time.Microsecond))
	if err != nil {
		return false, err
	}
	for _, filter := range selection.filters() {
		started, err := filter.startedFrom(r, project, firstSeq, limit)
		if err != nil {
			return false, err
		}
		if started {
			return true, nil
		}
	}
	return false, nil
}

func (f columnFilter) startedFrom(r store.Reader, project string, firstSeq int64, limit int) (bool, error) {
	where, args := f.where(project)
	newAction := "SELECT 1 FROM actions WHERE " + where + " AND seq >= ? LIMIT 1"
	began, err := store.Value[bool](r, newAction, append(args, firstSeq)...)
	if err != nil {
		return false, err
	}
	if began {
		return true, nil
	}
	latest := "SELECT project, id FROM actions WHERE " + where + " ORDER BY " + f.column + " DESC, seq DESC LIMIT ?"
	newAttempt := "SELECT 1 FROM (" + latest + `) latest WHERE EXISTS (SELECT 1 FROM events e
		WHERE e.stream = latest.project AND e.subject = latest.id AND e.seq >= ? AND e.type = ?) LIMIT 1`
	return store.Value[bool](r, newAttempt, append(args, limit, firstSeq, Granted{}.EventType())...)
}

// ReadRunFootprint sums up at most limit actions of some runs: the unsettled ones first, and then the latest.
// It gives the counts, the amounts, and the halts on the project or the runs. The other lists stay empty.
func ReadRunFootprint(r store.Reader, project string, runs []string, limit int) (Footprint, error) {
	targets := []Target{wholeProject}
	for _, run := range runs {
		targets = append(targets, Target{RunID: run})
	}
	halts, err := HaltsOn(r, project, targets...)
	if err != nil {
		return Footprint{}, err
	}
	f := Footprint{Halts: halts}
	if len(runs) == 0 {
		return f, nil
	}

	where, args := columnFilter{"run_id", runs}.where(project)
	query := `SELECT count(*), count(nullif(lease_until, 0)), count(nullif(in_doubt, 0)),
			count(CASE WHEN irreversible = 1 AND state <> 'failed' THEN 1 END),
			CAST(coalesce(sum(held), 0) AS BIGINT),
			CAST(coalesce(sum(held * in_doubt), 0) AS BIGINT),
			CAST(coalesce(sum(spent), 0) AS BIGINT)
		FROM (SELECT lease_until, in_doubt, irreversible, state, held, spent FROM actions
			WHERE ` + where + ` ORDER BY unsettled DESC, seq DESC LIMIT ?) latest`
	scan := func(row store.Row) error {
		return row.Scan(&f.Actions, &f.Running, &f.Unknown, &f.Irreversible, &f.Held, &f.HeldUnknown, &f.Spent)
	}
	if err := r.Each(scan, query, append(args, limit)...); err != nil {
		return Footprint{}, err
	}
	f.Partial = f.Actions == limit
	return f, nil
}

// UnsettledTraces lists, once each, the root traces of the project's unsettled actions.
// An action that names no root gives its own trace.
func UnsettledTraces(r store.Reader, project string) ([]string, error) {
	const query = `SELECT DISTINCT coalesce(nullif(root_trace_id, ''), trace_id) FROM actions
		WHERE project = ? AND unsettled = 1 AND coalesce(nullif(root_trace_id, ''), trace_id) <> ''`
	return store.All(r, store.Column[string], query, project)
}

// RunsInDoubt lists, once each, the runs that have an action whose outcome is unknown.
func RunsInDoubt(r store.Reader, project string) ([]string, error) {
	const query = "SELECT DISTINCT run_id FROM actions WHERE project = ? AND in_doubt = 1"
	runs, err := store.All(r, store.Column[string], query, project)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(runs, func(run string) bool { return run == "" }), nil
}

// AnyInDoubt reports whether an action whose trace or root is one of these has an unknown outcome.
// It reads only the actions that are in doubt, so its cost does not grow with the traces' history.
func AnyInDoubt(r store.Reader, project string, traces []string) (bool, error) {
	among := " IN (" + store.Placeholders(len(traces)) + ")"
	query := "SELECT 1 FROM actions WHERE project = ? AND in_doubt = 1 AND (trace_id" + among +
		" OR root_trace_id" + among + ") LIMIT 1"
	args := []any{project}
	for _, trace := range slices.Concat(traces, traces) {
		args = append(args, trace)
	}
	return store.Value[bool](r, query, args...)
}

// HaltedTraces lists up to limit of the traces that have a halt of their own in force.
func HaltedTraces(r store.Reader, project string, limit int) (traces []string, err error) {
	const prefix = "trace " // as Target.String writes it
	const query = selectHalts + "active = 1 AND scope > ? AND scope < ? ORDER BY scope LIMIT ?"
	halts, err := store.All(r, store.Record[Halt], query, project, prefix, store.PrefixEnd(prefix), limit)
	for _, halt := range halts {
		traces = append(traces, halt.RootTraceID)
	}
	return traces, err
}

// InDoubt gives a page of the selected actions whose outcomes are unknown, oldest first. With orphans it also picks
// those that name no trace, run or vendor. It reads only actions that are in doubt.
func (s Selection) InDoubt(
	r store.Reader, project string, orphans bool, paging store.Paging,
) (store.Page[Action], error) {
	after, err := paging.CursorNumber()
	if err != nil {
		return store.Page[Action]{}, err
	}
	either := []string{"FALSE"}
	args := []any{after}
	for _, filter := range s.filters() {
		either = append(either, filter.column+" IN ("+store.Placeholders(len(filter.values))+")")
		for _, value := range filter.values {
			args = append(args, value)
		}
	}
	if orphans {
		either = append(either, "trace_id || root_trace_id || run_id || vendor = ''")
	}
	condition := "in_doubt = 1 AND seq > ? AND (" + strings.Join(either, " OR ") + ") ORDER BY seq LIMIT ?"
	return store.ReadPage(r, paging, Action.Cursor, func(r store.Reader) ([]Action, error) {
		return selectActions(r, project, condition, append(args, paging.Size()+1)...)
	})
}
