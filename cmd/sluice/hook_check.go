package main

import (
	"context"
	"fmt"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/hook"
)

type hookTestCommand struct {
	Agent hook.Agent `required:"" enum:"claude,codex,gemini,copilot,cursor" env:"-" placeholder:"NAME" help:"claude, codex, gemini, copilot or cursor."`
	File  string     `placeholder:"FILE" help:"Look only in this settings file."`
	serverFlags
}

// Run asks nobody and writes nothing. It calls only the server that it was itself given, and not one that a settings
// file names: such a file can come with a clone, and the call carries the token.
func (c hookTestCommand) Run(ctx context.Context) error {
	installed, err := hook.FindInstalled(c.Agent, c.File)
	if err != nil {
		return err
	}
	if err := installed.Check(c.Agent); err != nil {
		return err
	}
	fmt.Printf("The hook is installed in %s.\n", installed.File)
	if !installed.Calls(c.URL) {
		return fmt.Errorf("the hook calls %s, and not %s. If that is your server, give it as --url", installed.URL, c.URL)
	}
	sluice, err := c.client(client.WithPatience(0))
	if err != nil {
		return err
	}
	if err := c.checkToken(ctx, sluice); err != nil {
		return err
	}
	if err := checkHookPolicy(ctx, sluice, installed); err != nil {
		return err
	}
	sayLastStep(hook.Setup{Agent: c.Agent})
	return nil
}

// checkToken wants an agent's token. With a personal token the coding agent could decide as that person.
func (c hookTestCommand) checkToken(ctx context.Context, sluice *client.Client) error {
	me, err := sluice.Me(ctx)
	if err != nil {
		return err
	}
	const useAnAgentToken = "Use an agent token. An admin makes one under Settings → Tokens, with you as its owner"
	switch me.Kind {
	case "agent":
		fmt.Printf("It reaches %s as the agent %s, in the project %s.\n", c.URL, me.Name, me.Project)
		return nil
	case "person":
		return fmt.Errorf("SLUICE_TOKEN is the personal token of %s. The agent could act as %[1]s, "+
			"and %[1]s could not approve its calls.\n%s", me.Name, useAnAgentToken)
	default:
		return fmt.Errorf("SLUICE_TOKEN is a %s token, which cannot ask for approvals.\n%s", me.Kind, useAnAgentToken)
	}
}

// checkHookPolicy fails unless a person or a rule would stop a risky command.
func checkHookPolicy(ctx context.Context, sluice *client.Client, installed hook.Installed) error {
	checked, err := hook.TryRiskyCall(ctx, sluice)
	if err != nil {
		return err
	}
	unmatched := checked.Verdict == client.VerdictNone
	switch {
	case checked.Verdict == client.VerdictAsk, unmatched && installed.AskUnmatched:
		fmt.Printf("A person would be asked about %q.\n", hook.RiskyCommand)
		return nil
	case checked.Verdict == client.VerdictDeny:
		fmt.Printf("%q would be denied: %s\n", hook.RiskyCommand, checked.Reason)
		return nil
	case unmatched:
		return fmt.Errorf("no rule matches %q, so Sluice would not stop it.\n"+
			"An admin can add the starter rules under Settings → Policy. To print them, run: sluice hook policy",
			hook.RiskyCommand)
	default:
		return fmt.Errorf("a rule approves %q. Change it under Settings → Policy", hook.RiskyCommand)
	}
}
