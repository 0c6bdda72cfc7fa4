package main

import (
	"context"
	"fmt"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
)

type eraseCommand struct {
	projectFlags
	Review string `arg:"" help:"The review's ID."`
	Reason string `required:"" help:"Why. It stays in the log, so it must not repeat what is erased."`
}

func (c eraseCommand) Run(ctx context.Context) error {
	return c.administer(ctx, func(q *queue.Queue, admin policy.Actor) error {
		erased, err := q.Erase(ctx, admin, c.Review, c.Reason)
		if err != nil {
			return err
		}
		say("Backups made before now still hold the content.")
		fmt.Printf("ok: erased the content of review %s, which is %s\n", erased.ID, erased.State)
		return nil
	})
}
