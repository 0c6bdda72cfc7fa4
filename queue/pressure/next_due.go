package pressure

import (
	"time"

	"github.com/sluice-console/sluice/internal/clock"
	"github.com/sluice-console/sluice/internal/hours"
	"github.com/sluice-console/sluice/store"
)

// NextDue is when Sweep should next measure, going by the readings that it has just taken: when a sample is due,
// when a wait could pass its SLO, when hours open, or when a grant expires. It is the zero time if there is none.
func (s *Service) NextDue(r store.Reader, project string) (time.Time, error) {
	rules, err := s.policies.Current(r, project)
	if err != nil {
		return time.Time{}, err
	}
	now := s.guard.Store().Now()
	var due time.Time
	admitted := 0
	for _, team := range AllTeams(rules.Policy) {
		last := s.For(team).lastReading(project)
		due = clock.Earliest(due, last.nextDue(rules.HoursFor(team), now))
		admitted += last.status.Admitted
	}
	if admitted == 0 {
		return due, nil
	}
	const firstExpiry = `SELECT expires_at FROM admissions
		WHERE project = ? AND unused > 0 AND expires_at > ? ORDER BY expires_at LIMIT 1`
	expiry, open, err := store.One(r, store.Column[time.Time], firstExpiry, project, now)
	if err != nil {
		return time.Time{}, err
	}
	if !open { // The last grant has expired since the reading.
		return now, nil
	}
	return clock.Earliest(due, expiry), nil
}

// nextDue is when time alone will make one team's reading out of date.
func (last reading) nextDue(schedule *hours.Schedule, now time.Time) time.Time {
	var sample, congestion time.Time
	if !last.status.isQuiet() {
		sample = last.sampledAt.Add(sampleEvery(last.status.SLO()))
	}
	if last.status.Pending > 0 && !last.status.Congested {
		// The wait must pass the SLO, and closed time brings that no nearer.
		congestion = schedule.Add(now, last.status.SLO()-last.status.Wait()+time.Nanosecond)
	}
	return clock.Earliest(sample, congestion, last.status.OpensAt)
}

// isQuiet means that no sample is kept. A chart reads a gap as quiet.
func (s Status) isQuiet() bool { return s.Pending == 0 && s.Level == Open }
