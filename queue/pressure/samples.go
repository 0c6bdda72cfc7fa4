package pressure

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/store"
)

// Sample is the worst of the readings in one step of a chart.
type Sample struct {
	Wait  time.Duration
	Level Level
}

func (s *Sample) include(reading Sample) {
	s.Wait = max(s.Wait, reading.Wait)
	if s.Level != Paused && reading.Level != Open {
		s.Level = reading.Level
	}
}

// Samples returns one sample for each of count steps that start at from and end with a team's current status.
func Samples(
	r store.Reader, project string, from time.Time, step time.Duration, count int, current Status,
) ([]Sample, error) {
	samples := slices.Repeat([]Sample{{Level: Open}}, count)
	samples[count-1] = Sample{current.Wait(), current.Level}
	const query = "SELECT at, wait, level FROM pressure_samples WHERE project = ? AND at >= ? AND team = ?"
	err := r.Each(func(row store.Row) error {
		var at time.Time
		var reading Sample
		if err := row.Scan(&at, &reading.Wait, &reading.Level); err != nil {
			return err
		}
		// A reading holds until the next is due, which may be several short steps later.
		last := min(int(at.Add(sampleEvery(current.SLO())).Sub(from)/step), count-1)
		for i := int(at.Sub(from) / step); i <= last; i++ {
			samples[i].include(reading)
		}
		return nil
	}, query, project, from, current.Team)
	return samples, err
}
