package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/words"
)

// Waivers gives a weakening for each question that the plan marks as not applicable. Diff has them where
// there is an earlier revision. A first one is held against a plan that answers every question.
func (p *Plan) Waivers() []Change {
	var changes []Change
	for _, question := range Questions() {
		if reason, waived := p.NotApplicable[question]; waived {
			changes = append(changes, newChange([]string{"not_applicable", string(question)}, "", reason))
		}
	}
	return changes
}

// ValidateNotApplicable refuses an unknown question, or one with no reason, in a plan or in a report's copy.
func ValidateNotApplicable(reasons map[Question]string) error {
	return cmp.Or(notApplicableProblems(reasons)...)
}

func notApplicableProblems(reasons map[Question]string) []error {
	if err := check.Count("not_applicable", len(reasons), maxItems); err != nil {
		return []error{err}
	}
	var problems []error
	for _, question := range slices.Sorted(maps.Keys(reasons)) {
		field := "not_applicable." + words.Clip(string(question), 80)
		problems = append(problems,
			oneOf(field, question, Questions()...),
			need(oneLine(reasons[question]) != "", field, "needs a reason: say why the question does not apply"),
			check.Line(field, reasons[question], check.MaxTitle),
		)
	}
	return problems
}

// validateNotApplicable also refuses a question that is both set aside and answered, which would mislead an approver.
func (p *Plan) validateNotApplicable() error {
	problems := notApplicableProblems(p.NotApplicable)
	for _, a := range p.answers() {
		_, waived := p.NotApplicable[a.Answers]
		problems = append(problems,
			need(!waived, "not_applicable."+string(a.Answers), "is answered by %s; remove one of the two", a.field))
	}
	return errors.Join(problems...)
}

// answer is a check that is evidence for a review question, with its place in the plan.
type answer struct {
	Check
	kind  Kind // empty for lab.evidence.detected
	field string
}

func (p *Plan) answers() []answer {
	var all []answer
	for _, kind := range Kinds() {
		for i, c := range p.Checks(kind) {
			if c.Answers != "" {
				all = append(all, answer{c, kind, fmt.Sprintf("%s[%d]", kind, i)})
			}
		}
	}
	if p.Lab != nil && p.Lab.Evidence.Detected != nil {
		detection := answer{Check: *p.Lab.Evidence.Detected, field: "lab.evidence.detected"}
		detection.Answers = Detected
		all = append(all, detection)
	}
	return all
}
