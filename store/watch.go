package store

import (
	"context"
	"time"
)

// Watcher hears that a stream has changed. Signals merge, so its owner reads the current
// state after each one, and a slow owner holds nobody up.
type Watcher struct {
	// Changed is signalled after a commit is durable, whichever process made it.
	Changed chan struct{}

	topic topic
	// after is the event that the stream must pass, for a watcher that WatchAfter made.
	after  int64
	remove func(*Watcher)
}

// Watch listens for events about subject, or for all of a stream's if subject is empty.
// Watch first and read afterwards, or a change in between is missed.
func (s *Store) Watch(stream, subject string) *Watcher {
	w := &Watcher{Changed: make(chan struct{}, 1), topic: topic{stream, subject}, remove: s.feed.remove}
	s.feed.add(w)
	return w
}

// WatchAfter listens for a stream's events after seq. Until the stream has passed seq, a commit costs it nothing.
func (s *Store) WatchAfter(stream string, seq int64) *Watcher {
	w := &Watcher{
		Changed: make(chan struct{}, 1),
		topic:   topic{stream: stream},
		after:   seq,
		remove:  s.feed.removeFollower,
	}
	s.feed.addFollower(w)
	return w
}

// Close stops the watcher.
func (w *Watcher) Close() { w.remove(w) }

// Await calls done now, after each change to subject, and a last time when the wait ends.
// It returns as soon as done reports true. A wait that runs out is not an error.
func (s *Store) Await(
	ctx context.Context, stream, subject string, wait time.Duration, done func() (bool, error),
) error {
	return s.await(ctx, s.Watch(stream, subject), wait, done)
}

// AwaitAfter is Await for a stream's events after seq.
func (s *Store) AwaitAfter(
	ctx context.Context, stream string, seq int64, wait time.Duration, done func() (bool, error),
) error {
	return s.await(ctx, s.WatchAfter(stream, seq), wait, done)
}

func (s *Store) await(ctx context.Context, watcher *Watcher, wait time.Duration, done func() (bool, error)) error {
	defer watcher.Close()
	timeout := time.NewTimer(wait)
	defer timeout.Stop()
	last := wait <= 0
	for {
		finished, err := done()
		if err != nil {
			return err
		}
		if finished || last {
			return nil
		}
		select {
		case <-watcher.Changed:
		case <-timeout.C:
			last = true
		case <-s.feed.released:
			last = true
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// ReleaseWaiters ends every Await, now and later, as if its wait had run out. Call it first in a shutdown.
func (s *Store) ReleaseWaiters() { s.feed.release() }

func signal(changed chan struct{}) {
	select {
	case changed <- struct{}{}:
	default:
	}
}
