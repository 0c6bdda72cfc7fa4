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

	feed  *feed
	topic topic
}

// Watch listens for events about subject, or for all of a stream's if subject is empty.
// Watch first and read afterwards, or a change in between is missed.
func (s *Store) Watch(stream, subject string) *Watcher {
	w := &Watcher{Changed: make(chan struct{}, 1), feed: s.feed, topic: topic{stream, subject}}
	s.feed.add(w)
	return w
}

// Close stops the watcher.
func (w *Watcher) Close() { w.feed.remove(w) }

// Await calls done now, after each change to subject, and a last time when the wait ends.
// It returns as soon as done reports true. A wait that runs out is not an error.
func (s *Store) Await(
	ctx context.Context, stream, subject string, wait time.Duration, done func() (bool, error),
) error {
	watcher := s.Watch(stream, subject)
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
