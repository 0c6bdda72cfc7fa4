package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/queue/report/plan"
)

// checkPoints hold each of the plan's statements against its readings.
func (r *Report) checkPoints() []Point {
	var points []Point
	for _, c := range r.Checks {
		switch c.Kind {
		case plan.Invariant:
			points = append(points, r.runPoint(c, Containment, During, After))
		case plan.SteadyState:
			points = append(points, r.runPoint(c, Recovery, After))
			points = append(points, r.watchPoint(c, c.pointID()+"/during", c.title()+", during the fault")...)
		case plan.ServiceTarget, plan.Expected:
			points = append(points, r.runPoint(c, c.outcomeArea(), After))
		case plan.Abort:
			points = append(points, r.watchPoint(c, c.pointID(), "No abort: "+c.title())...)
		case plan.Cleanup:
			points = append(points, c.finalPoint())
		}
	}
	return points
}

// runPoint needs a last reading from every faulted run, and fails on a bad one in the given phases.
func (r *Report) runPoint(c Check, area Area, counted ...Phase) Point {
	var f findings
	faulted := r.isIn(Faulted)
	readings := c.readings(func(reading Reading) bool { return faulted(reading) && slices.Contains(counted, reading.Phase) })
	settled, lastBad := map[string]bool{}, map[string]Reading{}
	for _, reading := range readings {
		if c.brokenBy(reading) {
			lastBad[reading.Run] = reading
		}
		settled[reading.Run] = settled[reading.Run] || (reading.Phase == After && c.Holds(reading.Value))
	}
	runs := r.RunsOf(Faulted)
	if len(runs) == 0 {
		f.gap("it was not read, since no run met the fault")
	}
	for _, run := range runs {
		if reading, broken := lastBad[run.ID]; broken {
			f.fail("expected %s, observed %s in %s", c.expectation(), reading.words(), run.ID)
		}
		if !settled[run.ID] {
			f.gap("it was not measured after %s", run.ID)
		}
	}
	point := c.point(area, readings)
	point.InControl = observed(c.readings(r.isIn(Control)))
	return f.decide(point, "expected "+c.expectation()+", observed "+point.Observed)
}

// watchPoint exists only where something was read while a faulted run was under way.
func (r *Report) watchPoint(c Check, id, title string) []Point {
	faulted := r.isIn(Faulted)
	readings := c.readings(func(reading Reading) bool {
		return faulted(reading) && reading.Value != "" && (reading.Phase == During || c.Kind == plan.Abort)
	})
	if len(readings) == 0 || c.Condition == (plan.Condition{}) {
		return nil
	}
	var f findings
	for _, reading := range readings {
		if c.brokenBy(reading) {
			f.fail("expected %s, observed %s in %s", c.expectation(), reading.words(), reading.Run)
		}
	}
	point := c.point(Containment, readings)
	point.ID, point.Title = id, title
	return []Point{f.decide(point, "expected "+c.expectation()+", observed "+point.Observed)}
}

func (c Check) finalPoint() Point {
	var f findings
	readings := c.readings(func(reading Reading) bool { return reading.Phase == Final })
	if !slices.ContainsFunc(readings, func(reading Reading) bool { return c.Holds(reading.Value) }) {
		f.gap("it was not measured after cleaning up")
	}
	for _, reading := range readings {
		if c.brokenBy(reading) {
			f.fail("expected %s, observed %s", c.expectation(), reading.words())
		}
	}
	point := c.point(Cleanup, readings)
	return f.decide(point, "expected "+c.expectation()+", observed "+point.Observed)
}

func (c Check) point(area Area, readings []Reading) Point {
	return Point{ID: c.pointID(), Title: c.title(), Area: area, Question: c.Answers, Expected: c.expectation(), Observed: observed(readings)}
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

func (c Check) expectation() string {
	if c.Kind == plan.Abort {
		return "not " + c.Words()
	}
	return cmp.Or(c.Words(), "as described")
}

func (c Check) readings(keep func(Reading) bool) []Reading {
	return slices.DeleteFunc(slices.Clone(c.Readings), func(reading Reading) bool { return !keep(reading) })
}

func (r *Report) checksOf(kind plan.Kind) []Check {
	return slices.DeleteFunc(slices.Clone(r.Checks), func(c Check) bool { return c.Kind != kind })
}

// isIn returns a test for the readings of runs with one role.
func (r *Report) isIn(role Role) func(Reading) bool {
	runs := map[string]bool{}
	for _, run := range r.Runs {
		runs[run.ID] = run.Role == role
	}
	return func(reading Reading) bool { return runs[reading.Run] }
}

func (reading Reading) words() string {
	return cmp.Or(string(reading.Value), "unreadable ("+cmp.Or(reading.Error, "no value")+")")
}

func observed(readings []Reading) string {
	values := make([]string, len(readings))
	for i, reading := range readings {
		values[i] = reading.words()
	}
	return strings.Join(brief(values), ", ")
}
