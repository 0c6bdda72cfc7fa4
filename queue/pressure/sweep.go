package pressure

import (
	"context"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/store"
)

// SampleRetention is how far back the charts can look.
const SampleRetention = 8 * duration.Day

type reading struct {
	status    Status
	sampledAt time.Time
}

func (s *Service) lastReading(project string) reading {
	if last, ok := s.readings.Load(project); ok {
		return last.(reading)
	}
	return reading{status: Status{Level: Open}}
}

func (s *Service) remember(project string, status Status) {
	s.readings.Store(project, reading{status, s.lastReading(project).sampledAt})
}

// Latest is this process's last reading, at most a sweep old. It costs nothing, so any page can show it.
func (s *Service) Latest(project string) Status { return s.lastReading(project).status }

// Sweep measures the load, records a change of level, and keeps a sample now and then.
func (s *Service) Sweep(ctx context.Context, project string) error {
	st := s.guard.Store()
	now, last := st.Now(), s.lastReading(project)
	status, changed, err := s.measure(st.Read(ctx), project, now)
	if err != nil {
		return err
	}
	s.remember(project, status)
	quiet := status.Pending == 0 && status.Level == Open // a gap in the samples means this
	due := !quiet && now.Sub(last.sampledAt) >= SampleEvery(status.SLO())
	if !changed && !due {
		return nil
	}
	s.readings.Store(project, reading{status, now})
	return st.Do(ctx, store.Command{Stream: project, Actor: store.SystemActor, Run: func(tx *store.Tx) (err error) {
		if changed {
			if status, err = s.observe(tx); err != nil {
				return err
			}
		}
		return saveSample(tx, status)
	}})
}

// SampleEvery is the time between samples while anything waits.
func SampleEvery(slo time.Duration) time.Duration { return min(max(slo/15, time.Second), time.Minute) }

func saveSample(tx *store.Tx, status Status) error {
	if err := tx.Exec("DELETE FROM pressure_samples WHERE project = ? AND at < ?", tx.Stream(), tx.Now().Add(-SampleRetention)); err != nil {
		return err
	}
	return tx.Exec("INSERT INTO pressure_samples VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", tx.Stream(), tx.Now(), status.Wait(), status.Level)
}

// Sample is the worst of the readings in one step of a chart.
type Sample struct {
	Wait  time.Duration
	Level Level
}

// Samples returns one sample for each of count steps that start at from.
func Samples(r store.Reader, project string, from time.Time, step time.Duration, count int) ([]Sample, error) {
	samples := slices.Repeat([]Sample{{Level: Open}}, count)
	err := r.Each(func(row store.Row) error {
		var at time.Time
		var next Sample
		if err := row.Scan(&at, &next.Wait, &next.Level); err != nil {
			return err
		}
		worst := &samples[at.Sub(from)/step]
		worst.Wait = max(worst.Wait, next.Wait)
		if worst.Level != Paused && next.Level != Open {
			worst.Level = next.Level
		}
		return nil
	}, "SELECT at, wait, level FROM pressure_samples WHERE project = ? AND at >= ? AND at < ?", project, from, from.Add(step*time.Duration(count)))
	return samples, err
}
