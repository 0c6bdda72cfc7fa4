package lab

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sluice-console/sluice/queue/report/plan"
)

// maxProofReadings is how many readings a command fault gets to show that it is in place, or gone.
const maxProofReadings = 20

// injectByCommand believes the plan's proof, never its command's exit code alone.
func (t *trial) injectByCommand(ctx context.Context) error {
	if len(t.unproven(ctx, t.name, t.fault.Prove)) == 0 {
		return errors.New("fault.prove holds before the fault is made; " +
			"if that is somebody else's fault, restoring would remove it")
	}
	change := t.faultChange()
	change.Steps = true
	return t.mutate(ctx, mutation{Change: change, apply: func(ctx context.Context) error {
		began := time.Now()
		if err := t.takeSteps(ctx, t.name, "fault.inject", t.fault.Inject); err != nil {
			return err
		}
		if err := t.awaitNone(ctx, func() []string { return t.unproven(ctx, t.name, t.fault.Prove) }); err != nil {
			return fmt.Errorf("fault.inject succeeded, but the fault does not show: %w", err)
		}
		t.markFired(began)
		for _, c := range t.fault.Prove {
			t.addProofs(map[string]int{c.ID: 1})
		}
		return nil
	}})
}

func (x *experiment) restoreCommandFault(ctx context.Context, run string) error {
	fault := x.plan.Fault
	if err := x.takeSteps(ctx, run, "fault.restore", fault.Restore); err != nil {
		return err
	}
	return x.awaitNone(ctx, func() []string {
		if len(fault.Restored) > 0 {
			return x.unproven(ctx, run, fault.Restored)
		}
		var signs []string
		seen := x.read(ctx, x.round(run), "", fault.Prove)
		for _, o := range seen {
			if o.err == nil && !o.Holds(o.value) {
				return nil
			}
			signs = append(signs, "fault.prove: "+o.String())
		}
		return signs
	})
}

func (x *experiment) unproven(ctx context.Context, run string, checks plan.Checks) []string {
	return x.read(ctx, x.round(run), "", checks).unmet()
}

// awaitNone waits a little for a list of complaints to empty.
func (x *experiment) awaitNone(ctx context.Context, complaints func() []string) error {
	for tries := 1; ; tries++ {
		left := complaints()
		if len(left) == 0 {
			return nil
		}
		if tries == maxProofReadings {
			return errors.New(strings.Join(left, "; "))
		}
		if err := pause(ctx, x.interval()); err != nil {
			return err
		}
	}
}
