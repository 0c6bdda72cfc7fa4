package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// Bind makes this a report of the plan: it takes the plan's identity and limits, and every check
// that it lacks. Those have no readings, so they are inconclusive until measured or judged.
func (r *Report) Bind(p *plan.Plan) {
	r.Schema = Version
	r.Format = cmp.Or(r.Format, Native)
	r.Title = cmp.Or(p.Title, r.Title, p.ID)
	r.Plan = PlanRef{ID: p.ID, Digest: p.Digest()}
	r.Environment = p.Environment
	r.Fault = faultOf(p)
	r.Limits = limitsOf(p)
	r.NotApplicable = maps.Clone(p.NotApplicable)
	for _, step := range p.ManualSteps {
		if !slices.Contains(r.ManualSteps, step) {
			r.ManualSteps = append(r.ManualSteps, step)
		}
	}
	if p.RecoveryPointSeconds != nil {
		r.Drill = cmp.Or(r.Drill, &Drill{})
		r.Drill.RecoveryPoint = seconds(*p.RecoveryPointSeconds)
	}
	for _, kind := range plan.Kinds() {
		for _, c := range p.Checks(kind) {
			if r.Check(kind, c.ID) == nil {
				r.Checks = append(r.Checks, Check{
					Kind:        kind,
					ID:          c.ID,
					Description: c.Description,
					Answers:     c.Answers,
					Condition:   c.Condition,
				})
			}
		}
	}
}

// Check finds one of the report's checks, or returns nil.
func (r *Report) Check(kind plan.Kind, id string) *Check {
	if i := slices.IndexFunc(r.Checks, func(c Check) bool { return c.Kind == kind && c.ID == id }); i >= 0 {
		return &r.Checks[i]
	}
	return nil
}

// Departures says, in sentences, where the report does not follow the plan. Naming a plan's digest
// is not enough: a report could still leave out an invariant or hold it to a looser limit.
func (r *Report) Departures(p *plan.Plan) []string {
	var found []string
	note := func(departs bool, format string, args ...any) {
		if departs {
			found = append(found, fmt.Sprintf(format, args...))
		}
	}
	note(r.Plan != PlanRef{ID: p.ID, Digest: p.Digest()}, "The report is not of this revision of plan %s.", p.ID)
	note(r.Environment != p.Environment, "It ran in %q, and the plan is for %q.", r.Environment, p.Environment)
	note(r.Fault != faultOf(p), "Its fault is not the plan's.")
	note(r.Limits != limitsOf(p), "Its blast radius or targets are not the plan's.")
	note(!maps.Equal(r.NotApplicable, p.NotApplicable), "What it marks as not applicable is not what the plan does.")
	note(p.Lab != nil && len(r.RunsOf(Faulted)) < p.Lab.FaultedRuns, "It has fewer faulted runs than the plan asks for.")
	note(p.Lab != nil && p.Lab.Worker.Digest != "" && p.Lab.Worker.Digest != r.WorkerDigest,
		"Its worker is not the one that the plan names.")
	note(p.RecoveryPointSeconds != nil && (r.Drill == nil || r.Drill.RecoveryPoint != seconds(*p.RecoveryPointSeconds)),
		"It lacks the plan's recovery point.")
	for _, step := range p.ManualSteps {
		note(!slices.Contains(r.ManualSteps, step), "It leaves out the manual step %q.", step.Description)
	}
	for _, kind := range plan.Kinds() {
		for _, want := range p.Checks(kind) {
			got := r.Check(kind, want.ID)
			note(got == nil, "It leaves out %s/%s.", kind, want.ID)
			note(got != nil && !got.follows(want), "Its %s/%s has another condition or question than the plan's.", kind, want.ID)
		}
	}
	return found
}

// follows reports whether c has the plan's condition and question. Where the plan gives none, c may have any.
func (c *Check) follows(want plan.Check) bool {
	sameCondition := want.Condition == plan.Condition{} || c.Condition == want.Condition
	sameQuestion := want.Answers == "" || c.Answers == want.Answers
	return sameCondition && sameQuestion
}

func faultOf(p *plan.Plan) Fault {
	return Fault{Boundary: p.Fault.Boundary, Response: p.Fault.Response}
}

func limitsOf(p *plan.Plan) Limits {
	return Limits{
		FixtureTenant: p.BlastRadius.FixtureTenant, MaxRuns: p.BlastRadius.MaxRuns, CallBudget: p.BlastRadius.CallBudget,
		MaxDuration:     seconds(float64(p.BlastRadius.MaxDurationSeconds)),
		DetectionTarget: seconds(p.DetectionTarget().Seconds()),
		RecoveryTarget:  seconds(p.RecoveryTarget().Seconds()),
	}
}

// seconds rounds to the millisecond, so that 0.1 minutes is exactly 6s.
func seconds(n float64) duration.Duration { return duration.Duration(int64(n*1000+0.5) * 1_000_000) }
