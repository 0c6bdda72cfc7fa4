package store

import (
	"context"
	"runtime"
)

// Shared runs read once for all the callers who pass the same key at about the same moment. It is not a cache:
// the read starts after each of them has called, so it sees all that was committed before any call.
//
// Callers go on joining while the read waits for a connection, so a key never has more than one read waiting.
// No caller's context can end a read that others wait for.
func Shared[T any](ctx context.Context, s *Store, key string, read func(Reader) (T, error)) (T, error) {
	value, err, _ := s.shared.Do(key, func() (any, error) {
		ctx := WithCaller(context.WithoutCancel(ctx), "shared reads")
		runtime.Gosched() // This lets the requests that are ready to run join.
		release, err := s.db.readSlots.acquire(ctx)
		if err != nil {
			return *new(T), err
		}
		defer release()
		s.shared.Forget(key)
		return read(timedReader{db: s.db, ctx: ctx, target: s.db.readers})
	})
	return value.(T), err
}
