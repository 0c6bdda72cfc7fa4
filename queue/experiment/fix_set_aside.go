package experiment

import (
	"slices"
	"strings"

	"github.com/sluice-console/sluice/queue/report"
)

// withoutSetAside takes the findings that a run would fix, and drops each whose point is missing from the run
// while its question is marked as not applicable. A question that has failed does apply.
func (r records) withoutSetAside(findings []Finding, run Standing) ([]Finding, error) {
	// An unanswered question fails only by a person's judgement, which the plan's approver may overrule.
	mayBeHidden := func(f Finding) bool {
		return !slices.Contains(run.Passed, f.Point) && !strings.HasPrefix(f.Point, "question/")
	}
	if !slices.ContainsFunc(findings, mayBeHidden) {
		return findings, nil
	}
	evidence, err := r.evidence(run.Report)
	if err != nil {
		return nil, err
	}
	if len(evidence.NotApplicable) == 0 {
		return findings, nil
	}
	var kept []Finding
	failures := map[string]report.Assessment{} // by report, since one run usually opens several findings
	for _, f := range findings {
		if _, read := failures[f.ReportID]; !read {
			failures[f.ReportID], err = r.assessmentOf(f.ReportID)
			if err != nil {
				return nil, err
			}
		}
		point, _ := failures[f.ReportID].Point(f.Point)
		if !mayBeHidden(f) || evidence.NotApplicable[point.Question] == "" {
			kept = append(kept, f)
		}
	}
	return kept, nil
}

// assessmentOf is what a report's evidence shows, with no judgements.
func (r records) assessmentOf(reportID string) (report.Assessment, error) {
	stored, err := r.report(reportID)
	if err != nil {
		return report.Assessment{}, err
	}
	evidence, err := r.evidence(stored)
	if err != nil {
		return report.Assessment{}, err
	}
	return report.Assess(evidence), nil
}
