package experiment

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/queue/report"
)

// Result is how one required plan stands for one release.
type Result string

// The results. The first two let the release go ahead.
const (
	Qualified    Result = "qualified"
	RiskTaken    Result = "accepted_risk" // it failed, and every failure is an accepted risk
	Missing      Result = "missing"
	Failed       Result = "failed"
	NotQualified Result = "not_qualified" // it did not fail, but something else is lacking
)

// Evidence is what a release has to show for one required plan.
type Evidence struct {
	PlanID  string
	Result  Result
	Report  *Standing // the latest, if there is any
	Reasons []string  // what is in the way
	Risks   []Finding // the report's failures that are accepted
}

// Release is the answer to "may this ship?".
type Release struct {
	Name  string
	Plans []Evidence
	Open  []Finding // the project's newest open findings
	Risks []Finding // its newest accepted risks, and those that the plans rest on

	Coverage *Coverage // nil in a list of releases
}

// evaluatePlan decides whether the latest report of a plan, with its findings, lets a release go ahead.
func evaluatePlan(planID string, latest *Standing, findings []Finding, now time.Time) Evidence {
	e := Evidence{PlanID: planID, Report: latest}
	switch {
	case latest == nil:
		e.Result = Missing
		e.Reasons = sentence("There is no report for this release.")
	case latest.Verdict == report.Fail:
		e.evaluateFailure(findings, now)
	case latest.Qualifies():
		e.Result = Qualified
	default:
		e.Result = NotQualified
		e.Reasons = latest.Reasons()
	}
	return e
}

// evaluateFailure lets an accepted risk excuse its own point, and nothing else that the report lacks.
func (e *Evidence) evaluateFailure(findings []Finding, now time.Time) {
	var unexcused []string
	for _, f := range findings {
		if f.Covered(now) {
			e.Risks = append(e.Risks, f)
		} else {
			unexcused = append(unexcused, f.failureIn(e.Report.ID))
		}
	}
	e.Reasons = slices.Concat(truncate(unexcused), e.Report.Doubts, e.Report.againstTrust())
	e.Result = Failed
	if len(e.Reasons) == 0 && len(e.Risks) > 0 {
		e.Result = RiskTaken
	}
}

func (f Finding) failureIn(reportID string) string {
	failure := f.Headline()
	if f.ReportID == reportID { // a finding keeps only its latest failure's reasons
		failure += ": " + strings.Join(f.Reasons, "; ")
	}
	return failure + ". There is no accepted risk for it."
}

// Passes reports whether this plan lets the release go ahead.
func (e Evidence) Passes() bool { return e.Result == Qualified || e.Result == RiskTaken }

// Qualified reports whether the release may ship.
func (r Release) Qualified() bool {
	blocks := func(e Evidence) bool { return !e.Passes() }
	return len(r.Plans) > 0 && len(r.Open) == 0 && !slices.ContainsFunc(r.Plans, blocks)
}

// Reasons says what is missing. It is empty for a qualified release.
func (r Release) Reasons() []string {
	reasons := []string{}
	if len(r.Plans) == 0 {
		reasons = append(reasons,
			"The policy requires no plan, so no release can qualify. Add a plan to experiments.required_plans.")
	}
	for _, e := range r.Plans {
		for _, reason := range e.Reasons {
			reasons = append(reasons, "Plan "+e.PlanID+": "+reason)
		}
	}
	for _, f := range r.Open {
		reasons = append(reasons, fmt.Sprintf("A finding is open in plan %s: %s.", f.PlanID, f.Headline()))
	}
	return reasons
}
