package store

import "time"

// Waiting counts the commands in SQLite's one lane, which must be at work.
func (s *Store) Waiting() int {
	s.writer.mu.Lock()
	defer s.writer.mu.Unlock()
	l := s.writer.lanes[""]
	return l.jobs.len() + l.telemetry.len()
}

// SetReadTimeout shortens the wait for PostgreSQL's answers. Call it before the first command.
func (s *Store) SetReadTimeout(timeout time.Duration) { s.db.readTimeout = timeout }

// WaitingReads counts a caller's reads that wait for a connection.
func (s *Store) WaitingReads(caller string) int {
	slots := s.db.readSlots
	slots.mu.Lock()
	defer slots.mu.Unlock()
	if c := slots.callers[caller]; c != nil {
		return c.waiting.Len()
	}
	return 0
}

// Readers is the size of the pool of readers.
func (s *Store) Readers() int { return s.db.readers.Stats().MaxOpenConnections }

func (q *fairQueue) len() (total int) {
	for _, count := range q.waiting {
		total += count
	}
	return total
}
