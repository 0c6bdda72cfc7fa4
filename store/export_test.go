package store

// Waiting counts the commands in SQLite's one lane, which must be at work.
func (s *Store) Waiting() int {
	s.writer.mu.Lock()
	defer s.writer.mu.Unlock()
	l := s.writer.lanes[""]
	return l.jobs.len() + l.telemetry.len()
}
