package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-console/sluice/lab/internal/journal"
	"github.com/sluice-console/sluice/lab/internal/tcpfault"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// mutation is a change with the means to make it.
type mutation struct {
	journal.Change
	apply func(context.Context) error
	// undo, if set, is used in place of the journal's means for as long as this process lives.
	undo func(context.Context) error
}

// mutate applies a change only after it is on disk and the identities have been checked again.
// One that fails half way is undone like any other.
func (x *experiment) mutate(ctx context.Context, m mutation) error {
	record := func(step report.Step) func() error { return func() error { return x.journal.Record(m.Name, step) } }
	if m.undo != nil {
		x.edit(func(*report.Report) { x.inProcess[m.Name] = m.undo })
	}
	return inOrder(
		x.saveCheckpoint,
		func() error { return x.journal.Prepare(m.Change) },
		func() error { return x.revalidate(ctx, m.Kind) }, record(report.Revalidated),
		record(report.MutationAttempted), func() error { return m.apply(ctx) }, record(report.MutationConfirmed),
	)
}

// revalidate lets the lab's own services start regardless once the experiment is under way: a fault
// may have stopped the very one that names the environment, and a rollback may need it back.
func (x *experiment) revalidate(ctx context.Context, kind journal.Kind) error {
	if kind == journal.Service && x.servicesUp {
		return context.Cause(ctx)
	}
	err := x.checkIdentities(ctx)
	if kind == journal.Worker && x.faultIsOut() && isCode(err, "environment_changed") && !errors.Is(err, errOtherEnvironment) {
		err = nil // it cannot be asked because of the fault, and it was asked just before that
	}
	return cmp.Or(context.Cause(ctx), err)
}

func isCode(err error, code string) bool {
	s, _ := errors.AsType[stop](err)
	return s.code == code
}

func (x *experiment) faultIsOut() bool { return len(x.outstanding(journal.Fault)) > 0 }

func (x *experiment) outstanding(kind journal.Kind) []journal.Change {
	return slices.DeleteFunc(x.journal.Outstanding(), func(c journal.Change) bool { return c.Kind != kind })
}

// restore undoes a change if it is outstanding. Neither an interruption nor a journal that cannot be written prevents it.
func (x *experiment) restore(ctx context.Context, name string) error {
	outstanding := x.journal.Outstanding()
	i := slices.IndexFunc(outstanding, func(c journal.Change) bool { return c.Name == name })
	if i < 0 {
		return nil
	}
	unrecorded := x.journal.Record(name, report.RestorationAttempted)
	if err := x.undo(context.WithoutCancel(ctx), outstanding[i]); err != nil {
		return stop{"restore_failed", errors.Join(fmt.Errorf("undo %s: %w", name, err), x.journal.Record(name, report.RestorationFailed))}
	}
	return errors.Join(unrecorded, x.journal.Record(name, report.Restored))
}

func (x *experiment) undo(ctx context.Context, c journal.Change) error {
	var undo func(context.Context) error
	x.edit(func(*report.Report) { undo = x.inProcess[c.Name] })
	toxiproxy := tcpfault.Toxiproxy{URL: c.Toxiproxy, Transport: x.hosts().Transport()}
	switch {
	case undo != nil:
		return undo(ctx)
	case c.Steps:
		return x.undoBySteps(ctx, c)
	case c.Process != nil && c.Memory > 0:
		if err := c.Process.LimitMemory(c.Memory); c.Process.Alive() {
			return err
		}
		return nil
	case c.Process != nil:
		return c.Process.Stop()
	case c.Toxiproxy != "" && c.Toxic != "":
		return toxiproxy.RemoveToxic(ctx, c.Proxy, c.Toxic)
	case c.Toxiproxy != "":
		return toxiproxy.DeleteProxy(ctx, c.Proxy)
	default:
		return nil // it lived in a runner that is gone
	}
}

// undoBySteps runs the plan's own steps, but never against what has become another environment.
// One that cannot be asked is given the benefit of the doubt, since the fault may be why.
func (x *experiment) undoBySteps(ctx context.Context, c journal.Change) error {
	if err := x.checkEnvironment(ctx); errors.Is(err, errOtherEnvironment) {
		return err
	}
	if c.Kind == journal.Fixture {
		return x.takeSteps(ctx, "teardown", "lab.teardown", x.plan.Lab.Teardown)
	}
	return x.restoreCommandFault(ctx, c.Run)
}

// rollBack undoes all that is outstanding, and goes on past a failure. The services stop
// last, since the fault's restore steps, the teardown and the cleanup checks may need them.
func (x *experiment) rollBack(ctx context.Context) {
	ctx = context.WithoutCancel(ctx)
	x.restoreAll(ctx, journal.Worker, journal.Fault, journal.Fixture)
	if x.servicesUp && len(x.report.Runs) > 0 {
		x.record(x.observe(ctx, x.round("final"), plan.Cleanup), report.Final, "")
	}
	x.restoreAll(ctx, journal.Service, journal.Proxy)
	receipt := &report.Receipt{At: time.Now().UTC()}
	entries := x.journal.Entries()
	receipt.Remaining = report.Unrestored(entries)
	for _, entry := range entries {
		if entry.Step == report.Restored {
			receipt.Removed = append(receipt.Removed, entry.Change)
		}
	}
	x.edit(func(r *report.Report) { r.Journal, r.Receipt, r.EndedAt = entries, receipt, receipt.At })
	x.say("rollback: %d undone, %d remaining", len(receipt.Removed), len(receipt.Remaining))
}

func (x *experiment) restoreAll(ctx context.Context, kinds ...journal.Kind) {
	for _, kind := range kinds {
		for _, change := range x.outstanding(kind) {
			if err := x.restore(ctx, change.Name); err != nil {
				x.say("rollback: %v", err)
			}
		}
	}
}
