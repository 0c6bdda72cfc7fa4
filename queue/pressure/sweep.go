package pressure

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/store"
)

// sampleRetention is how far back the charts can look.
const sampleRetention = 8 * duration.Day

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

// Latest is this process's last reading. It costs nothing, so any page can show it.
// It follows a write within a second, and is up to half a minute old in a project where nothing happens.
func (s *Service) Latest(project string) Status { return s.lastReading(project).status }

// Sweep measures the load, records a change of level, and keeps a sample now and then.
func (s *Service) Sweep(ctx context.Context, project string) error {
	st := s.guard.Store()
	now := st.Now()
	last := s.lastReading(project)
	status, changed, err := s.measure(st.Read(ctx), project, now)
	if err != nil {
		return err
	}
	s.remember(project, status)
	due := !status.isQuiet() && now.Sub(last.sampledAt) >= sampleEvery(status.SLO())
	if !changed && !due {
		return nil
	}
	s.readings.Store(project, reading{status, now})
	return st.Do(ctx, store.Command{Stream: project, Actor: store.SystemActor, Run: func(tx *store.Tx) (err error) {
		if changed {
			status, err = s.measureAndRecord(tx)
			if err != nil {
				return err
			}
		}
		return saveSample(tx, status)
	}})
}

// sampleEvery is the time between samples while anything waits.
func sampleEvery(slo time.Duration) time.Duration { return min(max(slo/15, time.Second), time.Minute) }

func saveSample(tx *store.Tx, status Status) error {
	const deleteOld = "DELETE FROM pressure_samples WHERE project = ? AND at < ?"
	if err := tx.Exec(deleteOld, tx.Stream(), tx.Now().Add(-sampleRetention)); err != nil {
		return err
	}
	const insert = "INSERT INTO pressure_samples VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING"
	return tx.Exec(insert, tx.Stream(), tx.Now(), status.Wait(), status.Level)
}
