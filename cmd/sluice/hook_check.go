package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/hook"
)

type hookTestCommand struct {
	Agent hook.Agent `required:"" enum:"claude,codex,gemini,copilot,cursor" env:"-" placeholder:"NAME" help:"claude, codex, gemini, copilot or cursor."`
	File  string     `placeholder:"FILE" help:"Look in this settings file, in place of the agent's usual ones."`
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
	checked, err := hook.TryRiskyCall(ctx, sluice)
	if err != nil {
		return fmt.Errorf("the hook gets no answer from %s: %w", c.URL, err)
	}
	fmt.Printf("It reaches %s.\n", c.URL)
	switch checked.Verdict {
	case client.VerdictAsk:
		fmt.Printf("A person would be asked about %q.\n", hook.RiskyCommand)
	case client.VerdictDeny:
		fmt.Printf("%q would be denied: %s\n", hook.RiskyCommand, checked.Reason)
	case client.VerdictAllow:
		return errors.New("a rule of the policy approves " + hook.RiskyCommand)
	default:
		fmt.Printf("No rule matches %q. For rules to start from, run: sluice hook policy\n", hook.RiskyCommand)
	}
	sayLastStep(hook.Setup{Agent: c.Agent})
	return nil
}
