// Command sluice is the console where people stay in charge of AI-agent workflows:
// the server, its administration, and the tools that talk to it.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/sluice-console/sluice/internal/cli"
	"github.com/sluice-console/sluice/lab"
)

type commands struct {
	Serve   serveCommand   `cmd:"" group:"Server" help:"Run the console and the API."`
	Version versionCommand `cmd:"" group:"Server" help:"Print the version."`
	// It has no variable, since deployments often set SLUICE_VERSION for their own ends.
	VersionFlag versionFlag `name:"version" env:"-" hidden:"" help:"Print the version."`

	Project projectCommand `cmd:"" group:"Administration" help:"Add and list projects."`
	User    userCommand    `cmd:"" group:"Administration" help:"Add people and set their roles."`
	Token   tokenCommand   `cmd:"" group:"Administration" help:"Create and revoke API tokens."`
	OIDC    oidcCommand    `cmd:"" name:"oidc" group:"Administration" help:"Manage people who use single sign-on."`
	Verify  verifyCommand  `cmd:"" group:"Administration" help:"Check that the log's chain holds and that a replay equals the tables."`
	Rebuild rebuildCommand `cmd:"" group:"Administration" help:"Drop the tables that come from the log and replay it, in one transaction."`
	Backup  backupCommand  `cmd:"" group:"Administration" help:"Write the whole database to one file, while servers go on running."`
	Restore restoreCommand `cmd:"" group:"Administration" help:"Put a backup in place of the database, and halt every project. Stop the servers first."`
	Copy    copyCommand    `cmd:"" group:"Administration" help:"Copy a stopped installation into an empty PostgreSQL database, and verify it."`
	Erase   eraseCommand   `cmd:"" group:"Administration" help:"Erase a review's arguments, summary, evidence and files for good."`
	Audit   auditCommand   `cmd:"" group:"Administration" help:"Export the log, sign checkpoints of it, and check an export."`

	Ask        askCommand        `cmd:"" group:"Agents and scripts" help:"Wait for a person's approval, and run a command through the gate."`
	Hook       hookCommand       `cmd:"" group:"Agents and scripts" help:"Check each tool call of a coding agent, as its hook."`
	Review     reviewCommand     `cmd:"" group:"People" aliases:"reviews" help:"List, read and decide reviews."`
	Allowance  allowanceCommand  `cmd:"" group:"People" aliases:"allowances" help:"List and revoke allowances."`
	Completion completionCommand `cmd:"" group:"People" help:"Print the completion script for bash, zsh or fish."`
	Complete   completeCommand   `cmd:"" hidden:"" passthrough:""`

	Policy policyCommand `cmd:"" group:"Policy" help:"Check and apply a project's policy."`
	experimentCommands
	labCommands
}

// exitCode ends the program with a status of its own, once a command has said all there is to say.
type exitCode int

func (code exitCode) Error() string { return fmt.Sprintf("exit status %d", int(code)) }

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if os.Getenv("GOGC") == "" {
		tuneCollector()
	}
	if os.Getenv("GOMAXPROCS") == "" {
		ensureThreads()
	}
	parser := kong.Must(&commands{},
		kong.Name("sluice"),
		kong.Description("The console where people stay in charge of AI-agent workflows. Try: sluice serve --demo"),
		kong.DefaultEnvars("SLUICE"),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.ShortUsageOnError(),
		kong.Writers(helpOutput(), os.Stderr),
	)
	parsed, err := parser.Parse(os.Args[1:])
	switch {
	case err == nil:
		err = parsed.Run()
	case meantAsHook(os.Args[1:]): // an agent would run its tool after a usage error, so it gets a denial
		err = denyAfterUsageError(os.Args[1:], err)
	case slices.Equal(os.Args[1:min(3, len(os.Args))], []string{"lab", "run"}): // it has its own exit statuses
		say("sluice: %v", err)
		err = exitCode(lab.ExitRefused)
	default:
		parser.FatalIfErrorf(err)
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err != nil {
		say("%s", strings.TrimSpace("sluice: "+cli.Cause(err)+"\n"+cli.Advice(err)))
		return 1
	}
	return 0
}

// helpOutput keeps usage off stdout unless it was asked for, since scripts read results there.
func helpOutput() io.Writer {
	if slices.Contains(os.Args, "--help") || slices.Contains(os.Args, "-h") {
		return os.Stdout
	}
	return os.Stderr
}
