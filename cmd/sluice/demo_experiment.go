package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/lab"
	"github.com/sluice-console/sluice/lab/catalogue"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/report/dsse"
)

// experimentStory runs one of the catalogue's experiments and then its unprotected twin, as sluice lab run does.
var experimentStory = story{run: func(ctx context.Context, d demo) error {
	runner, err := d.machine(ctx, "lab-runner", policy.Lab)
	if err != nil {
		return err
	}
	key := dsse.GenerateKey()
	if _, err := d.admin.RegisterSigningKey(ctx, client.SigningKeyRequest{Name: "demo-lab", PublicKey: key.Public().String()}); err != nil {
		return err
	}
	for _, unprotected := range []bool{false, true} {
		if err := d.runExperiment(ctx, runner, key, unprotected); err != nil {
			return err
		}
	}
	return nil
}}

func (d demo) runExperiment(ctx context.Context, runner *client.Client, key dsse.PrivateKey, unprotected bool) error {
	entry, _ := catalogue.Find("lost-response")
	dir := filepath.Join(d.dir, "lab")
	options, err := labEntryOptions(entry, lab.Options{
		Dir: d.dir, State: dir, Out: filepath.Join(dir, fmt.Sprint("unprotected-", unprotected)), Key: &key, Approved: runner.PlanApproved,
	}, unprotected)
	if err != nil {
		return err
	}
	if err := d.approvePlan(ctx, runner, options.Plan); err != nil {
		return err
	}
	options.Send = func(sending context.Context, signed []byte) (string, error) {
		if ctx.Err() != nil { // the console is about to go
			return "", ctx.Err()
		}
		return labSender(runner)(sending, signed)
	}
	result, err := lab.Run(ctx, options)
	if err == nil {
		d.narrator("lab")("%s: %s. %s", result.Report.Title, result.Assessment.Verdict, result.URL)
	}
	return err
}

func (d demo) approvePlan(ctx context.Context, runner *client.Client, source []byte) error {
	revision, err := runner.SendPlan(ctx, source)
	if err != nil {
		return err
	}
	review, err := d.admin.Review(ctx, revision.ReviewID)
	if err != nil {
		return err
	}
	_, err = d.admin.Decide(ctx, review.ID, client.Ballot{Choice: "approve", Revision: review.Revision, Note: "It runs on a sandbox of its own."})
	if client.Code(err) == "already_decided" { // somebody was quicker, and the lab asks what they said
		return nil
	}
	return err
}
