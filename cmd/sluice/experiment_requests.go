package main

import (
	"context"
	"errors"
	"net/url"
	"path"

	"github.com/sluice-console/sluice/client"
)

// reportRequest is what a reviewer gives to ask for something about a report that the server has.
type reportRequest struct {
	Report string `arg:"" help:"The report's ID, or the address of its page."`
	Reason string `required:"" env:"-" help:"Why. The next reviewer reads it."`
	JSON   bool   `help:"Print JSON."`
	serverFlags
}

// reportID takes the ID out of a page's address, which is what the other commands print.
func (c reportRequest) reportID() (string, error) {
	page, err := url.Parse(c.Report)
	if err != nil || page.Path == "" {
		return "", errors.New("give the report's ID, or the address of its page")
	}
	return path.Base(page.Path), nil
}

type reportCall func(sluice *client.Client, ctx context.Context, reportID, reason string) (client.Report, error)

// send makes the call, and prints what happens next.
func (c reportRequest) send(ctx context.Context, call reportCall, next func(client.Report) string) error {
	id, err := c.reportID()
	if err != nil {
		return err
	}
	sluice, err := c.client()
	if err != nil {
		return err
	}
	r, err := call(sluice, ctx, id, c.Reason)
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(r)
	}
	printResultLine(0, "ok: %s: %s", next(r), r.URL)
	return nil
}

type reportWithdrawCommand struct{ reportRequest }

func (c reportWithdrawCommand) Run(ctx context.Context) error {
	return c.send(ctx, (*client.Client).AskToWithdrawReport, func(r client.Report) string {
		if r.Withdrawn { // The same request came before, and somebody has agreed since.
			return "the report is withdrawn"
		}
		return "your request is in the queue, and the report counts until a second reviewer agrees"
	})
}

type reportAskAgainCommand struct{ reportRequest }

func (c reportAskAgainCommand) Run(ctx context.Context) error {
	return c.send(ctx, (*client.Client).AskForSignOffAgain, func(client.Report) string {
		return "the sign-off is back in the queue"
	})
}
