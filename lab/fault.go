package lab

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sluice-console/sluice/lab/internal/journal"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// workUnderFault runs the worker and fires the fault at its moment.
// A fault that cannot be made or undone ends the run through abort.
func (t *trial) workUnderFault(ctx context.Context, abort context.CancelCauseFunc) error {
	abortOn := func(err error) {
		if err != nil {
			abort(err)
		}
	}
	fire := func() { abortOn(t.inject(ctx)) }
	if t.fault.Response.IsHTTP() || t.fault.Trigger.At.OnCall() {
		if err := t.armProxy(ctx, fire, abort); err != nil {
			return err
		}
	} else if t.firesBeforeWorker() {
		fire()
	}
	var scheduling sync.WaitGroup
	scheduling.Go(func() { abortOn(t.scheduleFault(ctx, fire)) })
	restarts := t.plan.Lab.Worker.Restarts
	err := t.supervise(ctx, restarts)
	if err == nil && t.fault.Trigger.At == plan.AtEnd { // the worker runs once more, now under the fault
		fire()
		err = t.supervise(ctx, restarts)
	}
	abortOn(err)
	t.workerDone.raise()
	scheduling.Wait()
	if err := t.endFault(ctx); err != nil {
		return err
	}
	return context.Cause(ctx)
}

func (t *trial) firesAtStart() bool {
	return !t.fault.Response.IsHTTP() && cmp.Or(t.fault.Trigger.At, plan.AtStart) == plan.AtStart
}

// firesBeforeWorker is true of a fault that can be in place, and proven, before the worker's first move.
func (t *trial) firesBeforeWorker() bool {
	hitsWorker := t.fault.Service == "" && (t.fault.Response == plan.Kill || t.fault.Response == plan.MemoryPressure)
	return t.firesAtStart() && t.fault.Trigger.Offset == 0 && !hitsWorker
}

// scheduleFault fires a fault that waits for an offset, and ends one whose time is up before the worker's.
func (t *trial) scheduleFault(ctx context.Context, fire func()) error {
	if t.firesAtStart() && !t.firesBeforeWorker() && t.await(&t.workerStarted) {
		select {
		case <-time.After(t.fault.Trigger.Offset.Std()):
			fire()
		case <-t.workerDone.done:
		}
	}
	endsByItself := t.fault.Lasts > 0 || t.fault.Response == plan.Kill
	if !endsByItself || !t.await(&t.fired) {
		return nil
	}
	if err := pause(ctx, t.fault.Lasts.Std()); err != nil {
		return err
	}
	return t.endFault(ctx)
}

// await reports whether a signal came before the worker was done.
func (t *trial) await(s *signal) bool {
	select {
	case <-s.done:
	case <-t.workerDone.done:
	}
	return s.raised()
}

func (t *trial) faultChange() journal.Change {
	return journal.Change{Name: t.name + "/fault", Kind: journal.Fault, Run: t.name}
}

// inject makes a fault that is not an HTTP reply.
func (t *trial) inject(ctx context.Context) error {
	t.changing.Lock()
	defer t.changing.Unlock()
	inject := map[plan.Response]func(context.Context) error{
		plan.Kill: t.kill, plan.MemoryPressure: t.squeezeMemory, plan.Command: t.injectByCommand,
	}[t.fault.Response]
	if t.fault.Response.IsTCP() {
		inject = t.addToxic
	}
	err := withStopCode("injection_failed", inject(ctx))
	if isCode(err, "injection_failed") && ctx.Err() == nil {
		t.editRun(func(run *report.Run) { run.Injection = report.InjectionFailed })
	}
	return err
}

// endFault disarms the trigger and undoes the fault, the first time that it is called.
func (t *trial) endFault(ctx context.Context) error {
	if t.faultEnded.Swap(true) {
		return nil
	}
	disarmErr := t.restore(ctx, t.name+"/trigger")
	t.changing.Lock()
	defer t.changing.Unlock()
	undoErr := t.restore(ctx, t.faultChange().Name)
	if err := errors.Join(disarmErr, undoErr); err != nil {
		return err
	}
	if t.fired.raised() {
		t.mark(time.Now(), report.FaultEnded, t.name, "")
		t.say("%s: the fault is undone", t.name)
	}
	return nil
}

// markFired notes that the fault has taken hold, as of a moment that may be just past.
func (t *trial) markFired(at time.Time) {
	t.editRun(func(run *report.Run) { run.Injection = report.Applied })
	if t.fired.raise() {
		t.mark(at, report.FaultStarted, t.name, string(t.fault.Response))
		t.say("%s: %s at %s is active", t.name, t.fault.Response, t.fault.Boundary)
	}
}

func (t *trial) addProofs(symptoms map[string]int) {
	t.editRun(func(run *report.Run) {
		for _, code := range slices.Sorted(maps.Keys(symptoms)) {
			run.Proofs = append(run.Proofs, report.Proof{Code: code, Count: symptoms[code]})
		}
	})
}
