package pressure

import (
	"context"
	"sync"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Gauge measures a project's load, looking back over window.
type Gauge func(r store.Reader, project string, now time.Time, window time.Duration) (Load, error)

// Service is the commands and queries of backpressure.
type Service struct {
	guard    *policy.Guard
	policies *policy.Policies
	gauge    Gauge
	readings sync.Map // project to its last reading
}

// New registers the slice's events and tables.
func New(guard *policy.Guard, policies *policy.Policies, gauge Gauge) *Service {
	registerTables(guard.Store().Schema())
	return &Service{guard: guard, policies: policies, gauge: gauge}
}

// Status measures the load now.
func (s *Service) Status(ctx context.Context, actor policy.Actor) (status Status, err error) {
	err = s.guard.Read(ctx, actor, policy.Read, func(r store.Reader) error {
		status, _, err = s.measure(r, actor.Project, s.guard.Store().Now())
		return err
	})
	return status, err
}

// Pause stops all admissions until Resume.
func (s *Service) Pause(ctx context.Context, actor policy.Actor, reason string) (Status, error) {
	if err := check.Line("reason", reason, check.MaxTitle); err != nil {
		return Status{}, err
	}
	return s.setPause(ctx, actor, true, PausedByHand{reason})
}

// Resume ends a pause by hand. Congestion may still hold upstream back.
func (s *Service) Resume(ctx context.Context, actor policy.Actor) (Status, error) {
	return s.setPause(ctx, actor, false, Resumed{})
}

// setPause appends the event unless the project is already paused, or not, as asked.
func (s *Service) setPause(ctx context.Context, actor policy.Actor, paused bool, event store.Payload) (Status, error) {
	var status Status
	err := s.guard.Do(ctx, actor, policy.Operate, func(tx *store.Tx, _ policy.Actor) error {
		before, err := readState(tx, tx.Stream())
		if err != nil {
			return err
		}
		if wasPaused := before.pausedBy != ""; paused != wasPaused {
			const format = "the pause is now that of %s; read their reason first"
			if err := tx.RequireSeen(before.pausedBy, format, before.pausedBy); err != nil {
				return err
			}
			if err := tx.Append(Subject, event); err != nil {
				return err
			}
		}
		status, err = s.measureAndRecord(tx)
		return err
	})
	if err != nil {
		return Status{}, err
	}
	s.remember(actor.Project, status)
	return status, nil
}

// measure applies the law, and reports whether the result differs from what the log last recorded.
func (s *Service) measure(r store.Reader, project string, now time.Time) (status Status, changed bool, err error) {
	rules, err := s.policies.Current(r, project)
	if err != nil {
		return Status{}, false, err
	}
	before, err := readState(r, project)
	if err != nil {
		return Status{}, false, err
	}
	load, err := s.gauge(r, project, now, rules.Pressure.Window.Std())
	if err != nil {
		return Status{}, false, err
	}
	admitted, err := unusedPlaces(r, project, now)
	if err != nil {
		return Status{}, false, err
	}
	status = assess(rules.Pressure, before, load, admitted)
	return status, status.Level != before.level || status.Congested != before.congested, nil
}

// measureAndRecord measures inside a command and records any change, since the law must remember congestion.
func (s *Service) measureAndRecord(tx *store.Tx) (Status, error) {
	status, changed, err := s.measure(tx, tx.Stream(), tx.Now())
	if err != nil {
		return Status{}, err
	}
	if !changed {
		return status, nil
	}
	return status, tx.AppendAs(store.SystemActor, Subject, Changed{
		Level:             status.Level,
		Congested:         status.Congested,
		MedianWaitSeconds: status.MedianWaitSeconds,
		Pending:           status.Pending,
		Limit:             status.Limit,
	})
}
