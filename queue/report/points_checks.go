package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/queue/report/plan"
)

// checkPoints hold each of the plan's statements against its readings.
func (r *Report) checkPoints() []Point {
	var points []Point
	runs := r.indexRuns()
	for _, c := range r.Checks {
		switch c.Kind {
		case plan.Invariant:
			points = append(points, c.runPoint(runs, Containment, During, After))
		case plan.SteadyState:
			points = append(points, c.runPoint(runs, Recovery, After))
			points = append(points, c.watchPoint(runs, c.pointID()+"/during", c.title()+", during the fault")...)
		case plan.ServiceTarget, plan.Expected:
			points = append(points, c.runPoint(runs, c.outcomeArea(), After))
		case plan.Abort:
			points = append(points, c.watchPoint(runs, c.pointID(), noAbort+c.title())...)
		case plan.Cleanup:
			points = append(points, c.finalPoint())
		}
	}
	return points
}

// runPoint needs a last reading from every faulted run, and fails on a bad one in the given phases.
func (c Check) runPoint(runs runIndex, area Area, counted ...Phase) Point {
	var f findings
	readings := c.readings(func(reading Reading) bool {
		return runs.inFaulted(reading) && slices.Contains(counted, reading.Phase)
	})
	settled := map[string]bool{}
	lastBad := map[int]Reading{} // by the run's place
	for _, reading := range readings {
		if c.brokenBy(reading) {
			lastBad[runs.place[reading.Run]] = reading
		}
		if reading.Phase == After && c.Holds(reading.Value) {
			settled[reading.Run] = true
		}
	}
	for _, place := range slices.Sorted(maps.Keys(lastBad)) {
		f.fail("%s", c.compared(c.valueOf(lastBad[place]), lastBad[place].Run))
	}
	for _, run := range runs.faulted {
		if len(f.gaps) == mostShown {
			// The rest are only counted. Otherwise every check would take time for every run.
			f.moreGaps = len(runs.faulted) - len(settled) - mostShown
			break
		}
		if !settled[run] {
			f.gap("it was not measured after %s", run)
		}
	}
	if len(runs.faulted) == 0 {
		f.gap("it was not read, since no run met the fault")
	}
	point := c.point(area, readings)
	point.InControl = c.observed(c.readings(runs.inControl))
	return f.decide(point, c.compared(point.Observed, ""))
}

// watchPoint judges what was read while a faulted run was under way. An abort condition must have been read
// in every such run. A steady state need not, and has no point here if it never was.
func (c Check) watchPoint(runs runIndex, id, title string) []Point {
	readings := c.readings(func(reading Reading) bool {
		return runs.inFaulted(reading) && reading.Value != "" && (reading.Phase == During || c.Kind == plan.Abort)
	})
	if c.Condition == (plan.Condition{}) || (len(readings) == 0 && c.Kind != plan.Abort) {
		return nil
	}
	var f findings
	watched := map[string]bool{}
	for _, reading := range readings {
		watched[reading.Run] = true
		if c.brokenBy(reading) {
			f.fail("%s", c.compared(c.valueOf(reading), reading.Run))
		}
	}
	if c.Kind == plan.Abort && len(watched) < max(len(runs.faulted), 1) {
		f.gap("it was not read in every faulted run")
	}
	point := c.point(Containment, readings)
	point.ID, point.Title = id, title
	return []Point{f.decide(point, c.compared(point.Observed, ""))}
}

func (c Check) finalPoint() Point {
	var f findings
	readings := c.readings(func(reading Reading) bool { return reading.Phase == Final })
	if !slices.ContainsFunc(readings, func(reading Reading) bool { return c.Holds(reading.Value) }) {
		f.gap("it was not measured after cleaning up")
	}
	for _, reading := range readings {
		if c.brokenBy(reading) {
			f.fail("%s", c.compared(c.valueOf(reading), ""))
		}
	}
	point := c.point(Cleanup, readings)
	return f.decide(point, c.compared(point.Observed, ""))
}

func (c Check) point(area Area, readings []Reading) Point {
	return Point{
		ID:       c.pointID(),
		Title:    c.title(),
		Area:     area,
		Question: c.Answers,
		Expected: c.expectation(),
		Observed: c.observed(readings),
	}
}

func (c Check) pointID() string { return string(c.Kind) + "/" + c.ID }

func (c Check) title() string { return cmp.Or(strings.TrimSuffix(c.Description, "."), c.ID) }

// outcomeArea keeps what people were told apart from whether the workflow recovered.
func (c Check) outcomeArea() Area {
	if slices.Contains([]plan.Question{plan.Detected, plan.CauseExplicable, plan.AlertQuality}, c.Answers) {
		return Response
	}
	return Recovery
}

// brokenBy reports whether a reading is bad news. For an abort condition, that is when it holds.
func (c Check) brokenBy(reading Reading) bool {
	return reading.Value != "" && c.Condition != plan.Condition{} && c.Holds(reading.Value) == (c.Kind == plan.Abort)
}

func (c Check) readings(keep func(Reading) bool) []Reading {
	return slices.DeleteFunc(slices.Clone(c.Readings), func(reading Reading) bool { return !keep(reading) })
}

func (r *Report) checksOf(kind plan.Kind) []Check {
	return slices.DeleteFunc(slices.Clone(r.Checks), func(c Check) bool { return c.Kind != kind })
}

// runIndex tells which run a reading is of, with no search.
type runIndex struct {
	faulted []string       // their IDs, in order
	place   map[string]int // in faulted
	control map[string]bool
}

func (r *Report) indexRuns() runIndex {
	runs := runIndex{place: map[string]int{}, control: map[string]bool{}}
	for _, run := range r.Runs {
		runs.control[run.ID] = run.Role == Control
		if run.Role == Faulted {
			runs.place[run.ID] = len(runs.faulted)
			runs.faulted = append(runs.faulted, run.ID)
		}
	}
	return runs
}

func (runs runIndex) inFaulted(reading Reading) bool {
	_, found := runs.place[reading.Run]
	return found
}

func (runs runIndex) inControl(reading Reading) bool { return runs.control[reading.Run] }
