package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/hook"
)

type hookCommand struct {
	Run    hookRunCommand    `cmd:"" default:"withargs" help:"Check the tool call on standard input. The agent runs this, as plain sluice hook."`
	Config hookConfigCommand `cmd:"" help:"Add the hook to a coding agent's settings, or print those settings."`
	Policy hookPolicyCommand `cmd:"" help:"Print the starter policy. It approves reads in the workspace, and asks a person about risky calls."`
	Test   hookTestCommand   `cmd:"" help:"Check the agent's settings, the token, the server and the policy."`
}

// exitBlocked is the status with which a hook stops the tool, in every agent.
const exitBlocked = exitCode(2)

// hookFlags are those that the hook shares with the command that writes its settings.
// Two have no variable, since a variable must not change what a hook in somebody's settings answers.
type hookFlags struct {
	Agent     hook.Agent        `enum:"claude,codex,gemini,copilot,cursor," default:"" env:"-" placeholder:"NAME" help:"The agent that calls the hook: claude, codex, gemini, copilot or cursor. Without it, every call becomes a review."`
	Unmatched string            `enum:"pass,ask" default:"pass" env:"-" help:"What to do with a call that no rule matches. pass: the agent's own permissions decide. ask: a person decides. Needs --agent."`
	Timeout   duration.Duration `default:"9m" help:"How long to wait for a person. Then the call is denied. Keep it below the hook's timeout in the agent's settings."`
}

type hookRunCommand struct {
	serverFlags
	hookFlags
}

// Run exits with the status 0 even when it denies, since the agent reads the decision from stdout.
func (c hookRunCommand) Run(ctx context.Context) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	timeout := c.Timeout.Std()
	connect := func(patience time.Duration) (*client.Client, error) { return c.client(client.WithPatience(patience)) }
	if c.Agent == "" {
		connectPatiently := func() (*client.Client, error) { return connect(timeout) }
		return printJSON(hook.AnswerStdin(ctx, connectPatiently, timeout, say).Printed())
	}
	screen := hook.Screen{Agent: c.Agent, AskUnmatched: c.Unmatched == "ask", Timeout: timeout, Connect: connect, Say: say}
	reply, err := screen.ReplyToStdin(ctx)
	if err == nil && reply != nil {
		err = printJSON(reply)
	}
	if err != nil {
		return blockTool(err)
	}
	return nil
}

func blockTool(cause error) error {
	say("%s", hook.Failure(cause).Reason)
	return exitBlocked
}

type hookConfigCommand struct {
	URL string `default:"http://127.0.0.1:8080" help:"Where Sluice is served."`
	hookFlags
	Matcher string `default:"*" help:"The tools to ask about, such as 'Bash|Edit|Write'."`
	Into    string `placeholder:"FILE" help:"Add the hook to this settings file, such as .claude/settings.local.json. The rest of the file stays as it is."`
}

// Run prints no token, since settings get committed. The hook reads SLUICE_TOKEN from the agent's environment.
func (c hookConfigCommand) Run() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	setup := hook.Setup{
		Agent:        c.Agent,
		Program:      program,
		URL:          c.URL,
		Matcher:      c.Matcher,
		Timeout:      c.Timeout,
		AskUnmatched: c.Agent != "" && c.Unmatched == "ask",
	}
	if err := setup.Check(); err != nil {
		return err
	}
	if strings.Contains(program, "/go-build") {
		say("Warning: go run made this program, and Go will delete it. The hook then blocks every tool call.\n" +
			"Run go install ./cmd/sluice, and add the hook with that program.")
	}
	if c.Into == "" {
		return printHookSettings(setup)
	}
	if err := setup.Install(c.Into); err != nil {
		return fmt.Errorf("%s was not changed: %w", c.Into, err)
	}
	say("The hook is in %s. Start the agent with SLUICE_TOKEN set to an agent's token.", c.Into)
	if c.Agent != "" {
		say("To check it, run: sluice hook test --agent %s", c.Agent)
	}
	sayLastStep(setup)
	return nil
}

func printHookSettings(setup hook.Setup) error {
	settings, err := setup.Settings()
	if err != nil {
		return err
	}
	if setup.Agent != "" {
		say("To put this in the agent's settings, add: --into %s", setup.UsualFile())
		sayLastStep(setup)
	}
	return printJSON(settings)
}

func sayLastStep(setup hook.Setup) {
	if step := setup.LastStep(); step != "" {
		say("%s", step)
	}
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
	return next != "config" && next != "policy" && next != "test"
}

// denyAfterUsageError answers a coding agent whose command line for the hook does not parse.
func denyAfterUsageError(args []string, cause error) error {
	namesAgent := slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--agent") })
	if namesAgent {
		return blockTool(cause)
	}
	return printJSON(hook.Failure(cause).Output())
}
