package incident

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/store"
)

// Work is what the gate and the queue hold of an incident's work.
type Work struct {
	gate.Footprint
	Waiting
	Busy      bool        // an attempt has started lately
	Stoppable gate.Target // the halt that would stop this work; zero if none fits it
	Halt      *gate.Halt  // in force on Stoppable, or on the whole project
}

// reach is the values by which actions and reviews belong to an incident, and the columns that hold them.
type reach struct {
	columns []string
	values  []string
}

var traceColumns = []string{"trace_id", "root_trace_id"}

func readWork(r store.Reader, d Detail, rules policy.Document, now time.Time) (w Work, err error) {
	var actions, reviews reach
	switch {
	case d.RootTraceID != "":
		w.Stoppable, actions.columns = gate.Target{RootTraceID: d.RootTraceID}, traceColumns
		w.Footprint, actions.values, err = rootFootprint(r, d.Project, d.RootTraceID)
		reviews = actions
	case d.Vendor != "":
		w.Stoppable, actions, reviews = gate.Target{Vendor: d.Vendor}, reach{[]string{"vendor"}, []string{d.Vendor}}, reach{traceColumns, d.Roots}
		w.Footprint, err = gate.ReadFootprint(r, d.Project, gate.Reach{Vendor: d.Vendor, Since: d.OpenedAt.Add(-lookBack(rules.Gate))})
	default:
		if actions = (reach{[]string{"run_id"}, d.Runs}); len(d.Runs) == 1 {
			w.Stoppable = gate.Target{RunID: d.Runs[0]}
		}
		w.Footprint, err = groupFootprint(r, d)
		reviews = actions
	}
	if err != nil {
		return w, err
	}
	if n := slices.IndexFunc(w.Halts, func(h gate.Halt) bool { return h.Target == w.Stoppable || h.Target == gate.Target{} }); n >= 0 {
		w.Halt = &w.Halts[n]
	}
	if w.Waiting, err = reviews.waiting(r, d.Project); err != nil || w.Actions == 0 {
		return w, err
	}
	w.Busy, err = actions.startedSince(r, d.Project, now.Add(-rules.Incidents.QuietAfter.Std()))
	return w, err
}

// lookBack is how long before a vendor's incident the calls that caused it may have begun.
func lookBack(rules policy.Gate) time.Duration { return rules.Breaker.Window.Std() + rules.Lease.Std() }

// rootFootprint sums up the actions under a root. Of a very large family it takes the first
// traces, and every other that has unsettled work, so that size cannot hide a danger.
func rootFootprint(r store.Reader, project, root string) (f gate.Footprint, traces []string, err error) {
	if traces, err = family(r, project, root, MostNamed); err != nil {
		return f, nil, err
	}
	cut := len(traces) == MostNamed
	if cut {
		unsettled, err := store.All(r, store.Column[string], `SELECT coalesce(nullif(root_trace_id, ''), trace_id) FROM actions a WHERE project = ? AND unsettled = 1 AND ? =
			(SELECT root_id FROM trace_roots t WHERE t.project = a.project AND t.trace_id = coalesce(nullif(a.root_trace_id, ''), a.trace_id)) LIMIT ?`, project, root, MostNamed)
		if err != nil {
			return f, nil, err
		}
		traces = distinct(append(traces, unsettled...))
	}
	f, err = gate.ReadFootprint(r, project, gate.Reach{Traces: traces})
	f.Partial = f.Partial || cut
	return f, traces, err
}

