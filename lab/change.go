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
	// undo, if set, is how this process undoes the change. A recovery in another process has only the journal.
	undo func(context.Context) error
}

// mutate makes a change that must later be undone. It writes the change to the journal, checks the
// identities again, and only then applies it, so a recovery can undo whatever a killed runner did.
//
// A change that fails half way stays outstanding, and the rollback undoes it like any other.
// The caller's means of undoing must therefore work on a change that was made only in part.
func (x *experiment) mutate(ctx context.Context, m mutation) error {
	record := func(step report.Step) func() error { return func() error { return x.journal.Record(m.Name, step) } }
	if m.undo != nil {
		x.edit(func(*report.Report) { x.inProcess[m.Name] = m.undo })
	}
	return inOrder(
		x.saveCheckpoint,
		func() error { return x.journal.Prepare(m.Change) },
		func() error { return x.revalidate(ctx, m.Kind) },
		record(report.Revalidated),
		record(report.MutationAttempted),
		func() error { return m.apply(ctx) },
		record(report.MutationConfirmed),
	)
}

// revalidate checks the identities before a change. Once the experiment is under way, the lab's own services
// start without that check: a fault may have stopped the one that names the environment, and a rollback may need it.
func (x *experiment) revalidate(ctx context.Context, kind journal.Kind) error {
	if kind == journal.Service && x.servicesUp {
		return context.Cause(ctx)
	}
	err := x.checkIdentities(ctx)
	noAnswer := isCode(err, "environment_changed") && !errors.Is(err, errOtherEnvironment)
	if noAnswer && kind == journal.Worker && x.faultInPlace() {
		err = nil // the fault may be why the environment does not answer, and it was checked just before the fault
	}
	return cmp.Or(context.Cause(ctx), err)
}

func isCode(err error, code string) bool {
	s, _ := errors.AsType[stopError](err)
	return s.code == code
}

func (x *experiment) faultInPlace() bool { return len(x.outstanding(journal.Fault)) > 0 }

func (x *experiment) outstanding(kind journal.Kind) []journal.Change {
	return slices.DeleteFunc(x.journal.Outstanding(), func(c journal.Change) bool { return c.Kind != kind })
}

// restore undoes a change if it is outstanding.
// Neither an interruption nor a journal that cannot be written prevents it.
func (x *experiment) restore(ctx context.Context, name string) error {
	outstanding := x.journal.Outstanding()
	i := slices.IndexFunc(outstanding, func(c journal.Change) bool { return c.Name == name })
	if i < 0 {
		return nil
	}
	unrecorded := x.journal.Record(name, report.RestorationAttempted)
	if err := x.undo(context.WithoutCancel(ctx), outstanding[i]); err != nil {
		recordErr := x.journal.Record(name, report.RestorationFailed)
		return stopError{"restore_failed", errors.Join(fmt.Errorf("undo %s: %w", name, err), recordErr)}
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
		err := c.Process.LimitMemory(c.Memory)
		if !c.Process.Alive() {
			return nil // the limit ended with the process
		}
		return err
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
// If the environment does not answer, the steps still run, since the fault may be the reason.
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
	x.edit(func(r *report.Report) {
		r.Journal = entries
		r.Receipt = receipt
		r.EndedAt = receipt.At
	})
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
