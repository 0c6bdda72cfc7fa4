package main

import (
	"context"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue"
)

type projectCommand struct {
	Add  projectAddCommand  `cmd:"" help:"Add a project."`
	List projectListCommand `cmd:"" help:"List the projects."`
}

type projectAddCommand struct {
	databaseFlags
	Name string `arg:""`
}

func (c projectAddCommand) Run(ctx context.Context) error {
	return c.withQueue(ctx, "", func(q *queue.Queue) error {
		if err := q.Accounts.AddProject(ctx, policy.LocalActor(account.DefaultProject), c.Name); err != nil {
			return err
		}
		say("Added project %s. Give it an admin with: sluice user add NAME --role admin --project %[1]s", c.Name)
		return nil
	})
}

type projectListCommand struct {
	databaseFlags
	listing
}

func (c projectListCommand) Run(ctx context.Context) error {
	return c.withQueue(ctx, "", func(q *queue.Queue) error {
		projects, err := account.Projects(q.Store.Read(ctx))
		if err != nil {
			return err
		}
		rows := make([][]string, len(projects))
		for i, name := range projects {
			rows[i] = []string{name}
		}
		return c.print(projects, rows)
	})
}
