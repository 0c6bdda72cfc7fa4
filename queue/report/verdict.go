package report

import (
	"fmt"
	"slices"

	"github.com/sluice-console/sluice/queue/report/plan"
)

// Verdict is what evidence shows about one thing.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// Combine puts fail over inconclusive over pass. No verdicts at all are inconclusive.
func Combine(all ...Verdict) Verdict {
	switch {
	case slices.Contains(all, Fail):
		return Fail
	case len(all) == 0 || slices.ContainsFunc(all, func(v Verdict) bool { return v != Pass }):
		return Inconclusive
	default:
		return Pass
	}
}

// Activation says how sure it is that the fault was active.
type Activation string

// The degrees of activation.
const (
	ActivationProven   Activation = "proven"   // its symptom was observed
	ActivationReported Activation = "reported" // only the injector says so
	ActivationFailed   Activation = "failed"
	ActivationNone     Activation = "none"
)

// Area is the part of an assessment that a point counts toward.
type Area string

// The areas. Validity is whether the experiment tested anything; Response is how it looked to people.
const (
	Validity    Area = "validity"
	Containment Area = "containment"
	Recovery    Area = "recovery"
	Cleanup     Area = "cleanup"
	Response    Area = "response"
)

// Point is the smallest thing with a verdict. Its ID is the same in every report of a plan,
// so that a finding can be followed from run to run.
type Point struct {
	ID         string        `json:"id"`
	Title      string        `json:"title"`
	Area       Area          `json:"area,omitzero"`
	Question   plan.Question `json:"question,omitzero"`
	Verdict    Verdict       `json:"verdict"`
	Reasons    []string      `json:"reasons"`
	Expected   string        `json:"expected,omitzero"`
	Observed   string        `json:"observed,omitzero"` // in the faulted runs
	InControl  string        `json:"in_control,omitzero"`
	Settleable bool          `json:"settleable,omitzero"` // a person may judge it
	Judgement  *Judgement    `json:"judgement,omitzero"`  // a person has
}

// Answer is the verdict on one review question, from the points that bear on it.
type Answer struct {
	Question plan.Question `json:"question"`
	Title    string        `json:"title"`
	Verdict  Verdict       `json:"verdict"`
	Reasons  []string      `json:"reasons"`
}

// Assessment is all that a report's evidence shows.
type Assessment struct {
	Verdict     Verdict    `json:"verdict"` // every point, combined
	Containment Verdict    `json:"containment"`
	Recovery    Verdict    `json:"recovery"`
	Cleanup     Verdict    `json:"cleanup"`
	Activation  Activation `json:"activation"`
	Answers     []Answer   `json:"answers"` // the six questions, then alert quality
	Points      []Point    `json:"points"`
	// Runtime says whether this is evidence of the release's real process under a proven fault.
	// It bears on whether a report qualifies, and not on Verdict: a fixture can pass.
	Runtime        Point `json:"runtime"`
	FaultMayRemain bool  `json:"fault_may_remain"`
}

// With returns the points that have one verdict. Those that fail are the report's findings.
func (a Assessment) With(verdict Verdict) []Point {
	return slices.DeleteFunc(slices.Clone(a.Points), func(p Point) bool { return p.Verdict != verdict })
}

// Point finds a point, Runtime included, by its ID.
func (a Assessment) Point(id string) (Point, bool) {
	if i := slices.IndexFunc(a.Points, func(p Point) bool { return p.ID == id }); i >= 0 {
		return a.Points[i], true
	}
	if id == a.Runtime.ID {
		return a.Runtime, true
	}
	return Point{}, false
}

// Reasons says why the verdict is not a pass, failures first.
func (a Assessment) Reasons() []string {
	var reasons []string
	for _, point := range slices.Concat(a.With(Fail), a.With(Inconclusive)) {
		reasons = append(reasons, point.sentences()...)
	}
	return reasons
}

func (p Point) sentences() []string {
	sentences := make([]string, len(p.Reasons))
	for i, reason := range p.Reasons {
		sentences[i] = p.Statement() + ": " + reason
	}
	return sentences
}

// findings gathers what speaks against a point, and then gives its verdict.
type findings struct {
	faults, blocks, gaps []string
	moreGaps             int // beyond mostShown, counted and not worded
}

// fail notes evidence that the point is false.
func (f *findings) fail(format string, args ...any) {
	f.faults = append(f.faults, fmt.Sprintf(format, args...))
}

// block notes evidence that the point was not tested. Only another run can mend that.
func (f *findings) block(format string, args ...any) {
	f.blocks = append(f.blocks, fmt.Sprintf(format, args...))
}

// gap notes missing evidence, which a person may know about.
func (f *findings) gap(format string, args ...any) {
	f.gaps = append(f.gaps, fmt.Sprintf(format, args...))
}

// decide gives p its verdict and reasons. A failure outweighs a block, and a block outweighs a gap.
// A person may judge the point only if gaps are all that speaks against it.
func (f *findings) decide(p Point, whyItPasses string) Point {
	switch {
	case len(f.faults) > 0:
		p.Verdict, p.Reasons = Fail, brief(f.faults)
	case len(f.blocks) > 0:
		p.Verdict, p.Reasons = Inconclusive, brief(f.blocks)
	case len(f.gaps) > 0:
		p.Verdict, p.Reasons = Inconclusive, andMore(brief(f.gaps), f.moreGaps)
		p.Settleable = true
	default:
		p.Verdict, p.Reasons = Pass, []string{whyItPasses}
	}
	return p
}

// mostShown is how many items a list has before it only counts the rest.
const mostShown = 5

// brief drops repeats that stand together, and replaces the items after mostShown with their count.
func brief(items []string) []string {
	items = slices.Compact(items)
	shown := min(len(items), mostShown)
	return andMore(items[:shown:shown], len(items)-shown)
}

func andMore(items []string, more int) []string {
	if more == 0 {
		return items
	}
	return append(items, fmt.Sprintf("and %d more", more))
}
