package report

import (
	"slices"

	"github.com/sluice-console/sluice/queue/report/plan"
)

// validityPoints ask whether the experiment tested anything. Activation comes first.
func (r *Report) validityPoints() []Point {
	return []Point{r.activationPoint(), r.baselinePoint(), r.controlPoint(), r.completionPoint()}
}

// activation is the weakest activation among the faulted runs.
func (r *Report) activation() Activation {
	var all []Activation
	for _, run := range r.RunsOf(Faulted) {
		all = append(all, run.activation())
	}
	if len(all) == 0 || r.Completion == Dry {
		return ActivationNone
	}
	for _, weak := range []Activation{ActivationFailed, ActivationNone, ActivationReported} {
		if slices.Contains(all, weak) {
			return weak
		}
	}
	return ActivationProven
}

func (run Run) activation() Activation {
	switch {
	case run.Injection == InjectionFailed:
		return ActivationFailed
	case run.Injection != Applied:
		return ActivationNone
	case slices.ContainsFunc(run.Proofs, func(p Proof) bool { return p.Count > 0 }):
		return ActivationProven
	default:
		return ActivationReported
	}
}

func (r *Report) activationPoint() Point {
	var f findings
	activation := r.activation()
	switch activation {
	case ActivationFailed:
		f.block("the fault could not be injected, so good readings prove nothing")
	case ActivationNone:
		f.block("the fault never fired, so good readings prove nothing")
	case ActivationReported:
		f.gap("the tool says that it made the fault, but nothing showed its effect")
	case ActivationProven:
	}
	point := Point{
		ID:       "activation",
		Title:    "The fault was active",
		Area:     Validity,
		Expected: string(ActivationProven),
		Observed: string(activation),
	}
	return f.decide(point, "its symptom was observed in every faulted run")
}

func (r *Report) baselinePoint() Point {
	var f findings
	steady := r.checksOf(plan.SteadyState)
	if len(steady) == 0 {
		f.gap("no steady state was checked")
	}
	for _, c := range steady {
		readings := c.readings(func(reading Reading) bool { return reading.Phase == Baseline })
		if len(readings) == 0 {
			f.gap("%s was not read before the fault", c.ID)
		}
		for _, reading := range readings {
			if !c.Holds(reading.Value) {
				f.block("%s", c.unhealthy(reading, "before any fault"))
			}
		}
	}
	point := Point{ID: "baseline", Title: "The baseline was healthy", Area: Validity}
	return f.decide(point, "the steady state held before the fault")
}

func (r *Report) controlPoint() Point {
	var f findings
	controls := r.RunsOf(Control)
	if len(controls) == 0 {
		f.gap("there was no run without the fault to compare with")
	}
	for _, run := range controls {
		if run.Outcome != Succeeded {
			f.block("%s did not succeed even without the fault", run.ID)
		}
		if run.Injection != "" {
			f.block("%s met the fault, so it is no control", run.ID)
		}
	}
	inControl := r.indexRuns().inControl
	for _, c := range r.Checks {
		if c.Kind == plan.Expected { // it describes a faulted run
			continue
		}
		for _, reading := range c.readings(inControl) {
			if c.brokenBy(reading) {
				f.block("%s", c.unhealthy(reading, "even without the fault"))
			}
		}
	}
	point := Point{ID: "control", Title: "The control run was healthy", Area: Validity}
	return f.decide(point, "the workflow succeeded without the fault")
}

func (r *Report) completionPoint() Point {
	var f findings
	switch r.Completion {
	case Dry:
		f.block("it was a dry run")
	case Partial:
		f.block("%s", stoppedEarly(r.StopReason))
	case Complete:
	}
	point := Point{ID: "completion", Title: "The experiment ran to its end", Area: Validity}
	return f.decide(point, "no step was left out")
}

func (r *Report) runtimePoint(activation Point) Point {
	var f findings
	switch r.Basis {
	case Fixture:
		f.fail("it ran against a fixture, not the release's real process")
	case Sample:
		f.fail("it ran against a sample workflow, which speaks for no release")
	case Imported:
		f.gap("an imported file does not say which process it ran against")
	case Runtime:
		if r.WorkerDigest == "" || r.Injector.Version == "" || r.FixtureRevision == "" {
			f.gap("the report does not name all three of the worker's digest, the tool's version and the test data")
		}
	}
	if activation.Verdict != Pass {
		f.block("the fault is not proven to have been active")
	}
	return f.decide(Point{ID: "runtime", Title: "Runtime evidence"}, "the real process ran under a proven fault")
}
