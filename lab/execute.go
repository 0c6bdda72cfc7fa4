package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sluice-console/sluice/lab/internal/journal"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// controlRun is the ID of the run that meets no fault.
const controlRun = "control"

// execute takes the experiment from its setup to its last run, and returns why it stopped early, if it did.
func (x *experiment) execute(outer context.Context) error {
	limit := time.Duration(x.plan.BlastRadius.MaxDurationSeconds) * time.Second
	timeUp := stopf("max_duration", "the experiment's %s are up", limit)
	ctx, cancel := context.WithDeadlineCause(outer, x.began.Add(limit), timeUp)
	defer cancel()
	ctx, halt := context.WithCancelCause(ctx)
	defer halt(nil)
	x.edit(func(*report.Report) { x.halt = halt })

	stages := []func() error{
		func() error { return withStopCode("setup_failed", x.setUp(ctx)) },
		func() error { return withStopCode("baseline_unmet", x.takeBaseline(ctx)) },
		func() error { return x.newTrial(controlRun, report.Control, 0).execute(ctx) },
	}
	for n := 1; n <= max(1, x.plan.Lab.FaultedRuns); n++ {
		stages = append(stages, func() error {
			return x.newTrial(fmt.Sprintf("fault-%d", n), report.Faulted, n).execute(ctx)
		})
	}
	err := inOrder(stages...)
	if err != nil && outer.Err() != nil {
		return stopf("interrupted", "it was interrupted")
	}
	return cmp.Or(context.Cause(ctx), err) // the cause of a cancellation says more than the cancelled step's error
}

// conclude records how the experiment ended.
func (x *experiment) conclude(err error) {
	completion, reason := report.Complete, ""
	if err != nil {
		s, _ := errors.AsType[stopError](err)
		completion, reason = report.Partial, cmp.Or(s.code, "runner_error")
		x.say("stopping: %v", err)
	}
	x.edit(func(r *report.Report) { r.Completion, r.StopReason = completion, reason })
}

func (x *experiment) setUp(ctx context.Context) error {
	lab := x.plan.Lab
	if len(lab.Setup)+len(lab.BeforeEach)+len(lab.Teardown) == 0 {
		return nil
	}
	return x.mutate(ctx, mutation{
		Change: journal.Change{Name: "fixture", Kind: journal.Fixture, Steps: true},
		apply:  func(ctx context.Context) error { return x.takeSteps(ctx, "setup", "lab.setup", lab.Setup) },
	})
}

// takeBaseline also reads the abort conditions: one that cannot be read could not stop anything.
func (x *experiment) takeBaseline(ctx context.Context) error {
	seen := x.observe(ctx, x.round("baseline"), plan.SteadyState, plan.Abort)
	if err := context.Cause(ctx); err != nil {
		return err
	}
	x.record(seen, report.Baseline, "")
	if unmet := seen.unmet(); len(unmet) > 0 {
		return fmt.Errorf("before any fault, %s", strings.Join(unmet, "; "))
	}
	x.say("baseline: the steady state holds")
	return nil
}
