package incident

import (
	"time"

	"github.com/sluice-console/sluice/internal/clock"
	"github.com/sluice-console/sluice/store"
)

// NextDue is when Sweep will next find a reminder to send or an alert that has gone silent, or the zero time if never.
// Work that a command left unfinished is due at once. Old spans are left out, since nobody waits for them to go.
func (s *Service) NextDue(r store.Reader, project string) (time.Time, error) {
	const anyUnfinished = `SELECT 1 FROM incident_moves WHERE project = ?
		UNION ALL SELECT 1 FROM incident_rechecks WHERE project = ? LIMIT 1`
	unfinished, err := store.Value[bool](r, anyUnfinished, project, project)
	if err != nil {
		return time.Time{}, err
	}
	if unfinished {
		return s.guard.Store().Now(), nil
	}
	const firstReminder = "SELECT due_at FROM incidents WHERE project = ? AND due_at > 0 ORDER BY due_at LIMIT 1"
	reminder, err := store.Value[time.Time](r, firstReminder, project)
	if err != nil {
		return time.Time{}, err
	}
	const longestUnheard = `SELECT heard_at FROM alerts
		WHERE project = ? AND status = 'firing' AND own = 0 ORDER BY heard_at LIMIT 1`
	heard, firing, err := store.One(r, store.Column[time.Time], longestUnheard, project)
	if err != nil {
		return time.Time{}, err
	}
	if !firing {
		return reminder, nil
	}
	timings, err := s.timings(r, project)
	if err != nil {
		return time.Time{}, err
	}
	return clock.Earliest(reminder, heard.Add(timings.SilentAfter.Std())), nil
}
