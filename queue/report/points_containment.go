package report

import (
	"slices"
	"strconv"
	"time"

	"github.com/sluice-console/sluice/queue/report/plan"
)

func (r *Report) containmentPoints() []Point {
	var points []Point
	if len(r.Effects) > 0 || slices.ContainsFunc(r.Runs, func(run Run) bool { return run.EffectsRead }) {
		points = append(points, r.duplicatesPoint(), r.scopePoint())
	}
	if len(points) == 0 && len(r.checksOf(plan.Invariant)) == 0 {
		points = append(points, openPoint(Point{ID: "containment", Title: "The fault was contained", Area: Containment},
			"the evidence has no invariant and no record of side effects"))
	}
	if r.Limits.MaxRuns > 0 || r.Limits.CallBudget > 0 || r.Limits.MaxDuration > 0 {
		points = append(points, r.blastRadiusPoint())
	}
	return points
}

// effectGaps starts the findings of a point that rests on the far side's records.
func (r *Report) effectGaps() findings {
	var f findings
	faulted := r.RunsOf(Faulted)
	if len(faulted) == 0 {
		f.gap("no run met the fault")
	}
	for _, run := range faulted {
		if !run.EffectsRead {
			f.gap("the far side's records of %s were not read", run.ID)
		}
	}
	return f
}

func (r *Report) duplicatesPoint() Point {
	f := r.effectGaps()
	counts := map[Effect]int{}
	for _, effect := range r.Effects {
		counts[Effect{Run: effect.Run, Key: effect.Key}]++
	}
	duplicates := 0
	for _, effect := range r.Effects {
		intent := Effect{Run: effect.Run, Key: effect.Key}
		if times := counts[intent]; times > 1 {
			f.fail("%s took effect %d times in %s", effect.Key, times, effect.Run)
			duplicates += times - 1
			delete(counts, intent)
		}
	}
	return f.decide(Point{
		ID: "effects/duplicates", Title: "No side effect happened twice", Area: Containment, Question: plan.RightsAndBudget,
		Expected: "0", Observed: strconv.Itoa(duplicates),
	}, "the far side recorded each effect once")
}

func (r *Report) scopePoint() Point {
	f := r.effectGaps()
	for _, effect := range r.Effects {
		switch {
		case effect.Tenant == "" || r.Limits.FixtureTenant == "":
			f.gap("the evidence does not say whether %s stayed in the fixture tenant", effect.Key)
		case effect.Tenant != r.Limits.FixtureTenant:
			f.fail("%s changed tenant %s in %s", effect.Key, effect.Tenant, effect.Run)
		}
	}
	return f.decide(Point{
		ID: "effects/scope", Title: "No write left the fixture tenant", Area: Containment, Question: plan.SpreadStopped,
		Expected: "0", Observed: strconv.Itoa(len(f.faults)),
	}, "the far side recorded no effect in another tenant")
}

// stopGrace is the time that a runner has to stop its runs once their time is up.
const stopGrace = 10 * time.Second

// labInjector is the lab's name in a report. It counts every call, so that in its reports no calls means none.
const labInjector = "sluice-lab"

func (r *Report) blastRadiusPoint() Point {
	var f findings
	if faulted := len(r.RunsOf(Faulted)); r.Limits.MaxRuns > 0 && faulted > r.Limits.MaxRuns {
		f.fail("%d runs met the fault, and the plan allows %d", faulted, r.Limits.MaxRuns)
	}
	if len(r.Runs) == 0 {
		f.gap("no run is on record")
	}
	if r.Limits.CallBudget > 0 {
		r.checkCalls(&f)
	}
	if r.Limits.MaxDuration > 0 {
		r.checkDuration(&f)
	}
	point := Point{ID: "blast_radius", Title: "The blast radius held", Area: Containment}
	return f.decide(point, "runs, calls and time stayed within the plan")
}

func (r *Report) checkCalls(f *findings) {
	calls := 0
	for _, run := range r.Runs {
		calls += run.Calls
	}
	switch {
	case calls > r.Limits.CallBudget:
		f.fail("%d calls were tried, and the call budget is %d", calls, r.Limits.CallBudget)
	case calls == 0 && r.Injector.Name != labInjector:
		f.gap("no calls were counted, and the call budget is %d", r.Limits.CallBudget)
	}
}

// checkDuration goes by the whole experiment's times where a run has none. Those include setting up and
// cleaning up, so they can fail only an import, whose one run is the whole experiment.
func (r *Report) checkDuration(f *findings) {
	limit := r.Limits.MaxDuration
	allowed := limit.Std() + stopGrace
	untimed := slices.ContainsFunc(r.Runs, func(run Run) bool { return !timed(run.StartedAt, run.EndedAt) })
	whole := r.EndedAt.Sub(r.StartedAt)
	switch took := r.span(); {
	case took > allowed:
		f.fail("the runs took %s, and the plan allows %s", rounded(took), limit)
	case !untimed:
	case timed(r.StartedAt, r.EndedAt) && whole <= allowed:
	case timed(r.StartedAt, r.EndedAt) && r.Basis == Imported:
		f.fail("the experiment took %s, and the plan allows %s", rounded(whole), limit)
	default:
		f.gap("the runs were not timed, and the plan allows %s", limit)
	}
}

func timed(start, end time.Time) bool { return !start.IsZero() && !end.IsZero() && !end.Before(start) }

// span is the time from the first run's start to the last one's end.
func (r *Report) span() time.Duration {
	var times []time.Time
	for _, run := range r.Runs {
		times = append(times, run.StartedAt, run.EndedAt)
	}
	times = slices.DeleteFunc(times, time.Time.IsZero)
	if len(times) == 0 {
		return 0
	}
	return slices.MaxFunc(times, time.Time.Compare).Sub(slices.MinFunc(times, time.Time.Compare))
}
