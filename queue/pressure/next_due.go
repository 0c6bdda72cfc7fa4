package pressure

import (
	"time"

	"github.com/sluice-console/sluice/internal/clock"
	"github.com/sluice-console/sluice/store"
)

// NextDue is when Sweep should next measure, going by the reading that it has just taken: when a sample is due,
// when the wait could pass the SLO, or when a grant expires. It is the zero time if nothing waits and none is open.
func (s *Service) NextDue(r store.Reader, project string) (time.Time, error) {
	now := s.guard.Store().Now()
	last := s.lastReading(project)
	var sample, congestion time.Time
	if !last.status.isQuiet() {
		sample = last.sampledAt.Add(sampleEvery(last.status.SLO()))
	}
	if last.status.Pending > 0 && !last.status.Congested {
		congestion = now.Add(last.status.SLO() - last.status.Wait())
	}
	if last.status.Admitted == 0 {
		return clock.Earliest(sample, congestion), nil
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
	return clock.Earliest(sample, congestion, expiry), nil
}

// isQuiet means that no sample is kept. A chart reads a gap as quiet.
func (s Status) isQuiet() bool { return s.Pending == 0 && s.Level == Open }
