package main

import (
	"context"
	"errors"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/lab/sample"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
)

var outageStory = story{
	policy: "incidents:\n  quiet_after: 10s\n\n",
	run: func(ctx context.Context, d demo) error {
		agent, agentErr := d.machine(ctx, "render-agent", policy.Agent, "render.*")
		token, tokenErr := d.q.Accounts.CreateToken(ctx, d.local(), account.NewToken{Name: "render-monitor", Role: policy.Monitor})
		budget, budgetErr := d.admin.CreateBudget(ctx, client.BudgetRequest{Name: "render-farm", Ceiling: "60.00"})
		if err := errors.Join(agentErr, tokenErr, budgetErr); err != nil {
			return err
		}
		return sample.Outage{
			Agent: agent, Monitor: client.New(d.q.PublicURL, token), Tracer: sample.NewTracer(d.q.PublicURL, token),
			Budget: budget.Name, Say: d.narrator("outage"), Beat: time.Second,
		}.Run(ctx)
	},
}
