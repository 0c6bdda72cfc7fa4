package queue

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
)

// sweep records what time has made true in one project. It decides inside its own command,
// so any number of processes may run it at once. It may be cut off, and must then go on at its next call.
type sweep func(ctx context.Context, project string) error

// nextDue says when a slice's sweep will next have work in a project if no event comes first, or gives the zero time.
// Too early a time only costs a sweep. Work that no nextDue names waits for up to longestRest.
type nextDue func(r store.Reader, project string) (time.Time, error)

// Sweep runs every slice's sweep once in every project, due or not. One that fails does not stop the others.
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
	q.sweeper.run(store.WithCaller(ctx, "sweeper"))
}
