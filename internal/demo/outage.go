package demo

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/lab/sample"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
)

// outageStory is a vendor that goes down under a render agent, with the alerts and traces that follow.
var outageStory = story{
	policy: "incidents:\n  quiet_after: 10s\n\n",
	run: func(ctx context.Context, env environment) error {
		agent, err := env.addAgent(ctx, "render-agent", "render.*")
		if err != nil {
			return err
		}
		monitor := account.NewToken{Name: "render-monitor", Role: policy.Monitor}
		token, err := env.q.Accounts.CreateToken(ctx, localActor(), monitor)
		if err != nil {
			return err
		}
		budget, err := env.admin.CreateBudget(ctx, client.BudgetRequest{Name: "render-farm", Ceiling: "60.00"})
		if err != nil {
			return err
		}
		return sample.Outage{
			Agent:   agent,
			Monitor: client.New(env.q.PublicURL, token),
			Tracer:  sample.NewTracer(env.q.PublicURL, token),
			Budget:  budget.Name,
			Say:     env.narrator("outage"),
			Beat:    time.Second,
		}.Run(ctx)
	},
}
