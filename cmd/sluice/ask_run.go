package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/cli"
)

// gatedCommand is the command that sluice ask runs once it is approved.
type gatedCommand struct {
	Action       string       `default:"shell.run" help:"The command's action name, for rules and for tokens that are limited."`
	Budget       string       `help:"The budget that pays for the command."`
	Cost         client.Money `placeholder:"12.50" help:"The money at risk, which the budget holds while the command runs."`
	CleanFailure bool         `help:"The command changes nothing when it fails. So it may run again, and no operator is asked."`
	Command      []string     `arg:"" optional:"" help:"After --, a command to run if it is approved."`
}

// stopTimeout is how long an interrupted command has to end by itself.
const stopTimeout = 10 * time.Second

// check finds what would go wrong after the approval, before anybody is asked for one.
func (c gatedCommand) check() error {
	switch {
	case len(c.Command) == 0:
		return nil
	case !check.Storable(cli.ShellQuote(c.Command)):
		return errors.New("the command is not UTF-8 text, so it cannot be shown as it would run")
	case c.Cost != "" && c.Budget == "":
		return errors.New("--cost needs --budget, the budget that pays for the command")
	}
	if _, err := exec.LookPath(c.Command[0]); err != nil {
		return fmt.Errorf("nobody was asked, because the command cannot be run: %w", err)
	}
	return nil
}

func (c gatedCommand) action() client.Action {
	return client.Action{Name: c.Action, Args: map[string]string{"command": cli.ShellQuote(c.Command)}}
}

// whereItRuns is evidence and not an argument, since a job that is run again may be on another machine.
func whereItRuns() []client.Evidence {
	host, hostErr := os.Hostname()
	dir, dirErr := os.Getwd()
	if hostErr != nil || dirErr != nil {
		return nil
	}
	return []client.Evidence{{Label: "Asked from", Content: host + ":" + dir}}
}

// runThroughGate ends with the command's own exit status, if it ran.
func (c gatedCommand) runThroughGate(ctx context.Context, sluice *client.Client, approval client.Review) error {
	var ended *os.ProcessState
	// The work ignores the lease's context. Stopping a deployment halfway because Sluice is away would do more harm
	// than reporting its result late.
	work := func(context.Context) (result client.Result, err error) {
		ended, err = c.execute(ctx)
		return result, err
	}
	// The first call does not wait, so that the person can be told what the command is waiting for.
	request := client.ActionRequest{
		Key:      approval.Key,
		Action:   c.action(),
		ReviewID: approval.ID,
		RunID:    approval.RunID,
		Budget:   c.Budget,
		Cost:     c.Cost,
		NoWait:   true,
	}
	record, err := sluice.Gate(ctx, request, work)
	if worthWaiting(err) {
		say("Waiting: %s", cli.Cause(err))
		request.NoWait = false
		record, err = sluice.Gate(ctx, request, work)
	}
	switch {
	case ended == nil && err != nil:
		return fmt.Errorf("the command was not run: %w", err)
	case ended == nil:
		say("The command has already succeeded under this key, and was not run again: %s", record.URL)
		return nil
	case record.State == client.Running:
		say("Sluice could not be told how the command ended, so an operator will be asked: %s", record.URL)
	case record.State == client.Unknown:
		say("The command failed and may have done part of its work. "+
			"An operator must settle what happened before it can run again: %s", record.URL)
	}
	return statusOf(ended)
}

// worthWaiting reports whether the gate's refusal may still lift: another run may finish, or a budget's owner
// who has not yet made a choice may add to it.
func worthWaiting(err error) bool {
	temporary := slices.Contains([]string{"in_flight", "budget_held", "budget_exhausted"}, client.Code(err))
	return temporary && client.RefusalOf(err).Choice == ""
}

// execute returns no state if the command did not start.
func (c gatedCommand) execute(ctx context.Context) (*os.ProcessState, error) {
	process := exec.CommandContext(ctx, c.Command[0], c.Command[1:]...)
	process.Stdin, process.Stdout, process.Stderr = os.Stdin, os.Stdout, os.Stderr
	process.Cancel = func() error { return process.Process.Signal(syscall.SIGTERM) }
	process.WaitDelay = stopTimeout
	if err := process.Start(); err != nil {
		return nil, client.NotApplied(err)
	}
	err := process.Wait()
	if err != nil && c.CleanFailure && process.ProcessState.Exited() && ctx.Err() == nil {
		err = client.NotApplied(err)
	}
	return process.ProcessState, err
}

// statusOf gives the exit status that a shell would.
func statusOf(ended *os.ProcessState) error {
	const signalled = 128
	if status, ok := ended.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return exitCode(signalled + int(status.Signal()))
	}
	return exitCode(ended.ExitCode())
}
