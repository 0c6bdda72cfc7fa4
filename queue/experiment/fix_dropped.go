package experiment

import (
	"slices"
	"strings"

	"github.com/sluice-console/sluice/queue/report"
)

// withoutDropped takes the findings that a run would fix, and leaves out each measured failure that the run no longer
// measures. Otherwise removing a check from the plan would fix it, with no owner and no expiry.
// A fix that is already recorded is not held to this rule, since the first release allowed it.
func (r records) withoutDropped(findings []Finding, run Standing) ([]Finding, error) {
	var kept []Finding
	for _, f := range findings {
		dropped, err := r.isDropped(f, run)
		if err != nil {
			return nil, err
		}
		if !dropped {
			kept = append(kept, f)
		}
	}
	return kept, nil
}

// isDropped reports whether the finding's point was measured to fail, and the run has it under no name.
func (r records) isDropped(f Finding, run Standing) (bool, error) {
	// A plan with no manual step has no such point, and removing the step is the fix.
	if slices.Contains(run.Passed, f.Point) || f.Imported || f.Point == "recovery/manual_steps" {
		return false, nil
	}
	failures, err := r.recentFailures(f.ID)
	if err != nil {
		return false, err
	}
	for _, failure := range failures {
		failed, err := r.report(failure.ReportID)
		if err != nil {
			return false, err
		}
		if failure.Imported || failed.judged(f.Point) {
			continue
		}
		renamed, err := r.passesRenamed(run, failed, f.Point)
		return !renamed, err
	}
	return len(failures) < f.Failures, nil // One of the older failures may have been measured.
}

// passesRenamed reports whether the run measures and passes the check that failed, under a new ID.
func (r records) passesRenamed(run Standing, failed Report, point string) (bool, error) {
	if !isCheck(point) {
		return false, nil
	}
	before, err := r.evidence(failed)
	if err != nil {
		return false, err
	}
	after, err := r.evidence(run.Report)
	if err != nil {
		return false, err
	}
	checkPoint, phase := point, ""
	if strings.Count(point, "/") > 1 && strings.HasSuffix(point, duringSuffix) {
		checkPoint, phase = strings.TrimSuffix(point, duringSuffix), duringSuffix
	}
	known := map[string]report.Check{}
	for _, c := range before.Checks {
		known[pointOf(c)] = c
	}
	old := known[checkPoint]
	return slices.ContainsFunc(after.Checks, func(c report.Check) bool {
		_, existed := known[pointOf(c)]
		same := c.Kind == old.Kind && c.Description == old.Description && c.Condition == old.Condition
		return same && !existed && run.measured(pointOf(c)+phase)
	}), nil
}

// duringSuffix ends the ID of the point that a steady state has for its readings under the fault.
const duringSuffix = "/during"

func pointOf(c report.Check) string { return string(c.Kind) + "/" + c.ID }
