package demo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/lab"
	"github.com/sluice-console/sluice/lab/catalogue"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/report/dsse"
)

// experimentStory runs one of the catalogue's experiments and then its unprotected twin, as sluice lab run does.
var experimentStory = story{run: func(ctx context.Context, env environment) error {
	runner, err := env.newClient(ctx, account.NewToken{Name: "lab-runner", Role: policy.Lab})
	if err != nil {
		return err
	}
	key := dsse.GenerateKey()
	request := client.SigningKeyRequest{Name: "demo-lab", PublicKey: key.Public().String()}
	if _, err := env.admin.RegisterSigningKey(ctx, request); err != nil {
		return err
	}
	for _, unprotected := range []bool{false, true} {
		if err := env.runExperiment(ctx, runner, key, unprotected); err != nil {
			return err
		}
	}
	return nil
}}

func (env environment) runExperiment(
	ctx context.Context, runner *client.Client, key dsse.PrivateKey, unprotected bool,
) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	entry, _ := catalogue.Find("lost-response")
	dir := filepath.Join(env.dir, "lab")
	options, err := entry.Options(lab.Options{
		Dir:      env.dir,
		State:    dir,
		Out:      filepath.Join(dir, fmt.Sprint("unprotected-", unprotected)),
		Key:      &key,
		Approved: runner.PlanApproved,
	}, program, unprotected)
	if err != nil {
		return err
	}
	if err := env.approvePlan(ctx, runner, options.Plan); err != nil {
		return err
	}
	options.Send = func(sending context.Context, signed []byte) (string, error) {
		if ctx.Err() != nil { // the server is stopping, so the report would have nowhere to go
			return "", ctx.Err()
		}
		sent, err := runner.SendReport(sending, signed, "")
		return sent.URL, err
	}
	result, err := lab.Run(ctx, options)
	if err != nil {
		return err
	}
	env.narrator("lab")("%s: %s. %s", result.Report.Title, result.Assessment.Verdict, result.URL)
	return nil
}

func (env environment) approvePlan(ctx context.Context, runner *client.Client, source []byte) error {
	revision, err := runner.SendPlan(ctx, source)
	if err != nil {
		return err
	}
	review, err := env.admin.Review(ctx, revision.ReviewID)
	if err != nil {
		return err
	}
	ballot := client.Ballot{Choice: "approve", Revision: review.Revision, Note: "It runs on a sandbox of its own."}
	_, err = env.admin.Decide(ctx, review.ID, ballot)
	if client.Code(err) == "already_decided" { // the visitor decided first, and the lab will go by that decision
		return nil
	}
	return err
}
