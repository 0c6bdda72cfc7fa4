package lab

import (
	"sync"
	"time"
)

// signal is something that happens once.
type signal struct {
	once sync.Once
	done chan struct{}
	at   time.Time
}

// raise marks the signal, and reports whether this call was the first to do so.
func (s *signal) raise() (first bool) {
	s.once.Do(func() {
		s.at = time.Now()
		first = true
		close(s.done)
	})
	return first
}

func (s *signal) raised() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// overdue reports whether it happened, and longer ago than limit.
func (s *signal) overdue(limit time.Duration) bool { return s.raised() && time.Since(s.at) > limit }
