package demo

import (
	"context"

	"github.com/sluice-console/sluice/lab/sample"
)

// invoiceStory is an agent that reads and pays invoices, and meets a spent budget and a lost reply.
var invoiceStory = story{
	policy: "gate:\n  settle_time: 5s\n",
	run: func(ctx context.Context, env environment) error {
		agent, err := env.addAgent(ctx, "invoice-agent", "invoice.*", "payment.*")
		if err != nil {
			return err
		}
		return sample.Invoices{Owner: env.admin, Agent: agent, Say: env.narrator("invoices")}.Run(ctx)
	},
}
