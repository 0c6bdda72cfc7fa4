package main

import (
	"context"

	"github.com/sluice-console/sluice/lab/sample"
	"github.com/sluice-console/sluice/policy"
)

var invoiceStory = story{
	policy: "gate:\n  settle_time: 5s\n",
	run: func(ctx context.Context, d demo) error {
		agent, err := d.machine(ctx, "invoice-agent", policy.Agent, "invoice.*", "payment.*")
		if err != nil {
			return err
		}
		return sample.Invoices{Owner: d.admin, Agent: agent, Say: d.narrator("invoices")}.Run(ctx)
	},
}
