package report

import (
	"slices"

	"github.com/sluice-console/sluice/queue/report/plan"
)

// Assess computes the verdicts from a valid report's evidence, ignoring any that it states.
// Judgements settle the points that are open to one; a later one replaces an earlier,
// and one that CheckJudgement would refuse has no effect.
func Assess(r *Report, judgements ...Judgement) Assessment {
	a := Assessment{Activation: r.activation(), FaultMayRemain: len(Unrestored(r.Journal)) > 0}
	a.Points = slices.Concat(
		r.validityPoints(),
		r.containmentPoints(),
		r.checkPoints(),
		r.recoveryPoints(),
		r.cleanupPoints(),
	)
	a.Points = append(a.Points, r.applicable(unanswered(a.Points))...)
	for i := range a.Points {
		a.Points[i] = a.Points[i].judged(judgements)
	}
	a.Runtime = r.runtimePoint(a.Points[0]).judged(judgements)
	a.sumUp()
	a.markNotApplicable(r.NotApplicable)
	return a
}

var questionTitles = map[plan.Question]string{
	plan.Detected:        "Detected promptly",
	plan.SpreadStopped:   "Spread stopped",
	plan.RightsAndBudget: "Rights and budget protected",
	plan.PartialWorkKept: "Partial work kept",
	plan.CauseExplicable: "Cause explicable",
	plan.OnCallAlone:     "Recoverable by on-call alone",
	plan.AlertQuality:    "Alert quality",
}

// unanswered gives an open point to each question that no evidence speaks to, so that silence never passes.
func unanswered(points []Point) []Point {
	var open []Point
	for _, question := range plan.Questions() {
		if !slices.ContainsFunc(points, func(p Point) bool { return p.Question == question }) {
			point := Point{
				ID:       "question/" + string(question),
				Title:    questionTitles[question],
				Area:     Response,
				Question: question,
			}
			open = append(open, openPoint(point, "nothing in the evidence answers this question"))
		}
	}
	return open
}

// openPoint makes p inconclusive for the reason given, and leaves it to a person's judgement.
func openPoint(p Point, reason string) Point {
	return (&findings{gaps: []string{reason}}).decide(p, "")
}

// sumUp derives the overall verdict, those of the areas, and the answers from the points.
func (a *Assessment) sumUp() {
	untested := slices.ContainsFunc(a.Points, func(p Point) bool {
		return p.Area == Validity && p.Verdict != Pass && !p.Settleable
	})
	a.Verdict, _ = a.combine(false, func(Point) bool { return true })
	a.Containment, _ = a.combine(untested, func(p Point) bool { return p.Area == Containment })
	a.Recovery, _ = a.combine(untested, func(p Point) bool { return p.Area == Recovery })
	a.Cleanup, _ = a.combine(false, func(p Point) bool { return p.Area == Cleanup })
	for _, question := range plan.Questions() {
		verdict, reasons := a.combine(untested, func(p Point) bool { return p.Question == question })
		a.Answers = append(a.Answers, Answer{
			Question: question,
			Title:    questionTitles[question],
			Verdict:  verdict,
			Reasons:  reasons,
		})
	}
}

// combine gives the verdict of some of the points, and the reasons of those that decide it.
// Green readings from an experiment that tested nothing do not add up to a pass.
func (a *Assessment) combine(untested bool, counts func(Point) bool) (Verdict, []string) {
	var all []Verdict
	reasons := map[Verdict][]string{}
	for _, point := range a.Points {
		if counts(point) {
			all = append(all, point.Verdict)
			reasons[point.Verdict] = append(reasons[point.Verdict], point.sentences()...)
		}
	}
	verdict := Combine(all...)
	if verdict == Pass && untested {
		return Inconclusive, []string{"Nothing went wrong, but the experiment did not test this."}
	}
	return verdict, reasons[verdict]
}
