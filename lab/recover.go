package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/textfile"
	"github.com/sluice-console/sluice/lab/internal/journal"
	"github.com/sluice-console/sluice/lab/internal/packet"
	"github.com/sluice-console/sluice/lab/internal/probe"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// Recovery is what Recover did.
type Recovery struct {
	Restored  []string // the changes that it undid
	Remaining []string // those that it could not; Progress says why
	// Result is set where the runner died without a report, and Recover wrote one. It is never a pass.
	Result *Result
}

// Recover finishes the rollback of one experiment, by its ID, and touches nothing that is not in its
// journal. It is safe to repeat. A report that was already written stays as it is. Of the options,
// it uses State, Key, Progress and Send. With no result, the error says why it refused.
func Recover(ctx context.Context, id string, options Options) (*Recovery, error) {
	x, err := reopen(id, options)
	if err != nil {
		return nil, err
	}
	defer x.close()
	before := report.Unrestored(x.journal.Entries())
	err = x.loadCheckpoint()
	if errors.Is(err, os.ErrNotExist) && len(before) == 0 {
		return &Recovery{}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the experiment's checkpoint: %w", err)
	}
	x.reviveServices(ctx)
	x.rollBack(ctx)
	recovery := &Recovery{Remaining: x.report.Receipt.Remaining}
	recovery.Restored = slices.DeleteFunc(before, func(name string) bool {
		return slices.Contains(recovery.Remaining, name)
	})
	switch {
	case !packet.Written(x.options.Out):
		x.report.Completion, x.report.StopReason = report.Partial, runnerLost
		if err := x.loadKey(); err != nil {
			return recovery, err
		}
		recovery.Result, err = x.publish(ctx)
	case len(recovery.Remaining) == 0:
		err = x.removeRecoveryState()
	}
	return recovery, err
}

func reopen(id string, options Options) (*experiment, error) {
	if check.Name("the experiment's ID", id) != nil {
		return nil, fmt.Errorf("%.80q is not an experiment's ID; lab run prints that as it starts", id)
	}
	if err := options.fillIn(id); err != nil {
		return nil, err
	}
	x := newExperiment(id, options)
	var err error
	x.journal, err = journal.Open(x.path())
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("there is no experiment %s in %s", id, filepath.Dir(x.path()))
	}
	if err != nil {
		return nil, fmt.Errorf("experiment %s: %w", id, err)
	}
	x.closers = append(x.closers, x.journal)
	x.servicesUp = true
	return x, nil
}

// loadCheckpoint uses the plan as it was when the experiment ran, whatever has become of its file.
func (x *experiment) loadCheckpoint() error {
	data, err := os.ReadFile(x.path(checkpointFile))
	if err != nil {
		return err
	}
	var saved checkpoint
	if err := json.Unmarshal(data, &saved); err != nil {
		return err
	}
	// A flaw in the plan's encoding must not leave a fault in place. The digest shows that it is read as it was run.
	source, err := textfile.DecodeUnchecked(saved.Plan)
	if err != nil {
		return err
	}
	p, err := plan.Parse([]byte(source))
	if err != nil {
		return err
	}
	if r := saved.Report; r == nil || r.ID != x.id || r.Plan.Digest != p.Digest() {
		return errors.New("it belongs to another experiment or plan")
	}
	x.adopt(p, saved.Plan)
	x.report = saved.Report
	x.variables = probe.NewVariables(saved.Variables)
	x.options.Dir = saved.Dir
	x.options.Out = saved.Out
	x.options.Rerun = saved.Rerun
	return nil
}

// reviveServices brings back the services that the plan's own steps may need.
// One that will not start does not prevent the attempt.
func (x *experiment) reviveServices(ctx context.Context) {
	if !slices.ContainsFunc(x.journal.Outstanding(), func(c journal.Change) bool { return c.Steps }) {
		return
	}
	x.restoreAll(ctx, journal.Worker)
	for _, service := range x.plan.Lab.Services {
		if _, wasUp := x.service(service.Name); service.Deferred && !wasUp {
			continue
		}
		if err := x.startService(ctx, service.Name); err != nil {
			x.say("%v", err)
		}
	}
}

// ExitCode is ExitPass if nothing remains, ExitFail if something does, and ExitRefused for a nil Recovery.
func (r *Recovery) ExitCode() int {
	switch {
	case r == nil:
		return ExitRefused
	case len(r.Remaining) > 0:
		return ExitFail
	default:
		return ExitPass
	}
}

// Summary is the outcome for a terminal.
func (r *Recovery) Summary() string {
	var out strings.Builder
	if len(r.Restored)+len(r.Remaining) == 0 {
		out.WriteString("Nothing was left to undo.\n")
	}
	if len(r.Restored) > 0 {
		fmt.Fprintf(&out, "Undone: %s\n", strings.Join(r.Restored, ", "))
	}
	if len(r.Remaining) > 0 {
		fmt.Fprintf(&out, "Not undone, so the fault may still be in place: %s\n", strings.Join(r.Remaining, ", "))
	}
	if r.Result != nil {
		fmt.Fprintf(&out, "Evidence: %s\n", r.Result.Out)
	}
	return out.String()
}
