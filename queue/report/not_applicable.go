package report

import (
	"slices"

	"github.com/sluice-console/sluice/queue/report/plan"
)

// NotApplicable is the verdict of an Answer whose question the plan sets aside, and on which no evidence bears.
// It is not a pass, and does not stand in the way of one. Nothing but an Answer has it.
const NotApplicable Verdict = "not_applicable"

// applicable takes the open points of unanswered questions, and drops those that the plan sets aside.
func (r *Report) applicable(open []Point) []Point {
	return slices.DeleteFunc(open, func(p Point) bool { return r.NotApplicable[p.Question] != "" })
}

// markNotApplicable gives the plan's reason as the answer to each question that has no point.
// A question that has one keeps its verdict, so a plan cannot set aside a failure.
func (a *Assessment) markNotApplicable(reasons map[plan.Question]string) {
	for i, answer := range a.Answers {
		reason := reasons[answer.Question]
		hasPoint := slices.ContainsFunc(a.Points, func(p Point) bool { return p.Question == answer.Question })
		if reason != "" && !hasPoint {
			a.Answers[i].Verdict = NotApplicable
			a.Answers[i].Reasons = []string{reason}
		}
	}
}
