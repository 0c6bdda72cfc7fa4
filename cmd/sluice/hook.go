package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/hook"
)

type hookCommand struct {
	Run    hookRunCommand    `cmd:"" default:"withargs" help:"Ask about the tool call on stdin. This is what plain sluice hook does."`
	Config hookConfigCommand `cmd:"" help:"Print the settings that make a coding agent call the hook, or put them in its settings file."`
	Policy hookPolicyCommand `cmd:"" help:"Print a starter policy that lets read-only tools through."`
}

type hookTimeout struct {
	Timeout duration.Duration `default:"9m" help:"How long to wait for a person. Keep it below the agent's own limit for hooks."`
}

type hookRunCommand struct {
	serverFlags
	hookTimeout
}

// Run exits with the status 0 even when it denies, since the agent reads the decision from stdout.
func (c hookRunCommand) Run(ctx context.Context) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	timeout := c.Timeout.Std()
	connect := func() (*client.Client, error) { return c.client(client.WithPatience(timeout)) }
	return printJSON(hook.AnswerStdin(ctx, connect, timeout, say).Output())
}

type hookConfigCommand struct {
	URL string `default:"http://127.0.0.1:8080" help:"Where Sluice is served."`
	hookTimeout
	Matcher string `default:"*" help:"The tools to ask about, such as 'Bash|Edit|Write'."`
	Into    string `placeholder:"FILE" help:"Put the hook in this settings file, such as .claude/settings.local.json, and keep all else that it holds."`
}

// Run prints no token, since settings get committed. The hook reads SLUICE_TOKEN from the agent's environment.
func (c hookConfigCommand) Run() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	entry := hook.NewEntry(program, c.URL, c.Matcher, c.Timeout)
	if c.Into == "" {
		return printJSON(entry.Settings())
	}
	if err := entry.Install(c.Into); err != nil {
		return fmt.Errorf("%s is as it was: %w", c.Into, err)
	}
	say("The hook is in %s. Start the agent with SLUICE_TOKEN set to an agent's token.", c.Into)
	return nil
}

type hookPolicyCommand struct{}

func (hookPolicyCommand) Run() error {
	_, err := fmt.Print(hook.StarterPolicy)
	return err
}

// meantAsHook reports whether a command line that does not parse was a coding agent's call.
func meantAsHook(args []string) bool {
	at := slices.Index(args, "hook")
	if at < 0 || (at > 0 && !strings.HasPrefix(args[0], "-")) {
		return false
	}
	if at == len(args)-1 {
		return true
	}
	next := args[at+1]
	return next != "config" && next != "policy"
}
