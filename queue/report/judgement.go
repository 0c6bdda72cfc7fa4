package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
)

// Judgement is a person's written answer to a point that the evidence left open.
type Judgement struct {
	Point   string    `json:"point"`
	Verdict Verdict   `json:"verdict"` // pass or fail
	Reason  string    `json:"reason"`
	By      string    `json:"by"`
	At      time.Time `json:"at"`
}

// CheckJudgement returns a problem unless the judgement may be recorded. A point that the evidence
// decides, or that only another run can, is a conflict with the code not_settleable.
func (a Assessment) CheckJudgement(j Judgement) error {
	point, found := a.Point(j.Point)
	if !found {
		return problem.Field("point", "is %.80q, which this report does not have", j.Point)
	}
	return point.admits(j)
}

// admits returns nil if j may settle this point, and otherwise the problem.
func (p Point) admits(j Judgement) error {
	switch {
	case !p.Settleable && p.Verdict == Inconclusive:
		return problem.New(problem.Conflict, "not_settleable",
			"the experiment did not test “%s”, so nobody can judge it. Run the experiment again", p.Title)
	case !p.Settleable:
		return problem.New(problem.Conflict, "not_settleable",
			"the evidence gives “%s” the verdict %s, and a judgement cannot change that", p.Title, p.Verdict)
	}
	return cmp.Or(
		check.OneOf("verdict", j.Verdict, Pass, Fail),
		check.Required("reason", j.Reason), check.Text("reason", j.Reason, check.MaxNote),
		check.Required("by", j.By),
	)
}

// judged applies the last judgement of this point that it admits. The point stays settleable.
func (p Point) judged(judgements []Judgement) Point {
	for _, j := range slices.Backward(judgements) {
		if j.Point == p.ID && p.admits(j) == nil {
			p.Verdict, p.Judgement = j.Verdict, &j
			p.Reasons = []string{fmt.Sprintf("in the judgement of %s: %s", j.By, j.Reason)}
			break
		}
	}
	return p
}
