package store

import (
	"context"
	"runtime"
	"time"
)

// sharedTimeout stands in for the callers' contexts, none of which may end a read that others wait for.
const sharedTimeout = 20 * time.Second

// Shared runs read once for all the callers who pass the same key at about the same moment. It is not a cache:
// the read starts after each of them has called, so it sees all that was committed before any call.
func Shared[T any](ctx context.Context, s *Store, key string, read func(Reader) (T, error)) (T, error) {
	value, err, _ := s.shared.Do(key, func() (any, error) {
		runtime.Gosched() // so that the requests which are ready to run can join
		s.shared.Forget(key)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sharedTimeout)
		defer cancel()
		return read(s.Read(ctx))
	})
	return value.(T), err
}
