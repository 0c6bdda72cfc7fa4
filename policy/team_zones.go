package policy

import "time"

// ZoneOf gives the time zone in which a day ends for people in these teams: that of the first one with hours.
// If none has any, it is that of pressure.hours, or else UTC.
func (p *Policy) ZoneOf(teams ...string) *time.Location {
	for _, team := range teams {
		if schedule := p.HoursFor(team); schedule != nil {
			return schedule.Zone()
		}
	}
	return p.HoursFor("").Zone()
}
