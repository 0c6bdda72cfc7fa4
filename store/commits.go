package store

import "sync"

// Commits counts the batches that this process has committed on a stream, with or without events.
// A command is counted before its caller is answered.
func (s *Store) Commits(stream string) int64 {
	s.commits.mu.Lock()
	defer s.commits.mu.Unlock()
	return s.commits.byStream[stream]
}

type commitCounts struct {
	mu       sync.Mutex
	byStream map[string]int64
}

// add counts a batch on each stream whose head it locked.
func (c *commitCounts) add(heads map[string]head) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for stream := range heads {
		c.byStream[stream]++
	}
}
