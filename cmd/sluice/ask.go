package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/cli"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/web/wire"
)

type askCommand struct {
	serverFlags
	Title           string                 `required:"" help:"What you ask, in one line."`
	Key             string                 `help:"Your name for this request. With the same key, a second run goes on waiting, and does not repeat a command that succeeded."`
	Summary         string                 `help:"More text for the reviewer, in Markdown."`
	Evidence        []string               `placeholder:"FILE" sep:"none" help:"A file to show, such as a plan or a diff. May be repeated."`
	Category        string                 `help:"For the policy's rules and the queue's filters."`
	Team            string                 `help:"The team that decides, if no rule names one."`
	Irreversibility client.Irreversibility `default:"costly" enum:"irreversible,costly,reversible" help:"How hard it is to undo: irreversible, costly or reversible."`
	Timeout         duration.Duration      `placeholder:"2h" help:"Stop waiting after this long. By default, it waits for ever."`
	RequestedBy     string                 `placeholder:"NAME" help:"The person who wants this. They cannot approve it."`
	RunID           string                 `help:"The run that this belongs to, such as a CI job."`
	Reopen          bool                   `help:"Ask again if this key's review expired or was cancelled, or if its approval has lapsed (is too old)."`
	JSON            bool                   `help:"Print the review as JSON once it has ended."`
	askingFlags
	gatedCommand
}

const (
	// waitPatience is how long a script that is already waiting retries a server that is away.
	waitPatience = 30 * time.Minute
	// expiryGrace is added to the script's timeout, so that the server has time to answer that the review expired.
	expiryGrace = 2 * time.Second
)

func (c askCommand) Run(ctx context.Context) error {
	if c.Question != "" && len(c.Command) > 0 {
		return errQuestionWithCommand
	}
	if err := c.check(); err != nil {
		return err
	}
	patient, err := c.client(client.WithPatience(waitPatience))
	if err != nil {
		return err
	}
	review, err := c.decision(ctx, patient)
	if err != nil {
		return err
	}
	if c.JSON {
		if err := printJSON(review); err != nil {
			return err
		}
	}
	if c.Question != "" {
		return reportAnswer(review, c.JSON)
	}
	if !review.Approved() {
		return fmt.Errorf("not approved: it was %s%s", cli.DescribeEnding(review), howToRevise(review))
	}
	say("It was %s.", cli.DescribeEnding(review))
	if len(c.Command) == 0 {
		return nil
	}
	return c.runThroughGate(ctx, patient, review)
}

// decision submits the review and waits for it to end. If the wait is cut short, a review with no key is
// cancelled, since no later run could find it.
func (c askCommand) decision(ctx context.Context, patient *client.Client) (client.Review, error) {
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Timeout.Std()+expiryGrace)
		defer cancel()
	}
	asked, err := c.submit(ctx)
	if err != nil {
		return asked, err
	}
	if asked.State != client.Pending {
		return asked, nil
	}
	say("Waiting for a person: %s", asked.URL)
	decided, err := patient.Wait(ctx, asked.ID)
	if err == nil {
		return decided, nil
	}
	if c.Key == "" {
		cli.Withdraw(ctx, patient, asked.ID, "the script stopped waiting", say)
	}
	if ctx.Err() != nil {
		return asked, errors.New("not approved: the wait ended before anybody decided")
	}
	return asked, err
}

// flagsOfAsk gives the flag behind each field of a review.
var flagsOfAsk = map[string]string{
	"title": "--title", "key": "--key", "summary": "--summary", "category": "--category", "team": "--team",
	"timeout": "--timeout", "requested_by": "--requested-by", "run_id": "--run-id", "budget_risk": "--cost",
	"supersedes": "--supersedes", "action.name": "--action",
}

func (c askCommand) submit(ctx context.Context) (client.Review, error) {
	sluice, err := c.client()
	if err != nil {
		return client.Review{}, err
	}
	request := client.ReviewRequest{
		Key:             cmp.Or(c.Key, "ask/"+rand.Text()),
		Title:           c.Title,
		Summary:         c.Summary,
		Category:        c.Category,
		Team:            c.Team,
		Irreversibility: c.Irreversibility,
		Timeout:         client.Duration(c.Timeout),
		RequestedBy:     c.RequestedBy,
		RunID:           c.RunID,
		BudgetRisk:      c.Cost,
		Revisable:       c.Revisable,
		Supersedes:      c.Supersedes,
	}
	request.Question, err = c.readQuestion(ctx, sluice)
	if err != nil {
		return client.Review{}, err
	}
	if len(c.Command) > 0 {
		request.Action = new(c.action())
		request.Evidence = whereItRuns()
	}
	for _, name := range c.Evidence {
		evidence, err := fileEvidence(ctx, sluice, name)
		if err != nil {
			return client.Review{}, err
		}
		request.Evidence = append(request.Evidence, evidence)
	}
	review, err := sluice.Submit(ctx, request)
	if err != nil {
		return review, cli.NameFlag(err, flagsOfAsk)
	}
	if c.Key == "" {
		return review, nil
	}
	return c.resume(ctx, sluice, review)
}

// resume deals with what an earlier run may have left under the key.
func (c askCommand) resume(ctx context.Context, sluice *client.Client, review client.Review) (client.Review, error) {
	switch {
	case c.Reopen && (review.State == client.Expired || review.State == client.Cancelled || review.Lapsed):
		reopened, err := sluice.Reopen(ctx, review.ID, client.Reopening{Timeout: client.Duration(c.Timeout)})
		if client.Code(err) == "already_decided" { // somebody else has reopened it, and had an answer
			return sluice.Review(ctx, review.ID)
		}
		return reopened, err
	case review.Lapsed:
		lapsedAt := review.ValidUntil.Format(time.RFC3339)
		return review, fmt.Errorf("the approval lapsed at %s. To ask again, add --reopen", lapsedAt)
	default:
		return review, nil
	}
}

// maxInlineEvidence keeps a few files well inside the limit of one request.
const maxInlineEvidence = 100 << 10

var evidenceTypes = map[string]string{".diff": "diff", ".patch": "diff", ".md": "markdown"}

// fileEvidence shows a short text in the page, and uploads anything else.
func fileEvidence(ctx context.Context, sluice *client.Client, name string) (client.Evidence, error) {
	content, err := cli.ReadInput(name, wire.MaxFile)
	if err != nil {
		return client.Evidence{}, err
	}
	label := filepath.Base(name)
	if len(content) <= maxInlineEvidence && check.Storable(string(content)) && filepath.Ext(name) != ".svg" {
		return client.Evidence{Label: label, Type: evidenceTypes[filepath.Ext(name)], Content: string(content)}, nil
	}
	id, err := sluice.Upload(ctx, label, content)
	return client.Evidence{Label: label, Type: "file", Content: id}, err
}
