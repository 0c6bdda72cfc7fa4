package main

import (
	"bytes"
	"context"
	"fmt"
	"os"

	"github.com/sluice-console/sluice/internal/cli"
	"github.com/sluice-console/sluice/policy"
)

type policyCommand struct {
	Check policyCheckCommand `cmd:"" help:"Check a policy file, with no server."`
	Apply policyApplyCommand `cmd:"" help:"Make a file the project's policy. It takes an admin's personal token."`
}

type policyFile struct {
	File string `arg:"" help:"YAML or JSON; - for standard input."`
}

// read reads and checks the file, and prints its warnings.
func (f policyFile) read() (source []byte, parsed *policy.Policy, err error) {
	source, err = cli.ReadInput(f.File, policy.MaxSource)
	if err != nil {
		return nil, nil, err
	}
	if len(bytes.TrimSpace(source)) == 0 { // This is more likely a failed export than a wish to drop every rule.
		return nil, nil, fmt.Errorf("%s is empty; for the defaults, write {}", f.File)
	}
	parsed, err = policy.Parse(source)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", f.File, err)
	}
	for _, warning := range parsed.Warnings() {
		fmt.Fprintf(os.Stderr, "warning: %s: %s\n", f.File, warning)
	}
	return source, parsed, nil
}

type policyCheckCommand struct {
	policyFile
	JSON bool `help:"Print the policy with every default filled in."`
}

func (c policyCheckCommand) Run() error {
	_, parsed, err := c.read()
	switch {
	case err != nil:
		return err
	case c.JSON:
		return printJSON(parsed.Document)
	}
	fmt.Printf("ok: the policy is valid; rules: %d\n", len(parsed.Rules))
	return nil
}

type policyApplyCommand struct {
	policyFile
	serverFlags
}

func (c policyApplyCommand) Run(ctx context.Context) error {
	source, _, err := c.read()
	if err != nil {
		return err
	}
	sluice, err := c.client()
	if err != nil {
		return err
	}
	if err := sluice.ApplyPolicy(ctx, source); err != nil {
		return err
	}
	fmt.Println("ok: the policy is in force")
	return nil
}
