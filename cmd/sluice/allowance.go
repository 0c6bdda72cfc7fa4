package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/views"
)

// allowFlags add an allowance to an approval. They have no variables, so that nobody gives one without typing it.
type allowFlags struct {
	AllowFor     *duration.Duration `env:"-" placeholder:"1h" help:"Also allow more of the same in this run, for this long."`
	AllowCount   *int               `env:"-" placeholder:"N" help:"Allow at most this many more."`
	AllowTotal   *client.Money      `env:"-" placeholder:"12.50" help:"Allow at most this much at risk in all."`
	AllowSame    []string           `env:"-" placeholder:"NAME" xor:"same" help:"Only these arguments must keep their values. By default all must."`
	AllowAnyArgs bool               `env:"-" xor:"same" help:"Allow the action with any arguments."`
}

// allow is nil if no allowance was asked for. It refuses an empty limit, which the API would take for none.
func (f allowFlags) allow() (*client.Allow, error) {
	hasTerms := f.AllowCount != nil || f.AllowTotal != nil || f.AllowSame != nil || f.AllowAnyArgs
	switch {
	case f.AllowFor == nil && hasTerms:
		return nil, errors.New("an allowance needs --allow-for, which says how long it lasts")
	case f.AllowFor == nil:
		return nil, nil
	case f.AllowCount != nil && *f.AllowCount < 1:
		return nil, errors.New("--allow-count must be at least 1; leave it out to allow any number")
	case f.AllowTotal != nil && *f.AllowTotal == "":
		return nil, errors.New("--allow-total is empty; give an amount, or leave it out")
	}
	allow := &client.Allow{For: client.Duration(*f.AllowFor)}
	if f.AllowCount != nil {
		allow.Count = *f.AllowCount
	}
	if f.AllowTotal != nil {
		allow.Total = *f.AllowTotal
	}
	if len(f.AllowSame) > 0 { // An empty --allow-same must not free every argument.
		allow.Same = f.AllowSame
	}
	if f.AllowAnyArgs {
		allow.Same = []string{}
	}
	return allow, nil
}

type allowanceCommand struct {
	List   allowanceListCommand   `cmd:"" help:"List the allowances in force, with what is left of each."`
	Revoke allowanceRevokeCommand `cmd:"" help:"End an allowance and its unused approvals. Needs a personal token."`
}

type allowanceListCommand struct {
	serverFlags
	listing
	All   bool   `help:"Also list those that are over."`
	RunID string `help:"Only this run."`
	Limit int    `default:"50" help:"The most to list; 0 for all."`
}

func (c allowanceListCommand) Run(ctx context.Context) error {
	sluice, err := c.client()
	if err != nil {
		return err
	}
	filter := client.AllowanceFilter{RunID: c.RunID}
	if c.All {
		filter.State = "all"
	}
	allowances := []client.Allowance{}
	rows := [][]string{{"ID", "STATE", "BY", "AGENT", "RUN", "ACTION", "SAME", "USED", "LEFT"}}
	for a, err := range sluice.Allowances(ctx, filter) {
		if err != nil {
			return err
		}
		if c.Limit > 0 && len(allowances) == c.Limit {
			say("These are the first %d; --limit 0 lists all.", c.Limit)
			break
		}
		allowances = append(allowances, a)
		rows = append(rows, []string{
			a.ID, a.State, a.By, a.Agent, a.RunID, a.Action, sameArguments(a), fmt.Sprint(a.Used), allowanceLeft(a),
		})
	}
	return c.print(allowances, rows)
}

func sameArguments(a client.Allowance) string {
	switch {
	case a.Same == nil:
		return "all arguments"
	case len(a.Same) == 0:
		return "no argument"
	default:
		return strings.Join(a.Same, ", ")
	}
}

func allowanceLeft(a client.Allowance) string {
	if a.State != "active" {
		return "-"
	}
	left := []string{duration.Rough(max(0, time.Until(a.ExpiresAt)))}
	if a.CountLeft != nil {
		left = append(left, fmt.Sprintf("%d of %d", *a.CountLeft, a.Count))
	}
	if a.Total != "" {
		left = append(left, fmt.Sprintf("%s of %s", a.TotalLeft, a.Total))
	}
	return strings.Join(left, ", ")
}

type allowanceRevokeCommand struct {
	serverFlags
	ID   string `arg:"" help:"The allowance's ID, from sluice allowance list."`
	JSON bool   `help:"Print the allowance as JSON."`
}

func (c allowanceRevokeCommand) Run(ctx context.Context) error {
	sluice, err := c.client()
	if err != nil {
		return err
	}
	a, err := sluice.RevokeAllowance(ctx, c.ID)
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(a)
	}
	fmt.Println(views.Visible(fmt.Sprintf("%s: the allowance for %s in run %s", a.State, a.Action, a.RunID)))
	return nil
}
