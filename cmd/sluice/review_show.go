package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/cli"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/views"
)

type reviewShowCommand struct {
	serverFlags
	ID   string `arg:"" help:"The review's ID, from sluice review list."`
	JSON bool   `help:"Print JSON."`
}

func (c reviewShowCommand) Run(ctx context.Context) error {
	sluice, err := c.client()
	if err != nil {
		return err
	}
	review, err := sluice.Review(ctx, c.ID)
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(review)
	}
	if err := (listing{}).print(nil, reviewFacts(review)); err != nil {
		return err
	}
	if review.Action != nil {
		printQuoted("Action: "+review.Action.Name, exactjson.Indent(review.Action.Args))
	}
	printQuestion(review)
	if review.Summary != "" {
		printQuoted("Summary, in the sender's words", review.Summary)
	}
	for _, evidence := range review.Evidence {
		var text string
		if json.Unmarshal(evidence.Content, &text) != nil {
			text = exactjson.Indent(evidence.Content)
		}
		printQuoted("Evidence: "+cmp.Or(evidence.Label, evidence.Type, "text"), text)
	}
	return nil
}

func reviewFacts(review client.Review) (rows [][]string) {
	add := func(label, value string) {
		if value != "" {
			rows = append(rows, []string{label, value})
		}
	}
	add("Title", review.Title)
	add("State", cli.DescribeEnding(review))
	add("Revision", strconv.Itoa(review.Revision))
	add("Kind", review.Kind)
	if review.Supersedes != "" {
		add("Version", fmt.Sprintf("%d, replacing %s; its page shows what changed", review.Round, review.Supersedes))
	}
	add("Irreversibility", string(review.Irreversibility))
	add("At risk", string(review.BudgetRisk))
	if !review.Deadline.IsZero() {
		add("Deadline", review.Deadline.Format(time.RFC3339))
	}
	add("Team", review.Team)
	add("Escalated to", strings.Join(review.EscalatedTo, ", "))
	if next := review.NextEscalation; next != nil {
		add("Goes to", next.Team+" at "+next.At.Format(time.RFC3339))
	}
	add("Asked by", review.SubmittedBy)
	add("Agent of", review.Owner)
	if len(review.OutsideScope) > 0 {
		limit := strings.Join(review.OutsideScope, ", ")
		add("Warning", "outside this token's usual work: it is limited to "+limit+", and this names no action")
	}
	add("On behalf of", review.RequestedBy)
	add("Run", review.RunID)
	if review.Quorum > 1 {
		add("Needs", fmt.Sprintf("%d people", review.Quorum))
	}
	for _, rule := range review.Rules {
		add("Rule", strings.TrimSuffix(rule.Name+": "+rule.Reason, ": "))
	}
	if review.Revisable {
		add("Choice", client.ChoiceRequestChanges+" Ask for changes")
	}
	for _, choice := range review.Choices {
		add("Choice", choice.ID+" "+choice.Label)
	}
	for _, vote := range review.Votes {
		add("Vote", fmt.Sprintf("%s by %s %s", vote.Choice, vote.By, vote.Note))
	}
	add("Page", review.URL)
	return rows
}

// printQuoted marks every line of somebody else's text, so that none can pass for one of Sluice's.
func printQuoted(heading, text string) {
	fmt.Println("\n" + views.Visible(heading))
	for line := range strings.Lines(text) {
		fmt.Println("  | " + views.Visible(strings.TrimSuffix(line, "\n")))
	}
}
