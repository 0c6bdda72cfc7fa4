package queue

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sluice-console/sluice/policy/account"
)

const sweepEvery = 500 * time.Millisecond

// sweep records what time has made true in one project. It decides inside its own command,
// so any number of processes may run it at once.
type sweep func(ctx context.Context, project string) error

// Sweep runs every slice's sweep once. One that fails does not stop the others.
func (q *Queue) Sweep(ctx context.Context) error {
	projects, err := account.Projects(q.Store.Read(ctx))
	if err != nil {
		return err
	}
	failures := q.Store.SweepClock(ctx, account.Stream)
	for _, project := range projects {
		for _, sweep := range q.sweeps {
			failures = errors.Join(failures, sweep(ctx, project))
		}
	}
	return failures
}

// Run does the background work until ctx ends.
func (q *Queue) Run(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	for _, work := range q.workers {
		workers.Go(func() { work(ctx) })
	}
	tick := time.NewTicker(sweepEvery)
	defer tick.Stop()
	for {
		if err := q.Sweep(ctx); err != nil && ctx.Err() == nil {
			q.Store.Logger().Warn("a sweep failed, and will run again", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
	}
}
