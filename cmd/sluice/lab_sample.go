package main

import (
	"context"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/lab/catalogue/workflow"
)

// labSampleCommand is how the catalogue's plans start their processes. It is no part of the public contract.
type labSampleCommand struct {
	Name        string `arg:""`
	Vendor      string
	Second      string
	Listen      string
	RunID       string `name:"run"`
	Trace       string
	Tenant      string
	Unprotected bool
	serverFlags
}

func (c labSampleCommand) Run(ctx context.Context) error {
	return workflow.Workflow{
		Sluice:      client.New(c.URL, c.Token),
		Vendor:      c.Vendor,
		Second:      c.Second,
		Listen:      c.Listen,
		RunID:       c.RunID,
		TraceID:     c.Trace,
		Tenant:      c.Tenant,
		Unprotected: c.Unprotected,
		Gateway:     c.URL + "/gateway",
		GatewayKey:  c.Token,
	}.Run(ctx, c.Name)
}
