package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/lab/internal/journal"
	"github.com/sluice-console/sluice/lab/internal/packet"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

var errOverdue = errors.New("the worker was still running at the recovery target")

// trial is one run of the workflow: the control, or one that meets the fault.
type trial struct {
	*experiment
	name  string
	role  report.Role
	index int        // in the report's runs
	fault plan.Fault // with its random parts drawn
	trace *packet.Trace

	workerStarted signal
	workerDone    signal
	fired         signal
	faultEnded    atomic.Bool
	changing      sync.Mutex // held while the fault is made or undone

	// Only one goroutine at a time watches, so what follows needs no lock.
	awaitsDetection bool
	lastSeen        map[string]observation
	recorded        int
	judged          bool // its last readings are in the report
	broken          bool // an invariant did not hold
}

func (x *experiment) newTrial(name string, role report.Role, index int) *trial {
	t := &trial{
		experiment: x,
		name:       name,
		role:       role,
		index:      index,
		fault:      x.plan.Fault,
		trace:      &packet.Trace{},
		lastSeen:   map[string]observation{},
	}
	for _, s := range []*signal{&t.workerStarted, &t.workerDone, &t.fired} {
		s.done = make(chan struct{})
	}
	x.edit(func(r *report.Report) {
		r.Runs = append(r.Runs, report.Run{ID: name, Role: role, TraceID: x.traceID(name), StartedAt: time.Now().UTC()})
		x.current = t
		x.traces[name] = t.trace
	})
	if role == report.Faulted && t.fault.Trigger.Random {
		t.drawTrigger()
	}
	return t
}

// drawTrigger depends on the seed and the run's number alone, so that a seed repeats an experiment.
func (t *trial) drawTrigger() {
	random := rand.New(rand.NewPCG(uint64(*t.options.Seed), uint64(t.index)))
	trigger := &t.fault.Trigger
	trigger.Attempt = 1 + random.IntN(max(1, trigger.Attempt))
	milliseconds := random.Int64N(trigger.Offset.Std().Milliseconds() + 1)
	trigger.Offset = duration.Duration(time.Duration(milliseconds) * time.Millisecond)
	t.mark(time.Now(), report.Noted, t.name, fmt.Sprintf("drawn:attempt-%d:offset-%dms", trigger.Attempt, milliseconds))
}

// run is this trial's entry in the report. The caller holds the lock.
func (t *trial) run() *report.Run { return &t.report.Runs[t.index] }

func (t *trial) editRun(change func(*report.Run)) { t.edit(func(*report.Report) { change(t.run()) }) }

// execute returns an error if the experiment must not go on.
func (t *trial) execute(ctx context.Context) error {
	t.say("%s: starting", t.name)
	defer t.editRun(func(run *report.Run) { run.EndedAt = time.Now().UTC() })
	if err := t.prepareRun(ctx); err != nil {
		return err
	}
	if err := t.work(ctx); err != nil {
		t.recordUnsettled(ctx)
		return err
	}
	if err := t.settle(ctx); err != nil {
		t.recordUnsettled(ctx)
		return err
	}
	return nil
}

func (t *trial) prepareRun(ctx context.Context) error {
	if steps := t.plan.Lab.BeforeEach; len(steps) > 0 {
		if err := t.revalidate(ctx, journal.Fixture); err != nil {
			return withStopCode("setup_failed", err)
		}
		if err := t.takeSteps(ctx, t.name, "lab.before_each", steps); err != nil {
			return withStopCode("setup_failed", err)
		}
	}
	if t.role == report.Control && t.fault.Response == plan.StaleFallback {
		t.http[t.fault.Boundary].Intercept(t.stale.Recorder(t.fault.Trigger))
	}
	if t.role == report.Faulted && t.plan.Lab.Evidence.Detected != nil {
		t.awaitsDetection = !t.showsDetection(ctx, t.round(t.name))
		if !t.awaitsDetection {
			t.say("%s: lab.evidence.detected is true before the fault, so it cannot time the detection", t.name)
		}
	}
	return nil
}

// work runs the worker, under the fault if there is one, while the abort conditions are watched.
// When it returns, the worker has ended and the fault has been undone, or the error says why not.
func (t *trial) work(parent context.Context) error {
	ctx, cancel := context.WithCancelCause(parent)
	var watching sync.WaitGroup
	watching.Go(func() { t.watch(ctx, cancel) })
	defer watching.Wait()
	defer cancel(nil)

	var err error
	if t.role == report.Faulted {
		err = t.workUnderFault(ctx, cancel)
	} else {
		err = t.supervise(ctx, 0)
	}
	if errors.Is(err, errOverdue) {
		t.say("%s: %v", t.name, err)
		t.mark(time.Now(), report.NotRecovered, t.name, "worker_overdue")
		return stopError{"not_recovered", err}
	}
	return cmp.Or(context.Cause(parent), err)
}

// supervise runs the worker until it succeeds or is out of restarts. A worker's failure is evidence, not an error.
func (t *trial) supervise(ctx context.Context, restarts int) error {
	for {
		outcome, err := t.runWorker(ctx)
		if err != nil {
			return err
		}
		if outcome == report.Succeeded || restarts == 0 {
			return nil
		}
		restarts--
		if err := pause(ctx, t.interval()); err != nil {
			return err
		}
	}
}

func (t *trial) runWorker(ctx context.Context) (report.Outcome, error) {
	change := journal.Change{Name: t.name + "/worker", Kind: journal.Worker, Run: t.name}
	worker, changeName, err := t.launch(ctx, change, t.plan.Lab.Worker.Process)
	if err != nil {
		return "", err
	}
	t.workerStarted.raise()
	outcome := report.Failed
	select {
	case <-worker.Done():
	case <-ctx.Done():
		outcome = report.Stopped
	}
	if err := t.restore(ctx, changeName); err != nil {
		return "", err
	}
	exit := worker.Wait()
	if exit == 0 && outcome != report.Stopped {
		outcome = report.Succeeded
	}
	if err := t.recordEnding(exit); err != nil {
		return "", err
	}
	t.editRun(func(run *report.Run) {
		run.Outcome = outcome
		run.ExitCodes = append(run.ExitCodes, exit)
	})
	t.say("%s: the worker %s (exit code %d)", t.name, outcome, exit)
	return outcome, context.Cause(ctx)
}
