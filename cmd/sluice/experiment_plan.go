package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/report/plan"
)

type planCommand struct {
	Check planCheckCommand `cmd:"" help:"Check a plan with no server, and print its digest and warnings."`
	Send  planSendCommand  `cmd:"" help:"Ask people to approve plans. One that was sent before only prints where it stands."`
}

func readPlanFile(name string) (*plan.Plan, error) {
	file, err := readInput(name, plan.MaxSize)
	if err != nil {
		return nil, err
	}
	p, err := experiment.ReadPlan(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return p, nil
}

type planCheckCommand struct {
	File    string `arg:"" help:"YAML or JSON; - for standard input."`
	Against string `placeholder:"FILE" help:"An earlier revision, to list the changes and weakenings since."`
	JSON    bool   `help:"Print JSON."`
}

func (c planCheckCommand) Run() error {
	p, err := readPlanFile(c.File)
	if err != nil {
		return err
	}
	changes, warnings := []plan.Change{}, append([]plan.Warning{}, p.Warnings()...)
	if c.Against != "" {
		earlier, err := readPlanFile(c.Against)
		if err != nil {
			return err
		}
		changes = append(changes, plan.Diff(earlier, p)...)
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
	what := fmt.Sprintf("%s was %s and is now %s", change.Field, cmp.Or(change.Before, "absent"), cmp.Or(change.After, "absent"))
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
	err = sendEach(c.Files, c.JSON, func(name string) (revision client.PlanRevision, err error) {
		file, err := readInput(name, plan.MaxSize)
		if err == nil {
			revision, err = sluice.SendPlan(ctx, file)
			sent = append(sent, revision)
		}
		return revision, err
	}, printPlanRevision)
	if err != nil || c.Wait == 0 {
		return err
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
	err := untilDecided(ctx, deadline, func() (awaited string, err error) {
		if r, err = sluice.PlanRevision(ctx, r.ID, r.Digest); r.State == string(experiment.PlanPending) {
			awaited = r.URL
		}
		return awaited, err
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
