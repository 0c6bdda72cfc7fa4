package hours

import "time"

// Zone is the time zone of the hours. With no hours it is UTC.
func (s *Schedule) Zone() *time.Location {
	if s == nil {
		return time.UTC
	}
	return s.zone
}
