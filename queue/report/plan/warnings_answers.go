package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/ids"
)

// NeedsFault reports whether only a faulted run can answer the question. With no fault there is
// nothing to detect or explain, so a check that holds in the control is no evidence for these.
func (q Question) NeedsFault() bool { return q == Detected || q == CauseExplicable }

// warnOfAnswers looks for checks that would pass a review question without bearing on it.
func (p *Plan) warnOfAnswers(w *warnings) {
	readingOf := p.readingNamer()
	byReading := map[string][]answer{}
	var readings []string // in the plan's order
	for _, a := range p.answers() {
		reading := readingOf(a.Check)
		if byReading[reading] == nil {
			readings = append(readings, reading)
		}
		byReading[reading] = append(byReading[reading], a)
	}
	for _, reading := range readings {
		warnOfOneForMany(w, byReading[reading])
		steady := slices.DeleteFunc(slices.Clone(p.SteadyState), func(c Check) bool { return readingOf(c) != reading })
		warnOfBlindAnswers(w, byReading[reading], steady)
	}
	p.warnOfUnseenEffects(w)
}

// warnOfUnseenEffects looks for a side effect whose only witness is the worker, which cannot see it happen twice.
func (p *Plan) warnOfUnseenEffects(w *warnings) {
	boundary, _ := p.Boundary(p.Fault.Boundary)
	if p.Lab == nil || !boundary.HasSideEffect() || p.Lab.Evidence.Effects.Probe != "" {
		return
	}
	_, claimed := p.NotApplicable[RightsAndBudget]
	for _, a := range p.answers() {
		if a.Answers != RightsAndBudget {
			continue
		}
		if !p.Lab.Probes[a.Probe].Worker {
			return
		}
		claimed = true
	}
	w.addIf(claimed, "lab.evidence.effects",
		"is not set, though the call has a side effect; the plan would pass even if that happened twice")
}

// readingNamer gives two checks the same name if they read the same thing, whatever they and their probes are called.
func (p *Plan) readingNamer() func(Check) string {
	probes := map[string]string{}
	for name, probe := range cmp.Or(p.Lab, &Lab{}).Probes {
		definition, _ := exactjson.Marshal(probe) // a parsed plan always encodes
		probes[name] = ids.Digest(definition)
	}
	return func(c Check) string {
		if c.Probe == "" {
			return strings.ToLower(cmp.Or(c.Description, c.ID))
		}
		return cmp.Or(probes[c.Probe], c.Probe) + "\n" + c.Field
	}
}

// warnOfOneForMany takes the answers that share a reading. Two conditions on it can well answer two questions:
// at most one charge protects the budget, and at least one keeps the work.
func warnOfOneForMany(w *warnings, answers []answer) {
	var questions []string
	conditions := map[Condition]bool{}
	for _, a := range answers {
		conditions[a.Condition] = true
		if !slices.Contains(questions, string(a.Answers)) {
			questions = append(questions, string(a.Answers))
		}
	}
	w.addIf(len(questions) > min(len(conditions), 2), answers[0].field,
		"is one check that answers %d questions (%s); give each its own evidence, or list it under not_applicable",
		len(questions), strings.Join(questions, ", "))
}

// warnOfBlindAnswers takes the answers that share a reading, and the steady state's checks of that reading.
func warnOfBlindAnswers(w *warnings, answers []answer, steady Checks) {
	var fields []string
	for _, a := range answers {
		// An invariant may repeat the steady state, since it asks more: that it holds under the fault too.
		repeatsSteadyState := a.kind != Invariant && slices.ContainsFunc(steady, func(c Check) bool {
			return c.Condition == a.Condition || a.Holds(c.Equals)
		})
		holdsInControl := a.kind != Expected && a.kind != ""
		if repeatsSteadyState || (holdsInControl && a.Answers.NeedsFault()) {
			fields = append(fields, a.field)
		}
	}
	if len(fields) == 0 {
		return
	}
	others := ""
	if len(fields) > 1 {
		others = " (like " + strings.Join(fields[1:], ", ") + ")"
	}
	w.addIf(true, fields[0], "cannot tell a faulted run from the control%s: it must hold with no fault too, "+
		"so it is no evidence for the question that it answers", others)
}
