package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/cli"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/views"
)

type reviewCommand struct {
	List     reviewListCommand     `cmd:"" help:"List the reviews that wait. Those of your own agents come first."`
	Show     reviewShowCommand     `cmd:"" help:"Print a whole review: its action, evidence and votes."`
	Approve  reviewApproveCommand  `cmd:"" help:"Approve a review. Needs a personal token."`
	Reject   reviewRejectCommand   `cmd:"" help:"Reject a review, with a note. Needs a personal token."`
	Escalate reviewEscalateCommand `cmd:"" help:"Let the next team decide a review too. Needs a personal token."`
	Decide   reviewDecideCommand   `cmd:"" help:"Give any choice that sluice review show lists. Needs a personal token."`

	Answer         reviewAnswerCommand         `cmd:"" help:"Answer a question. Needs a personal token."`
	RequestChanges reviewRequestChangesCommand `cmd:"" help:"Send a review back for changes, with a note. Needs a personal token."`
}

type reviewListCommand struct {
	serverFlags
	listing
	State    client.ReviewState `placeholder:"pending" env:"SLUICE_REVIEW_STATE" help:"pending, approved, rejected, answered, expired, cancelled, stale, closed or all."`
	Kind     string             `help:"approval, question, budget, outcome, plan or report."`
	Category string             `help:"Only this category."`
	Team     string             `env:"-" help:"Only reviews of this team, or escalated to it. For those with no team: --team=-."`
	Owner    string             `env:"-" placeholder:"PERSON" help:"Only what this person's agents asked."`
	RunID    string             `help:"Only this run."`
	Search   string             `placeholder:"WORDS" help:"Words in the title, key, action name, category, run or submitter."`
	Limit    int                `default:"50" help:"The most to list; 0 for all."`
}

func (c reviewListCommand) Run(ctx context.Context) error {
	sluice, err := c.client()
	if err != nil {
		return err
	}
	reviews := []client.Review{}
	rows := [][]string{{"ID", "REVISION", "STATE", "KIND", "IRREVERSIBILITY", "DUE", "TITLE"}}
	filter := client.ReviewFilter{State: c.State, Kind: c.Kind, Category: c.Category, RunID: c.RunID, Words: c.Search}
	filter.Team = c.Team
	filter.Owner = c.Owner
	for review, err := range ownFirst(ctx, sluice, filter) {
		if err != nil {
			return cli.NameFlag(err, map[string]string{"state": "--state", "kind": "--kind", "q": "--search"})
		}
		if c.Limit > 0 && len(reviews) == c.Limit {
			say("These are the first %d; --limit 0 lists all.", c.Limit)
			break
		}
		reviews = append(reviews, review)
		rows = append(rows, []string{
			review.ID,
			strconv.Itoa(review.Revision),
			string(review.State),
			review.Kind,
			string(review.Irreversibility),
			reviewDue(review),
			review.Title,
		})
	}
	if len(reviews) == 0 && !c.JSON {
		say("No reviews were found.")
	}
	return c.print(reviews, rows)
}

func reviewDue(review client.Review) string {
	switch left := time.Until(review.Deadline); {
	case review.Deadline.IsZero() || review.State != client.Pending:
		return "-"
	case review.Overdue || left < 0:
		return "overdue"
	default:
		return "in " + duration.Rough(left)
	}
}

// ballotFlags are what every decision has.
type ballotFlags struct {
	serverFlags
	ID string `arg:"" help:"The review's ID, from sluice review list."`
	// The latest revision would be the wrong default: it may say something that the person has not read.
	Revision int    `default:"1" help:"The revision that you read. If the review has changed since, nothing is decided."`
	Note     string `help:"Your reason. The agent sees it."`
	JSON     bool   `help:"Print the review as JSON."`
}

// flagsOfBallot gives the flag behind each field of a decision.
var flagsOfBallot = map[string]string{
	"note": "--note", "revision": "--revision", "amount": "--amount", "args": "--args", "allow.for": "--allow-for",
	"allow.count": "--allow-count", "allow.total": "--allow-total", "allow.same": "--allow-same",
}

func hasMachineToken(ctx context.Context, sluice *client.Client) bool {
	me, err := sluice.Me(ctx)
	return err == nil && me.Kind != "person"
}

func (f ballotFlags) cast(ctx context.Context, ballot client.Ballot) error {
	if f.ID == "" {
		return errors.New("the review's ID is empty. Find it with: sluice review list")
	}
	sluice, err := f.client()
	if err != nil {
		return err
	}
	ballot.Revision = f.Revision
	ballot.Note = f.Note
	review, err := sluice.Decide(ctx, f.ID, ballot)
	switch {
	case client.Code(err) == "revision_changed":
		return fmt.Errorf("%w\nRead it with sluice review show %s, and give its revision to --revision", err, f.ID)
	case client.Code(err) == "forbidden" && hasMachineToken(ctx, sluice):
		return fmt.Errorf("%w\nTo decide, put your personal token in SLUICE_TOKEN. "+
			"Use a terminal in which no agent runs", err)
	case err != nil:
		return cli.NameFlag(err, flagsOfBallot)
	case f.JSON:
		return printJSON(review)
	case review.State == client.Pending && len(review.Votes) == 0:
		fmt.Println(views.Visible("changed, and now for the team " + review.Team + " to decide: " + review.Title))
	case review.State == client.Pending:
		fmt.Println(views.Visible("voted, and still pending until enough people agree: " + review.Title))
	case ballot.Allow != nil:
		fmt.Println(views.Visible("approved, with allowance " + review.GaveAllowance + ": " + review.Title))
	default:
		fmt.Println(views.Visible(string(review.State) + ": " + review.Title))
	}
	return nil
}

type reviewApproveCommand struct {
	ballotFlags
	allowFlags
	Args *string `placeholder:"JSON" help:"Approve with these arguments instead, if the review is editable."`
}

func (c reviewApproveCommand) Run(ctx context.Context) error {
	allow, err := c.allow()
	if err != nil {
		return err
	}
	ballot := client.Ballot{Choice: "approve", Allow: allow}
	if c.Args != nil { // an empty one is refused, since it would approve what the person meant to change
		if err := exactjson.Check([]byte(*c.Args)); err != nil {
			return fmt.Errorf("--args: %w", err)
		}
		ballot.Args = json.RawMessage(*c.Args)
	}
	return c.cast(ctx, ballot)
}

type reviewRejectCommand struct{ ballotFlags }

func (c reviewRejectCommand) Run(ctx context.Context) error {
	return c.cast(ctx, client.Ballot{Choice: "reject"})
}

type reviewDecideCommand struct {
	ballotFlags
	Choice string       `arg:"" help:"The choice's ID, from sluice review show."`
	Amount client.Money `placeholder:"12.50" help:"The amount, if the choice needs one."`
}

func (c reviewDecideCommand) Run(ctx context.Context) error {
	return c.cast(ctx, client.Ballot{Choice: c.Choice, Amount: c.Amount})
}
