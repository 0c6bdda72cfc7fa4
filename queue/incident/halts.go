package incident

import (
	"net/url"
	"slices"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
)

// mostLifts is how many halts an incident offers to lift at a time.
const mostLifts = 5

// haltTargets lists every target whose halt stops some of the incident's work.
func (d Detail) haltTargets() []gate.Target {
	targets := []gate.Target{{}, d.Work.Stoppable, {Agent: d.Work.Agent}}
	for _, id := range d.Work.traces {
		targets = append(targets, gate.Target{RootTraceID: id})
	}
	for _, id := range d.Runs {
		targets = append(targets, gate.Target{RunID: id})
	}
	for _, vendor := range d.Work.Vendors {
		targets = append(targets, gate.Target{Vendor: vendor})
	}
	return targets
}

// owns reports whether a halt that stops some of the incident's work is the incident's to lift.
// A halt on the project is not. Nor is one on a vendor that the work calls, or on a run that calls the vendor.
func (d Detail) owns(target gate.Target) bool {
	if d.Vendor != "" {
		return target.Vendor == d.Vendor
	}
	return target != gate.Target{} && target.Vendor == ""
}

// LiftPath is the address of the page that lifts a halt on an incident's work.
func LiftPath(id, haltID string) string { return Path(id) + "/halt?halt=" + url.QueryEscape(haltID) }

// liftSteps offers to lift each of the incident's halts, such as one that was set on a child before a merge.
func (d Detail) liftSteps() (next []NextAction) {
	if d.Work.Unknown > 0 {
		return nil
	}
	for _, halt := range d.Work.Halts {
		link := LiftPath(d.ID, halt.ID)
		switch {
		case !d.owns(halt.Target):
		case halt.Target == d.Work.Stoppable:
			const label = "Let new actions start again, once the cause is fixed"
			next = slices.Insert(next, 0, NextAction{LiftHalt, label, link, policy.Operate})
		default:
			label := "Lift the halt on " + halt.String() + ", once the cause is fixed"
			next = append(next, NextAction{LiftHalt, label, link, policy.Operate})
		}
	}
	return next[:min(len(next), mostLifts)]
}

// withHalts returns the work as it stands under these halts.
func (w Work) withHalts(halts []gate.Halt) Work {
	w.Halts = halts
	w.Halt = nil
	for _, target := range []gate.Target{w.Stoppable, {}} {
		if n := slices.IndexFunc(halts, func(h gate.Halt) bool { return h.Target == target }); n >= 0 {
			w.Halt = &halts[n]
			break
		}
	}
	return w
}

// SafeStateAfter is the safe state once a halt stands as given: in force, or lifted.
// A check page gives it the halt that a rehearsal returned.
func (d Detail) SafeStateAfter(halt gate.Halt, rules policy.Document) SafeState {
	halts := slices.DeleteFunc(slices.Clone(d.Work.Halts), func(h gate.Halt) bool { return h.ID == halt.ID })
	if halt.LiftedBy == "" {
		halts = append(halts, halt)
	}
	return assess(d.Incident, d.Work.withHalts(halts), rules)
}
