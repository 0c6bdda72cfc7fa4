package incident

import (
	"slices"
	"time"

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
	Halt      *gate.Halt  // in force on Stoppable, or else on the whole project
	Agent     string      // the submitter of the work, if the incident is its flood

	traces []string // those that were looked at, if the incident is a root's
}

func readWork(r store.Reader, d Detail, rules policy.Document, now time.Time) (Work, error) {
	if agent := d.flooder(); agent != "" {
		return readFloodWork(r, d.Project, agent)
	}
	footprint, actions, err := readFootprint(r, d, rules.Gate)
	if err != nil {
		return Work{}, err
	}
	w := Work{Footprint: footprint, Stoppable: d.haltTarget(), traces: actions.Traces}.withHalts(footprint.Halts)

	reviewTraces := actions.Traces
	if d.Vendor != "" { // A review names no vendor, so it is found by the roots that the incident touches.
		reviewTraces = d.Roots
	}
	w.Waiting, err = readWaiting(r, d.Project, reviewTraces, actions.Runs)
	if err != nil {
		return Work{}, err
	}
	if w.Actions == 0 {
		return w, nil
	}
	quietSince := now.Add(-rules.Incidents.QuietAfter.Std())
	w.Busy, err = gate.StartedSince(r, d.Project, actions, quietSince, MostNamed)
	return w, err
}

// haltTarget is the target of the one halt that would stop all the incident's work, or zero if none would.
func (d Detail) haltTarget() gate.Target {
	switch {
	case d.RootTraceID != "":
		return gate.Target{RootTraceID: d.RootTraceID}
	case d.Vendor != "":
		return gate.Target{Vendor: d.Vendor}
	case len(d.Runs) == 1:
		return gate.Target{RunID: d.Runs[0]}
	default:
		return gate.Target{}
	}
}

// readFootprint sums up an incident's actions, and also returns the selection that picks them.
func readFootprint(r store.Reader, d Detail, rules policy.Gate) (gate.Footprint, gate.Selection, error) {
	switch {
	case d.RootTraceID != "":
		f, traces, err := rootFootprint(r, d.Project, d.RootTraceID)
		return f, gate.Selection{Traces: traces}, err
	case d.Vendor != "":
		reach := gate.Reach{Vendor: d.Vendor, Since: d.OpenedAt.Add(-lookBack(rules))}
		f, err := gate.ReadFootprint(r, d.Project, reach)
		return f, gate.Selection{Vendor: d.Vendor}, err
	default:
		f, err := groupFootprint(r, d)
		return f, gate.Selection{Runs: d.Runs}, err
	}
}

// lookBack is how long before a vendor's incident the calls that caused it may have begun.
func lookBack(rules policy.Gate) time.Duration { return rules.Breaker.Window.Std() + rules.Lease.Std() }

// rootFootprint sums up the actions under a root, and also returns the traces that it looked at.
func rootFootprint(r store.Reader, project, root string) (gate.Footprint, []string, error) {
	traces, truncated, err := tracesUnder(r, project, root)
	if err != nil {
		return gate.Footprint{}, nil, err
	}
	f, err := gate.ReadFootprint(r, project, gate.Reach{Traces: traces})
	if err != nil {
		return gate.Footprint{}, nil, err
	}
	f.Partial = f.Partial || truncated
	return f, traces, nil
}

// tracesUnder lists a root and the traces under it. Of a very large family it takes the first
// traces, and every other that has unsettled work or a halt, so that size cannot hide a danger.
func tracesUnder(r store.Reader, project, root string) (traces []string, truncated bool, err error) {
	traces, err = family(r, project, root, MostNamed)
	if err != nil || len(traces) < MostNamed {
		return traces, false, err
	}
	unsettled, err := unsettledUnder(r, project, root)
	if err != nil {
		return nil, false, err
	}
	return distinct(append(traces, unsettled...)), true, nil
}

// unsettledUnder lists up to MostNamed of the traces under a root that have unsettled actions or are halted.
func unsettledUnder(r store.Reader, project, root string) ([]string, error) {
	traces, err := gate.UnsettledTraces(r, project)
	if err != nil {
		return nil, err
	}
	halted, err := gate.HaltedTraces(r, project, MostNamed)
	if err != nil {
		return nil, err
	}
	traces = distinct(append(traces, halted...))
	known, err := readLineage(r, project, traces)
	if err != nil {
		return nil, err
	}
	traces = slices.DeleteFunc(traces, func(trace string) bool { return known.rootOf(trace) != root })
	return traces[:min(len(traces), MostNamed)], nil
}

// groupFootprint is for alerts with no trace: it sums up the latest actions of the runs that they name.
func groupFootprint(r store.Reader, d Detail) (gate.Footprint, error) {
	f, err := gate.ReadRunFootprint(r, d.Project, d.Runs, MostNamed)
	if err != nil {
		return gate.Footprint{}, err
	}
	// An action that has neither a trace nor a run is known only by its alert.
	for _, kind := range d.Kinds {
		if kind.Example.Own && kind.Example.Name == outcomeUnknown {
			f.Unknown = max(f.Unknown, int(kind.Tally.Firing()))
			f.Actions = max(f.Actions, f.Unknown)
		}
	}
	return f, nil
}
