package store

// WaitingTelemetry counts the telemetry commands in SQLite's one lane, which must be at work.
func (s *Store) WaitingTelemetry() int {
	s.writer.mu.Lock()
	defer s.writer.mu.Unlock()
	return len(s.writer.lanes[""].telemetry)
}
