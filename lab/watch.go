package lab

import (
	"cmp"
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/lab/internal/probe"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

const (
	defaultInterval = duration.Duration(250 * time.Millisecond)
	defaultReadings = 3
	// maxRecorded bounds the good readings that a run keeps from its watch. Each check's first bad one is always kept.
	maxRecorded = 200
)

func (x *experiment) interval() time.Duration { return x.plan.Lab.Settle.Interval.Or(defaultInterval) }

func (x *experiment) readingsToSettle() int {
	return cmp.Or(x.plan.Lab.Settle.Readings, defaultReadings)
}

// watch looks at the run until ctx ends, and stops a worker that outlasts the recovery target.
func (t *trial) watch(ctx context.Context, stopWorker context.CancelCauseFunc) {
	for pause(ctx, t.interval()) == nil {
		t.poll(ctx, t.round(t.name))
		if t.fired.overdue(t.plan.RecoveryTarget()) && !t.workerDone.raised() {
			stopWorker(errOverdue)
		}
	}
}

// poll reads what must hold throughout, halts the experiment on an abort condition, and times the detection.
func (t *trial) poll(ctx context.Context, round *probe.Round) {
	fired := t.fired.raised() // asked first: a reading from before the fault cannot be its detection
	for _, kind := range []plan.Kind{plan.Abort, plan.Invariant} {
		for _, o := range t.observe(ctx, round, kind) {
			t.keep(o)
			if o.bad() && kind == plan.Abort {
				t.edit(func(*report.Report) { t.halt(stopf("abort_condition", "abort condition %s", o)) })
			}
			t.broken = t.broken || o.bad()
		}
	}
	if fired && t.awaitsDetection && t.showsDetection(ctx, round) {
		t.awaitsDetection = false
		t.mark(time.Now(), report.FaultDetected, t.name, "")
		t.say("%s: the fault was detected", t.name)
	}
}

// keep records a reading from the watch if it differs from the last one. After a check's first bad reading,
// it records no more of that check.
func (t *trial) keep(o observation) {
	key := string(o.kind) + "/" + o.ID
	last, seen := t.lastSeen[key]
	if o.err != nil || (seen && (last.bad() || last.value == o.value)) || (o.good() && t.recorded >= maxRecorded) {
		return
	}
	t.lastSeen[key] = o
	t.recorded++
	t.record(observations{o}, report.During, t.name)
}

func (t *trial) showsDetection(ctx context.Context, round *probe.Round) bool {
	return t.read(ctx, round, "", plan.Checks{*t.plan.Lab.Evidence.Detected})[0].good()
}
