package lab

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// snapshot is everything that is read of a run at one moment.
type snapshot struct {
	seen       observations
	effects    []report.Effect
	effectsErr error
}

func (s snapshot) same(other snapshot) bool {
	return slices.Equal(s.effects, other.effects) && (s.effectsErr == nil) == (other.effectsErr == nil) &&
		slices.EqualFunc(s.seen, other.seen, func(a, b observation) bool { return a.value == b.value })
}

func (s snapshot) healthy() bool {
	return len(s.seen.of(plan.SteadyState, plan.ServiceTarget).unmet()) == 0
}

// convergence follows a run's snapshots. One good reading proves little: a retry may still be on its way.
type convergence struct {
	last         snapshot
	taken        int
	streak       int       // identical snapshots in a row
	healthySince time.Time // zero while it is not healthy
}

func (c *convergence) add(s snapshot) {
	c.taken++
	if !s.same(c.last) {
		c.streak = 0
	}
	c.last = s
	c.streak++
	if !s.healthy() {
		c.healthySince = time.Time{}
	} else if c.healthySince.IsZero() {
		c.healthySince = time.Now()
	}
}

// settle reads the run until its readings stop moving and are what the plan expects, or its time is up.
func (t *trial) settle(ctx context.Context) error {
	t.workerDone.raise()
	if t.role == report.Faulted && !t.metFault() {
		return stopf("trigger_never_fired", "%s ended without meeting the fault%s", t.name, t.whyNoFault())
	}
	var c convergence
	for {
		c.add(t.snapshot(ctx))
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if t.settled(&c) {
			return t.judge(ctx, &c)
		}
		if unmet := t.awaited(c.last.seen); c.streak == t.readingsToSettle() && len(unmet) > 0 {
			t.say("%s: waiting, since %s", t.name, strings.Join(unmet, "; "))
		}
		if err := pause(ctx, t.interval()); err != nil {
			return err
		}
	}
}

func (t *trial) metFault() (met bool) {
	t.editRun(func(run *report.Run) { met = run.Injection == report.Applied })
	return met
}

// whyNoFault names the usual cause of a trigger that never fired, where the run shows it.
func (t *trial) whyNoFault() string {
	calls := 0
	t.editRun(func(run *report.Run) { calls = run.Calls })
	_, proxied := t.plan.Lab.Proxy(t.fault.Boundary)
	switch {
	case proxied && calls == 0:
		return "; no call came through the proxy, so check that the worker uses ${proxy." + t.fault.Boundary + "}"
	case t.fault.Response.IsTCP() && t.fault.Lasts > 0:
		return "; no reply came in the " + t.fault.Lasts.String() + " that it lasted, so make fault.lasts longer"
	default:
		return ""
	}
}

// awaited describes the unmet checks that may yet be met. How the worker ended is not going to change.
func (t *trial) awaited(seen observations) []string {
	return slices.DeleteFunc(slices.Clone(seen), func(o observation) bool { return t.readsEnding(o.Source) }).unmet()
}

func (t *trial) workerSucceeded() (succeeded bool) {
	t.editRun(func(run *report.Run) { succeeded = run.Outcome == report.Succeeded })
	return succeeded
}

func (t *trial) snapshot(ctx context.Context) snapshot {
	round := t.round(t.name)
	t.poll(ctx, round)
	s := snapshot{seen: t.observe(ctx, round, plan.SteadyState, plan.Invariant, plan.ServiceTarget)}
	if t.role == report.Faulted {
		s.seen = append(s.seen, t.observe(ctx, round, plan.Expected)...)
	}
	s.effects, s.effectsErr = t.readEffects(ctx, round)
	t.broken = t.broken || t.breaksRules(s.effects)
	return s
}

func (t *trial) timeIsUp() bool {
	if t.role == report.Control {
		return t.workerDone.overdue(t.plan.RecoveryTarget())
	}
	return t.fired.overdue(t.plan.RecoveryTarget())
}

// settled reports whether the run can be judged now. That takes a streak of identical snapshots, which
// must be as the plan expects unless the time is up. Readings that never stop moving are judged once the time is up.
func (t *trial) settled(c *convergence) bool {
	if c.streak < t.readingsToSettle() {
		return t.timeIsUp() && c.taken >= 2*t.readingsToSettle()
	}
	if t.broken || (t.role == report.Control && !t.workerSucceeded()) {
		return true // no wait can mend it
	}
	asExpected := len(t.awaited(c.last.seen)) == 0 && c.last.effectsErr == nil
	detectionOver := !t.awaitsDetection || t.fired.overdue(t.plan.DetectionTarget())
	return (asExpected || t.timeIsUp()) && detectionOver
}

// judge records the settled run, and returns an error if no further run should follow it.
func (t *trial) judge(ctx context.Context, c *convergence) error {
	t.judged = true
	t.record(c.last.seen, report.After, t.name)
	t.recordEffects(c.last.effects, c.last.effectsErr)
	t.collectExtras(ctx)
	recovered := c.streak >= t.readingsToSettle() && c.last.healthy()
	if t.role == report.Control {
		if !recovered || t.broken || !t.workerSucceeded() {
			return stopf("control_failed",
				"the control run was not healthy, so a fault would show nothing; its output is in %s", t.logOf(t.name+"/worker"))
		}
		t.recordExpectedInControl(ctx)
		t.say("%s: settled", t.name)
		return nil
	}
	t.markOutcome(c, recovered)
	if (t.broken || !recovered) && t.index < t.plan.Lab.FaultedRuns {
		return stopf("run_failed", "%s broke an invariant or did not recover, so no more runs meet the fault", t.name)
	}
	return nil
}

// recordExpectedInControl reads the faulted runs' answers with no fault, to show whether they can tell the difference.
// The control need not meet them, and many cannot even be read yet, so this decides nothing and does not wait long.
func (t *trial) recordExpectedInControl(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	answers := slices.DeleteFunc(slices.Clone(t.plan.Expected), func(c plan.Check) bool { return c.Answers == "" })
	seen := t.read(ctx, t.round(t.name), plan.Expected, answers)
	t.record(slices.DeleteFunc(seen, func(o observation) bool { return o.err != nil }), report.After, t.name)
}

func (t *trial) markOutcome(c *convergence, recovered bool) {
	if t.awaitsDetection && t.fired.overdue(t.plan.DetectionTarget()) {
		t.mark(time.Now(), report.NotDetected, t.name, "")
	}
	switch {
	case recovered:
		t.mark(c.healthySince, report.Recovered, t.name, "")
		t.say("%s: settled, with the steady state back", t.name)
	case t.timeIsUp():
		t.mark(time.Now(), report.NotRecovered, t.name, "")
		t.say("%s: not recovered within the target", t.name)
	}
}

// recordUnsettled records the harm done by a run that was stopped before it settled.
// It does not read the checks that such a run had no time to meet.
func (t *trial) recordUnsettled(ctx context.Context) {
	if t.judged {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	round := t.round(t.name)
	for _, o := range t.observe(ctx, round, plan.Abort, plan.Invariant) {
		t.keep(o)
	}
	t.recordEffects(t.readEffects(ctx, round))
	t.collectExtras(ctx)
}
