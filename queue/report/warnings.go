package report

import (
	"fmt"
	"strings"

	"github.com/sluice-console/sluice/queue/report/plan"
)

// Warnings says, in sentences, where the readings show that a check cannot tell a faulted run from the control.
// They are for whoever relies on the report, and change no verdict.
//
// Most checks should read the same with the fault as without it: that is what a protection is for. But the
// evidence that a fault was detected or explained should not, and something in the plan should show the fault.
func (r *Report) Warnings() []string {
	runs := r.indexRuns()
	var warnings, blind []string
	showsFault := r.marks(FaultDetected)
	for _, c := range r.Checks {
		value, same := c.sameWithAndWithoutFault(runs)
		switch {
		case c.Answers == "" || value == "":
		case !same:
			showsFault = true
		case c.Answers.NeedsFault():
			warnings = append(warnings, fmt.Sprintf(
				"“%s” cannot tell a faulted run from the control: it read %s in both, so it is no evidence for “%s”",
				c.title(), value, questionTitles[c.Answers]))
		case c.Kind == plan.Expected:
			blind = append(blind, "“"+c.title()+"”")
		}
	}
	if len(blind) > 0 && !showsFault {
		warnings = append(warnings, fmt.Sprintf(
			"%s cannot tell a faulted run from the control, and no other check that answers a question can",
			strings.Join(brief(blind), ", ")))
	}
	return brief(warnings)
}

// sameWithAndWithoutFault compares the check's settled readings. The value is that of a faulted run,
// or empty if none was read. A check that has no value in the control counts as different.
func (c Check) sameWithAndWithoutFault(runs runIndex) (value plan.Value, same bool) {
	values := map[plan.Value]bool{}
	inControl := false
	for _, reading := range c.Readings {
		if reading.Phase != After || reading.Value == "" {
			continue
		}
		values[reading.Value] = true
		inControl = inControl || runs.inControl(reading)
		if runs.inFaulted(reading) {
			value = reading.Value
		}
	}
	return value, inControl && len(values) == 1
}
