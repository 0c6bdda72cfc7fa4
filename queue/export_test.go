package queue

import (
	"context"
	"time"
)

// Round runs one round of the sweeper, and waits for the sweeps that it started.
func (q *Queue) Round(ctx context.Context) error {
	defer q.sweeper.sweeping.Wait()
	return q.sweeper.round(ctx)
}

// AddSweep adds a sweep that has no nextDue.
func (q *Queue) AddSweep(sweep func(ctx context.Context, project string) error) {
	q.sweeps = append(q.sweeps, sweep)
}

// IsStuckIn reports whether the sweeper would be stuck if its rounds went on for d, and no sweep got any further.
func (q *Queue) IsStuckIn(d time.Duration) bool {
	later := time.Now().Add(d)
	q.sweeper.setLastRound(later)
	return q.sweeper.isStuck(later)
}
