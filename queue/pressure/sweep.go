package pressure

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// sampleRetention is how far back the charts can look.
const sampleRetention = 8 * duration.Day

type reading struct {
	status    Status
	sampledAt time.Time
}

func (s *Service) lastReading(project string) reading {
	if last, ok := s.readings.Load(teamKey{project, s.team}); ok {
		return last.(reading)
	}
	return reading{status: Status{Team: s.team, Level: Open}}
}

func (s *Service) remember(project string, status Status) {
	s.readings.Store(teamKey{project, s.team}, reading{status, s.lastReading(project).sampledAt})
}

// Latest is this process's last reading. It costs nothing, so any page can show it.
// It follows a write within a second, and is up to half a minute old in a project where nothing happens.
func (s *Service) Latest(project string) Status { return s.lastReading(project).status }

// AllTeams lists every team that has a load of its own: the empty name for the reviews with none, then the policy's.
func AllTeams(rules *policy.Policy) []string { return append([]string{""}, rules.TeamNames()...) }

// Sweep measures the load on every team, records a change of level, and keeps a sample now and then.
func (s *Service) Sweep(ctx context.Context, project string) error {
	rules, err := s.policies.Current(s.guard.Store().Read(ctx), project)
	if err != nil {
		return err
	}
	for _, team := range AllTeams(rules.Policy) {
		if err := s.For(team).sweepTeam(ctx, rules, project); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) sweepTeam(ctx context.Context, rules policy.InForce, project string) error {
	st := s.guard.Store()
	now := st.Now()
	last := s.lastReading(project)
	status, news, err := s.measure(st.Read(ctx), rules, project, now)
	if err != nil {
		return err
	}
	s.remember(project, status)
	changed := len(news) > 0
	due := !status.isQuiet() && now.Sub(last.sampledAt) >= sampleEvery(status.SLO())
	if !changed && !due {
		return nil
	}
	s.readings.Store(teamKey{project, s.team}, reading{status, now})
	return st.DoAsSystem(ctx, project, func(tx *store.Tx) (err error) {
		if changed {
			status, err = s.measureAndRecord(tx)
			if err != nil {
				return err
			}
		}
		return saveSample(tx, status)
	})
}

// sampleEvery is the time between samples while anything waits.
func sampleEvery(slo time.Duration) time.Duration { return min(max(slo/15, time.Second), time.Minute) }

func saveSample(tx *store.Tx, status Status) error {
	const deleteOld = "DELETE FROM pressure_samples WHERE project = ? AND at < ?"
	if err := tx.Exec(deleteOld, tx.Stream(), tx.Now().Add(-sampleRetention)); err != nil {
		return err
	}
	const insert = "INSERT INTO pressure_samples VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
	return tx.Exec(insert, tx.Stream(), tx.Now(), status.Wait(), status.Level, status.Team)
}
