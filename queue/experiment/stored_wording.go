package experiment

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// Reasons are stored as text when a report arrives, and the log cannot change. The first release wrote some that
// read backwards, so these methods give a record that has been read today's words. They store nothing.

// reword takes the reasons from a new assessment of the same evidence and judgements.
func (o *Outcome) reword(a report.Assessment) {
	o.Failures = reasonsOf(a.With(report.Fail))
	// The number of doubts is part of the stored verdicts, which only a reassessment may change.
	if doubts := reasonsOf(a.With(report.Inconclusive)); len(doubts) == len(o.Doubts) {
		o.Doubts = doubts
	}
}

// firstAbortWordings match the first release's reasons for an abort condition. The first that matches applies.
var firstAbortWordings = []struct {
	stored *regexp.Regexp
	today  string
}{
	{regexp.MustCompile(`^expected not at least (\S+), (observed .+)`), "$2, and the plan says to stop at $1 or more"},
	{regexp.MustCompile(`^expected not at most (\S+), (observed .+)`), "$2, and the plan says to stop at $1 or less"},
	{regexp.MustCompile(`^expected not (.+?), (observed .+)`), "$2, and the plan says to stop if it is $1"},
}

// reword works on the text alone, since a list of findings cannot afford to read each report's evidence.
func (f *Finding) reword() {
	if !strings.HasPrefix(f.Point, string(plan.Abort)+"/") {
		return
	}
	f.Reasons = slices.Clone(f.Reasons)
	for i := range f.Reasons {
		for _, wording := range firstAbortWordings {
			f.Reasons[i] = wording.stored.ReplaceAllString(f.Reasons[i], wording.today)
		}
	}
}
