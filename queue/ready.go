package queue

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
)

var errSweeperStuck = problem.New(problem.Unavailable, "sweeper_stuck",
	"deadlines and leases are not being recorded; the server's log has the cause")

// Ready fails unless the database answers and takes writes, and the background work is getting through.
// Like Ping it takes no actor, and it reveals nothing that is stored.
func (q *Queue) Ready(ctx context.Context) error {
	ctx = store.WithCaller(ctx, "health check")
	if err := q.Ping(ctx); err != nil {
		return err
	}
	if err := q.Store.CheckWritable(ctx); err != nil {
		return err
	}
	if q.sweeper.isStuck(time.Now()) {
		return errSweeperStuck
	}
	return nil
}
