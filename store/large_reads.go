package store

import "context"

// largeRead is the most bytes that a read loads without asking for memory first.
const largeRead = 64 << 10

// Reserver waits until its request has memory for size bytes, or refuses. Calls do not add up: the largest counts.
type Reserver func(size int) error

type reserverKey struct{}

// WithReserver makes large reads under the returned context ask reserve before they load their data.
// It is for requests that change nothing, since a refusal after a commit would hide the change.
func WithReserver(ctx context.Context, reserve Reserver) context.Context {
	return context.WithValue(ctx, reserverKey{}, reserve)
}

// ReserveMemory is called before size bytes are loaded. It does nothing for a small size, or with no Reserver.
// It may wait, so it must not be called inside a snapshot or a command, which hold a connection.
func ReserveMemory(ctx context.Context, size int) error {
	reserve, found := ctx.Value(reserverKey{}).(Reserver)
	if !found || size <= largeRead {
		return nil
	}
	return reserve(size)
}

// reserveFor is ReserveMemory for any Reader. It does nothing for one that holds a connection.
func reserveFor(r Reader, size int) error {
	if viewing, ok := r.(viewingReader); ok {
		return reserveFor(viewing.Reader, size)
	}
	pool, isPool := r.(poolReader)
	if !isPool {
		return nil
	}
	return ReserveMemory(pool.ctx, size)
}
