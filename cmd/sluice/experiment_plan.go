package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/cli"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/lab"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/report/plan"
)

type planCommand struct {
	Check planCheckCommand `cmd:"" help:"Check a plan with no server, and print all its errors, or its digest and warnings."`
	Send  planSendCommand  `cmd:"" help:"Ask people to approve plans. One that was sent before only prints where it stands."`
}

func readPlanFile(name string) (*plan.Plan, error) {
	file, err := cli.ReadInput(name, plan.MaxSize)
	if err != nil {
		return nil, err
	}
	p, err := experiment.ReadPlan(file)
	if problem.Code(err) == "unknown_format" {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if err != nil {
		return nil, invalidPlanError{name, plan.Problems(file)}
	}
	return p, nil
}

// invalidPlanError is everything that is wrong with a plan's file.
type invalidPlanError struct {
	File     string         `json:"file"`
	Problems []plan.Problem `json:"errors"`
}

func (e invalidPlanError) Error() string {
	var lines []string
	for _, p := range e.Problems {
		lines = append(lines, e.File+": "+p.Detail)
	}
	return strings.Join(lines, "\n")
}

type planCheckCommand struct {
	File    string `arg:"" help:"YAML or JSON; - for standard input."`
	Against string `placeholder:"FILE" help:"An earlier revision, to list the changes and weakenings since."`
	JSON    bool   `help:"Print JSON."`
}

func (c planCheckCommand) Run() error {
	err := c.check()
	if invalid, ok := errors.AsType[invalidPlanError](err); ok && c.JSON {
		return errors.Join(err, printJSON(invalid))
	}
	return err
}

func (c planCheckCommand) check() error {
	p, err := readPlanFile(c.File)
	if err != nil {
		return err
	}
	// Neither list is nil, so that JSON shows an empty one as [].
	changes := append([]plan.Change{}, p.Waivers()...)
	warnings := append([]plan.Warning{}, p.Warnings()...)
	for _, refusal := range lab.Refusals(p) {
		warnings = append(warnings, plan.Warning{Field: "lab", Detail: "lab run would refuse it: " + refusal.Error()})
	}
	if c.Against != "" {
		earlier, err := readPlanFile(c.Against)
		if err != nil {
			return err
		}
		changes = append([]plan.Change{}, plan.Diff(earlier, p)...)
	}
	if c.JSON {
		return printJSON(map[string]any{"id": p.ID, "digest": p.Digest(), "warnings": warnings, "changes": changes})
	}
	printResultLine(0, "ok: plan %s is valid; its digest is %s", p.ID, p.Digest())
	for _, change := range changes {
		printPlanChange(client.PlanChange(change))
	}
	for _, warning := range warnings {
		printResultLine(1, "warning: %s", warning.Detail)
	}
	return nil
}

func printPlanChange(change client.PlanChange) {
	var what string
	switch {
	case change.Before == "":
		what = fmt.Sprintf("%s is added: %s", change.Field, change.After)
	case change.After == "":
		what = fmt.Sprintf("%s is removed; it was %s", change.Field, change.Before)
	default:
		what = fmt.Sprintf("%s was %s and is now %s", change.Field, change.Before, change.After)
	}
	if change.Weakening == "" {
		printResultLine(1, "change: %s", what)
		return
	}
	printResultLine(1, "weakening: %s (%s)", what, change.Weakening)
}

type planSendCommand struct {
	Files []string `arg:"" name:"file" help:"YAML or JSON; - for standard input."`
	JSON  bool     `help:"Print JSON."`
	waitFlags
	serverFlags
}

func (c planSendCommand) Run(ctx context.Context) error {
	sluice, err := c.client(c.patience()...)
	if err != nil {
		return err
	}
	var sent []client.PlanRevision
	send := func(name string) (client.PlanRevision, error) {
		file, err := cli.ReadInput(name, plan.MaxSize)
		if err != nil {
			return client.PlanRevision{}, err
		}
		revision, err := sluice.SendPlan(ctx, file)
		if client.Code(err) == "invalid" { // The server names only the first problem.
			return client.PlanRevision{}, fmt.Errorf("%w\nTo list every error, run: sluice plan check %s", err, name)
		}
		if err != nil {
			return client.PlanRevision{}, err
		}
		sent = append(sent, revision)
		return revision, nil
	}
	if err := sendEach(c.Files, c.JSON, send, printPlanRevision); err != nil {
		return err
	}
	if c.Wait == 0 {
		return nil
	}
	deadline := c.deadline()
	for _, revision := range sent {
		if err := awaitApproval(ctx, sluice, revision, deadline); err != nil {
			return err
		}
	}
	return nil
}

func awaitApproval(ctx context.Context, sluice *client.Client, r client.PlanRevision, deadline time.Time) error {
	err := untilDecided(ctx, deadline, func() (string, error) {
		latest, err := sluice.PlanRevision(ctx, r.ID, r.Digest)
		if err != nil {
			return "", err
		}
		r = latest
		if r.State != string(experiment.PlanPending) {
			return "", nil
		}
		return r.URL, nil
	})
	switch {
	case err != nil:
		return err
	case r.Approved():
		say("Revision %d of plan %s is approved.", r.Revision, r.ID)
		return nil
	default:
		return fmt.Errorf("not approved: revision %d of plan %s is %s: %s", r.Revision, r.ID, r.State, r.URL)
	}
}

func printPlanRevision(name string, r client.PlanRevision) {
	printResultLine(0, "%s: revision %d of plan %s is %s: %s", name, r.Revision, r.ID, r.State, r.URL)
	for _, change := range r.Changes {
		printPlanChange(change)
	}
	for _, warning := range r.Warnings {
		printResultLine(1, "warning: %s", warning.Detail)
	}
}
