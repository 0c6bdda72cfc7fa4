package demo

import (
	"context"

	"github.com/sluice-console/sluice/lab/sample"
)

// studioStory is two agents that draw shots, render an episode and publish it.
var studioStory = story{run: func(ctx context.Context, env environment) error {
	shots, err := env.addAgent(ctx, "shot-agent")
	if err != nil {
		return err
	}
	release, err := env.addAgent(ctx, "release-agent")
	if err != nil {
		return err
	}
	return sample.Studio{Shots: shots, Release: release, Say: env.narrator("studio")}.Run(ctx)
}}
