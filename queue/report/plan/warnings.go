package plan

import (
	"fmt"
	"slices"
	"strings"
)

// Warning is something in a valid plan that its approver should look at.
type Warning struct {
	Field  string `json:"field"`
	Detail string `json:"detail"`
}

type warnings []Warning

func (w *warnings) addIf(applies bool, field, format string, args ...any) {
	if applies {
		*w = append(*w, Warning{Field: field, Detail: field + " " + fmt.Sprintf(format, args...)})
	}
}

// Warnings lists what makes the plan weaker or riskier than it looks.
func (p *Plan) Warnings() []Warning {
	var w warnings
	w.addIf(len(p.Invariants) == 0, "invariants", "is empty, so nothing says what must never break")
	w.addIf(len(p.AbortIf) == 0, "abort_if", "is empty, so only the blast radius stops the experiment early")
	w.addIf(len(p.Cleanup) == 0, "cleanup", "is empty, so nothing confirms that the fixture was put back")
	w.addIf(p.RecoveryTargetMinutes == 0, "recovery_target_minutes", "is not set, so no recovery is too slow")
	w.addIf(p.BlastRadius.CallBudget == 0, "blast_radius.call_budget", "is not set, so a retry storm has no limit")
	_, known := p.Boundary(p.Fault.Boundary)
	w.addIf(!known, "fault.boundary", "is not among the boundaries, so nothing says who retries there")
	for i, boundary := range p.Boundaries {
		p.warnOfBoundary(&w, boundary, fmt.Sprintf("boundaries[%d]", i))
	}
	p.warnOfAnswers(&w)
	return w
}

func (p *Plan) warnOfBoundary(w *warnings, b Boundary, field string) {
	shared := p.sharedWithFallback(b)
	w.addIf(len(shared) > 0, field+".fallback",
		"shares %s with its primary, so one outage takes both", strings.Join(shared, " and "))
	w.addIf(b.HasSideEffect() && b.MaxAttempts > 1 && !stated(b.IdempotencyKey), field+".idempotency_key",
		"is not set, though the call has a side effect and is retried; a retry may repeat the effect")
	w.addIf(b.HasSideEffect() && !stated(b.UnknownOutcomeAction), field+".unknown_outcome_action",
		"is not set, so nothing says what to do when the reply is lost")
	w.addIf(b.RequestDeadline == 0, field+".request_deadline", "is not set, so one call may wait for ever")
}

func (p *Plan) sharedWithFallback(primary Boundary) []string {
	fallback, listed := p.Boundary(primary.Fallback)
	if !listed {
		fallback = Boundary{Dependency: primary.Fallback}
	}
	var shared []string
	for _, name := range primary.needs() {
		if slices.ContainsFunc(fallback.needs(), func(other string) bool { return strings.EqualFold(name, other) }) {
			shared = append(shared, name)
		}
	}
	return shared
}

func (b Boundary) needs() []string { return append([]string{b.Dependency}, b.DependsOn...) }

// stated reports whether a field says something other than that there is none.
func stated(text string) bool {
	return !slices.Contains([]string{"", "none", "no", "false"}, strings.ToLower(text))
}
