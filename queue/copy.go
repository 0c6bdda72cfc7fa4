package queue

import (
	"context"
	"fmt"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
)

// CopyTo moves a stopped installation into an empty database, row for row, and returns the number
// of events. It forgets nothing, so unlike a restore it halts nothing and signs nobody out.
func (q *Queue) CopyTo(ctx context.Context, destination store.Options) (events int64, err error) {
	ctx = store.WithLongReads(ctx)
	if err := q.Store.RequireNoServer(ctx); err != nil {
		return 0, err
	}
	copied, err := store.PositionOf(q.Store.Read(ctx))
	if err != nil {
		return 0, err
	}
	if len(copied) == 0 {
		return 0, problem.New(problem.Invalid, "invalid", "the database to copy is empty; check --data")
	}
	if _, err := q.Store.Verify(ctx, nil); err != nil {
		return 0, err
	}
	err = withQueue(ctx, destination, func(target *Queue) error {
		if err := requireEmpty(target.Store.Read(ctx)); err != nil {
			return err
		}
		err := q.Store.Snapshot(ctx, func(r store.Reader) error { return target.Store.Replace(ctx, r, nil) })
		if err != nil {
			return err
		}
		events, err = q.verifyCopy(ctx, target, copied)
		if err != nil {
			return fmt.Errorf("drop the copy, which must not be used: %w", err)
		}
		return nil
	})
	return events, err
}

// verifyCopy checks the copy, and that nothing has written to the source since it was at the position copied.
func (q *Queue) verifyCopy(ctx context.Context, target *Queue, copied store.Position) (events int64, err error) {
	events, err = target.Store.Verify(ctx, nil)
	if err != nil {
		return 0, err
	}
	return events, store.RequireAt(q.Store.Read(ctx), copied)
}

func requireEmpty(r store.Reader) error {
	events, err := store.CountEvents(r)
	if err != nil {
		return err
	}
	if events > 0 {
		return problem.New(problem.Conflict, "not_empty",
			"the destination already holds %d events; copy into an empty database", events)
	}
	return nil
}
