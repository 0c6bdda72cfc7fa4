package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/views"
)

type reviewEscalateCommand struct {
	serverFlags
	ID   string `arg:"" help:"The review's ID, from sluice review list."`
	To   string `placeholder:"TEAM" help:"The team of the next step. Needed to take a second step yourself."`
	Note string `help:"Your reason."`
	JSON bool   `help:"Print the review as JSON."`
}

func (c reviewEscalateCommand) Run(ctx context.Context) error {
	sluice, err := c.client()
	if err != nil {
		return err
	}
	review, err := sluice.Escalate(ctx, c.ID, client.Escalation{Team: c.To, Note: c.Note})
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(review)
	}
	fmt.Println(views.Visible("escalated to " + strings.Join(review.EscalatedTo, ", ") + ": " + review.Title))
	return nil
}