// groupFootprint is for alerts with no trace: it sums up the latest actions of the runs that they name.
func groupFootprint(r store.Reader, d Detail) (f gate.Footprint, err error) {
	targets := []gate.Target{{}}
	for _, run := range d.Runs {
		targets = append(targets, gate.Target{RunID: run})
	}
	if len(d.Runs) > 0 {
		among, args := reach{values: d.Runs}.among("run_id", d.Project)
		err = r.Each(func(row store.Row) error {
			return row.Scan(&f.Actions, &f.Running, &f.Unknown, &f.Irreversible, &f.Held, &f.HeldUnknown, &f.Spent)
		}, `SELECT count(*), count(nullif(lease_until, 0)), count(nullif(in_doubt, 0)), count(CASE WHEN irreversible = 1 AND state <> 'failed' THEN 1 END),
			CAST(coalesce(sum(held), 0) AS BIGINT), CAST(coalesce(sum(held * in_doubt), 0) AS BIGINT), CAST(coalesce(sum(spent), 0) AS BIGINT)
			FROM (SELECT lease_until, in_doubt, irreversible, state, held, spent FROM actions WHERE `+among+` ORDER BY unsettled DESC, seq DESC LIMIT ?) latest`, append(args, MostNamed)...)
		if err != nil {
			return f, err
		}
	}
	f.Partial = f.Actions == MostNamed
	for _, kind := range d.Kinds { // an action with no run either is known only by its alert
		if kind.Example.Own && kind.Example.Name == outcomeUnknown {
			f.Unknown = max(f.Unknown, int(kind.Tally.Firing()))
			f.Actions = max(f.Actions, f.Unknown)
		}
	}
	f.Halts, err = gate.HaltsOn(r, d.Project, targets...)
	return f, err
}

func hasUnknown(tx *store.Tx, i Incident) (bool, error) {
	if doubts, err := store.Counter(tx, i.Project, gate.UnknownCounter); doubts == 0 || err != nil {
		return false, err
	}
	var f gate.Footprint
	var err error
	switch {
	case i.RootTraceID != "":
		f, _, err = rootFootprint(tx, i.Project, i.RootTraceID)
	case i.Vendor != "":
		f, err = gate.ReadFootprint(tx, i.Project, gate.Reach{Vendor: i.Vendor, Since: tx.Now()})
	default:
		return store.Value[bool](tx, `SELECT 1 FROM actions a WHERE project = ? AND in_doubt = 1 AND EXISTS
			(SELECT 1 FROM incident_ties t WHERE t.project = a.project AND t.incident = ? AND t.kind = 'run' AND t.name = a.run_id) LIMIT 1`, i.Project, i.ID)
	}
	return f.Unknown > 0, err
}

// waitingOn lists the unresolved incidents that an unknown outcome may hold open: its root's, and the groups that name its run.
func waitingOn(tx *store.Tx, origin trace.Origin) (ids []string, err error) {
	root, found, err := findUnresolved(tx, rootScope(origin))
	if found {
		ids = append(ids, root.ID)
	}
	if err != nil || origin.RunID == "" {
		return ids, err
	}
	groups, err := store.All(tx, store.Column[string], `SELECT i.id FROM incident_ties t CROSS JOIN incidents i
		WHERE t.project = ? AND t.kind = 'run' AND t.name = ? AND i.project = t.project AND i.id = t.incident
		AND i.position < ? AND substr(i.scope, 1, 6) = 'group:' ORDER BY t.incident`, tx.Stream(), origin.RunID, statePrefixes[StateResolved])
	return append(ids, groups...), err
}

// among is the condition that a row of the project has one of the values in a column.
func (re reach) among(column, project string) (condition string, args []any) {
	args = []any{project}
	for _, value := range re.values {
		args = append(args, value)
	}
	return "project = ? AND " + column + " <> '' AND " + column + " IN (" + store.Placeholders(len(re.values)) + ")", args
}

// startedSince reports whether an action began after a time, or one of the latest was granted another attempt.
func (re reach) startedSince(r store.Reader, project string, since time.Time) (started bool, err error) {
	first, err := store.FirstSeqAt(r, project, since.Add(time.Microsecond))
	for _, column := range re.columns {
		if err == nil && !started && len(re.values) > 0 {
			among, args := re.among(column, project)
			started, err = store.Value[bool](r, "SELECT 1 FROM actions WHERE "+among+" AND seq >= ? LIMIT 1", append(args, first)...)
			if err == nil && !started {
				started, err = store.Value[bool](r, "SELECT 1 FROM (SELECT project, id FROM actions WHERE "+among+" ORDER BY "+column+` DESC, seq DESC LIMIT ?) latest WHERE EXISTS
					(SELECT 1 FROM events e WHERE e.stream = latest.project AND e.subject = latest.id AND e.seq >= ? AND e.type = ?) LIMIT 1`,
					append(args, MostNamed, first, gate.Granted{}.EventType())...)
			}
		}
	}
	return started, err
}
