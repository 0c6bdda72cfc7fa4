package hours

import "time"

// Before is the first instant from which d of open time is left until to. It looks back about ten years at most.
func (s *Schedule) Before(to time.Time, d time.Duration) time.Time {
	for reach := max(d, day); ; reach *= 2 {
		from := to.Add(-reach)
		open := s.Between(from, to)
		if open >= d || reach >= horizon {
			return s.Add(from, open-d)
		}
	}
}

// ClosedSince is when the hours last closed, or the zero time if they are open at t.
func (s *Schedule) ClosedSince(t time.Time) time.Time {
	if s.IsOpen(t) {
		return time.Time{}
	}
	return s.LastOpen(s.Before(t, time.Minute), t)
}
