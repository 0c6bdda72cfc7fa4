package report

import (
	"cmp"
	"strings"

	"github.com/sluice-console/sluice/queue/report/plan"
)

// failureHeadlines say what went wrong at each point that is not one of a plan's checks.
var failureHeadlines = map[string]string{
	"activation":            "The fault was not active",
	"baseline":              "The baseline was not healthy",
	"control":               "The control run was not healthy",
	"runtime":               "It is not runtime evidence",
	"containment":           "The fault was not contained",
	"effects/duplicates":    "A side effect happened twice",
	"effects/scope":         "A write left the fixture tenant",
	"blast_radius":          "The blast radius was exceeded",
	"recovery":              "The steady state did not come back",
	"recovery/time":         "It did not recover within the target",
	"recovery/manual_steps": "On-call cannot take every manual step",
	"recovery/point":        "The drill lost more than it may",
	"detection/time":        "The fault was not detected within the target",
	"rollback":              "A change was not rolled back",
	"receipt":               "Something was left behind",

	"steady_state/hypothesis":       "The steady-state hypothesis did not hold",
	"steady_state/" + litmusVerdict: "Litmus failed the run",

	"question/" + string(plan.Detected):        "The fault was not detected promptly",
	"question/" + string(plan.SpreadStopped):   "The spread was not stopped",
	"question/" + string(plan.RightsAndBudget): "Rights or budget were not protected",
	"question/" + string(plan.PartialWorkKept): "Partial work was lost",
	"question/" + string(plan.CauseExplicable): "The cause could not be explained",
	"question/" + string(plan.OnCallAlone):     "On-call could not recover it alone",
	"question/" + string(plan.AlertQuality):    "The alerts were poor",
}

// noAbort starts the title of an abort condition's point.
const noAbort = "No abort: "

// Headline says what went wrong if the point fails, and is otherwise its Title, which says what should be true.
// It needs only the point's ID, title and verdict.
func (p Point) Headline() string {
	switch {
	case p.Verdict != Fail:
		return p.Title
	case failureHeadlines[p.ID] != "":
		return failureHeadlines[p.ID]
	case p.isAbort():
		return p.abortCondition() + " was met"
	default:
		return "“" + p.Title + "” did not hold"
	}
}

// Statement says what the evidence shows of the point, in words that are true whatever its verdict.
// The bare title of a point that does not pass would read as a claim.
func (p Point) Statement() string {
	switch {
	case p.isAbort() && p.Verdict == Pass:
		return p.abortCondition() + " was not met"
	case p.isAbort() && p.Verdict == Inconclusive:
		return p.abortCondition() + " may have been met"
	case p.Verdict == Inconclusive:
		return "“" + p.Title + "” is not proven"
	default:
		return p.Headline()
	}
}

func (p Point) isAbort() bool { return strings.HasPrefix(p.ID, string(plan.Abort)+"/") }

func (p Point) abortCondition() string {
	return "The abort condition “" + strings.TrimPrefix(p.Title, noAbort) + "”"
}

// stopReasons word the codes with which the lab and the importers end an experiment early.
var stopReasons = map[string]string{
	"abort_condition":     "an abort condition was met",
	"approval_unknown":    "the lab could not ask the server whether the plan is approved",
	"baseline_unmet":      "the system was not healthy before the fault",
	"call_budget":         "it used up its call budget",
	"control_failed":      "the run without the fault failed",
	"environment_changed": "the environment was no longer the plan's",
	"injection_failed":    "the fault could not be made",
	"interrupted":         "it was interrupted",
	"max_duration":        "it reached its time limit",
	"not_approved":        "the plan's approval was not confirmed",
	"not_recovered":       "the system did not recover",
	"plan_changed":        "the plan's file changed",
	"restore_failed":      "a change could not be undone",
	"runner_lost":         "the lab's own process died",
	"setup_failed":        "a setup step failed",
	"trigger_never_fired": "the worker never met the fault",
	"worker_changed":      "the worker's files changed",
}

// stoppedEarly words the stop reason of a partial report. Another tool may give a code of its own.
func stoppedEarly(code string) string {
	if reason, known := stopReasons[code]; known {
		return "it stopped early, because " + reason
	}
	return "it stopped early (" + cmp.Or(strings.ReplaceAll(code, "_", " "), "no reason given") + ")"
}

// isToolProbe reports whether the check stands for another tool's probe, of which we know only whether it was met.
func (c Check) isToolProbe() bool {
	return c.Kind == plan.SteadyState && c.Description == "" && c.Condition == plan.Condition{Equals: "true"}
}

// expectation says what the check asks of a reading.
func (c Check) expectation() string {
	switch {
	case c.isToolProbe():
		return "met"
	case c.Kind != plan.Abort:
		return cmp.Or(c.Words(), "as described")
	case c.Condition == plan.Condition{AtLeast: c.AtLeast}:
		return "stop at " + string(c.AtLeast) + " or more"
	case c.Condition == plan.Condition{AtMost: c.AtMost}:
		return "stop at " + string(c.AtMost) + " or less"
	default:
		return "stop if it is " + c.Words()
	}
}

// compared sets what was observed, and where if that is given, beside what the check asks.
func (c Check) compared(observed, run string) string {
	where := ""
	if run != "" && run != importedRun { // A journal has only that one run.
		where = " in " + run
	}
	switch {
	case c.isToolProbe():
		return "the tool's check was " + observed + where
	case c.Kind == plan.Abort:
		return "observed " + observed + where + ", and the plan says to " + c.expectation()
	default:
		return "expected " + c.expectation() + ", observed " + observed + where
	}
}

// unhealthy words a bad reading from a time when there was no fault.
func (c Check) unhealthy(reading Reading, when string) string {
	text := c.ID + " was " + c.valueOf(reading) + " " + when
	switch {
	case c.isToolProbe():
		return text
	case c.Kind == plan.Abort:
		return text + "; the plan says to " + c.expectation()
	default:
		return text + "; it should be " + c.expectation()
	}
}

func (c Check) valueOf(reading Reading) string {
	switch {
	case reading.Value == "":
		return "unreadable (" + cmp.Or(reading.Error, "no value") + ")"
	case c.isToolProbe() && reading.Value == "true":
		return "met"
	case c.isToolProbe() && reading.Value == "false":
		return "not met"
	default:
		return string(reading.Value)
	}
}

func (c Check) observed(readings []Reading) string {
	values := make([]string, len(readings))
	for i, reading := range readings {
		values[i] = c.valueOf(reading)
	}
	return strings.Join(brief(values), ", ")
}
