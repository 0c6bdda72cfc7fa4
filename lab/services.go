package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/lab/internal/journal"
	"github.com/sluice-console/sluice/lab/internal/probe"
	"github.com/sluice-console/sluice/lab/internal/proc"
	"github.com/sluice-console/sluice/queue/report/plan"
)

const (
	readyTimeout = time.Minute
	readyPoll    = 25 * time.Millisecond
)

// launch starts a process as a change of its own, and returns that change's name.
func (x *experiment) launch(
	ctx context.Context, change journal.Change, process plan.Process,
) (*proc.Process, string, error) {
	caller := x.caller(cmp.Or(change.Run, "setup"))
	command, err := caller.ExpandAll(process.Command)
	if err != nil {
		return nil, "", err
	}
	env, err := caller.Environment(process.Env)
	if err != nil {
		return nil, "", err
	}
	if change.Run != "" {
		spanID := hexDigest(change.Name, x.id)[:16]
		env = slices.Insert(env, 0, fmt.Sprintf("TRACEPARENT=00-%s-%s-01", x.traceID(change.Run), spanID))
	}
	if change.Kind == journal.Worker && x.readsWorker() {
		command = withOutputIn(x.outputOf(change.Run), command)
	}
	p, err := proc.Prepare(command, env, x.options.Dir, x.logOf(change.Name))
	if err != nil {
		return nil, "", err
	}
	earlier := slices.DeleteFunc(x.journal.Changes(), func(c journal.Change) bool {
		return !strings.HasPrefix(c.Name, change.Name+"/")
	})
	change.Name = fmt.Sprintf("%s/%d", change.Name, len(earlier)+1)
	change.Process = &p.Identity
	err = x.mutate(ctx, mutation{
		Change: change,
		apply:  func(context.Context) error { return p.Release() },
		undo:   func(context.Context) error { return p.Stop() },
	})
	if err != nil {
		return nil, "", errors.Join(err, p.Stop())
	}
	return p, change.Name, nil
}

func (x *experiment) logOf(name string) string {
	return x.path("logs", strings.ReplaceAll(name, "/", "-")+".log")
}

// service finds a service's latest start. The journal is the only list of processes, so a recovery sees the same one.
func (x *experiment) service(name string) (journal.Change, bool) {
	for _, change := range x.outstanding(journal.Service) {
		if change.Service == name {
			return change, true
		}
	}
	return journal.Change{}, false
}

// startService does nothing if the service runs already.
func (x *experiment) startService(ctx context.Context, name string) error {
	if running, ok := x.service(name); ok && running.Process.Alive() {
		return nil
	}
	if err := x.stopService(ctx, name); err != nil {
		return err
	}
	if err := x.launchService(ctx, name); err != nil {
		return fmt.Errorf("start %s (its output is in %s): %w", name, x.logOf("service/"+name), err)
	}
	x.say("service %s is up", name)
	return nil
}

// launchService starts a service's process, and waits until it is ready.
func (x *experiment) launchService(ctx context.Context, name string) error {
	service, _ := x.plan.Lab.Service(name)
	change := journal.Change{Name: "service/" + name, Kind: journal.Service, Service: name}
	p, _, err := x.launch(ctx, change, service.Process)
	if err != nil {
		return err
	}
	return x.awaitReady(ctx, service, p)
}

func (x *experiment) awaitReady(ctx context.Context, service plan.Service, p *proc.Process) error {
	if service.Ready == "" {
		return nil
	}
	deadline := time.Now().Add(readyTimeout)
	for {
		reply, err := x.caller("setup").Call(ctx, x.plan.Lab.Probes[service.Ready].Call)
		err = cmp.Or(err, reply.Failure)
		switch {
		case !p.Alive():
			return fmt.Errorf("it exited with %d", p.Wait())
		case err == nil:
			return nil
		case time.Now().After(deadline):
			return fmt.Errorf("probe %s still fails after %s: %w", service.Ready, readyTimeout, err)
		}
		if err := pause(ctx, readyPoll); err != nil {
			return err
		}
	}
}

func (x *experiment) stopService(ctx context.Context, name string) error {
	if running, ok := x.service(name); ok {
		return x.restore(ctx, running.Name)
	}
	return nil
}

func (x *experiment) restartService(ctx context.Context, name string) error {
	if err := x.stopService(ctx, name); err != nil {
		return err
	}
	return x.startService(ctx, name)
}

// takeSteps takes a plan's steps in order, until one fails.
func (x *experiment) takeSteps(ctx context.Context, run, field string, steps []plan.Step) error {
	for i, step := range steps {
		if err := x.takeStep(ctx, run, step); err != nil {
			return fmt.Errorf("%s[%d]: %w", field, i, err)
		}
	}
	return nil
}

func (x *experiment) takeStep(ctx context.Context, run string, step plan.Step) error {
	switch {
	case step.Stop != "":
		return x.stopService(ctx, step.Stop)
	case step.Start != "":
		return x.startService(ctx, step.Start)
	}
	reply, err := x.caller(run).Call(ctx, step.Call)
	if err != nil {
		return err
	}
	if reply.Failure != nil {
		return reply.Failure
	}
	if step.SaveAs == "" {
		return nil
	}
	value := strings.TrimSpace(string(reply.Output))
	if step.Field != "" {
		value = probe.Field(probe.Parse(reply.Output), step.Field)
		if value == "" {
			return fmt.Errorf("the output has no single value at %q", step.Field)
		}
	}
	x.variables.Set("var."+step.SaveAs, value)
	return x.saveCheckpoint()
}
