package report

import (
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/queue/report/plan"
)

func (r *Report) recoveryPoints() []Point {
	var points []Point
	if len(r.checksOf(plan.SteadyState)) == 0 {
		point := Point{ID: "recovery", Title: "The steady state came back", Area: Recovery}
		points = append(points, openPoint(point, "no steady state was checked"))
	}
	if r.Limits.RecoveryTarget > 0 || r.marks(NotRecovered) {
		point := Point{ID: "recovery/time", Title: "Recovered within the target", Area: Recovery, Question: plan.OnCallAlone}
		points = append(points, r.timedPoint(point, Recovered, NotRecovered, r.Limits.RecoveryTarget))
	}
	if r.marks(FaultDetected) || r.marks(NotDetected) {
		point := Point{ID: "detection/time", Title: "Detected within the target", Area: Response, Question: plan.Detected}
		points = append(points, r.timedPoint(point, FaultDetected, NotDetected, r.Limits.DetectionTarget))
	}
	if len(r.ManualSteps) > 0 {
		points = append(points, r.manualStepsPoint())
	}
	if r.Drill != nil {
		points = append(points, r.Drill.point())
	}
	return points
}

func (r *Report) marks(kind EventKind) bool {
	return slices.ContainsFunc(r.Timeline, func(event Event) bool { return event.Kind == kind })
}

// timedPoint asks whether every faulted run reached an event within a target, counted from its fault.
func (r *Report) timedPoint(point Point, reached, gaveUp EventKind, target duration.Duration) Point {
	var f findings
	var times []string
	runs := r.RunsOf(Faulted)
	if len(runs) == 0 || target == 0 {
		f.gap("there is no faulted run, or no target, to measure by")
	}
	every := func(string) bool { return true }
	arrivals, waits := r.elapsed(reached, every), r.elapsed(gaveUp, every)
	for _, run := range runs {
		took, arrived := arrivals[run.ID]
		waited, abandoned := waits[run.ID]
		switch {
		case abandoned && (!arrived || waited > took):
			f.fail("%s was still not %s after %s", run.ID, reached, rounded(waited))
		case !arrived:
			f.gap("the timeline does not show when %s was %s", run.ID, reached)
		case target > 0 && took > target.Std():
			f.fail("%s took %s, and the target is %s", run.ID, rounded(took), target)
		}
		if arrived {
			times = append(times, rounded(took).String())
		}
	}
	point.Expected = "at most " + target.String()
	point.Observed = strings.Join(brief(times), ", ")
	return f.decide(point, "it took "+point.Observed+", and the target is "+target.String())
}

func rounded(d time.Duration) time.Duration { return d.Round(time.Millisecond) }

func (r *Report) manualStepsPoint() Point {
	var f findings
	if r.Basis == Imported { // Its steps are only a copy of the plan's.
		f.gap("an imported file does not say what people had to do")
	}
	for _, step := range r.ManualSteps {
		if step.NeedsSpecialist {
			f.fail("%q needs a specialist", step.Description)
		}
	}
	point := Point{
		ID:       "recovery/manual_steps",
		Title:    "On-call can take every manual step",
		Area:     Response,
		Question: plan.OnCallAlone,
	}
	return f.decide(point, "no step needs a specialist")
}

func (d *Drill) point() Point {
	var f findings
	point := Point{
		ID:       "recovery/point",
		Title:    "The drill lost no more than it may",
		Area:     Recovery,
		Question: plan.PartialWorkKept,
	}
	point.Expected = "at most " + d.RecoveryPoint.String()
	if d.DataLoss == nil {
		f.gap("the loss of work was not measured")
	} else {
		point.Observed = d.DataLoss.String()
		if *d.DataLoss > d.RecoveryPoint {
			f.fail("%s of work was lost, and the recovery point is %s", d.DataLoss, d.RecoveryPoint)
		}
	}
	for _, id := range d.Unrecovered {
		f.fail("%s did not recover", id)
	}
	return f.decide(point, point.Observed+" of work was lost, and everything else came back")
}
