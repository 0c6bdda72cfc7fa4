package policy

import (
	"context"

	"github.com/sluice-console/sluice/store"
)

// Query is Guard.Read for a query that returns one value. The query runs only if the actor has the permission.
func Query[T any](
	ctx context.Context, guard *Guard, actor Actor, permission Permission, query func(store.Reader) (T, error),
) (T, error) {
	var result T
	err := guard.Read(ctx, actor, permission, func(r store.Reader) (err error) {
		result, err = query(r)
		return err
	})
	return result, err
}
