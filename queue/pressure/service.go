package pressure

import (
	"context"
	"sync"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/hours"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Probe says what a Gauge should measure.
type Probe struct {
	Team   string          // It is empty for the reviews that have no team.
	Hours  *hours.Schedule // Only open time counts, in waits and in Window.
	Now    time.Time
	Window time.Duration // This is how far to look back.
}

// Gauge measures the load on one team of a project. It need not set ClosedAt.
type Gauge func(r store.Reader, project string, probe Probe) (Load, error)

// Service is the commands and queries of backpressure, for one team. The service that New returns is for the reviews
// that have no team, and For gives that of any other.
type Service struct {
	guard    *policy.Guard
	policies *policy.Policies
	gauge    Gauge
	readings *sync.Map // It maps a teamKey to its last reading, and the services of all teams share it.
	team     string
}

// New registers the slice's events and tables.
func New(guard *policy.Guard, policies *policy.Policies, gauge Gauge) *Service {
	registerTables(guard.Store().Schema())
	return &Service{guard: guard, policies: policies, gauge: gauge, readings: &sync.Map{}}
}

// For returns the service of a team, or for the empty name that of the reviews with no team.
// Whatever measures or changes the load refuses a team that the policy does not have.
func (s *Service) For(team string) *Service {
	scoped := *s
	scoped.team = team
	return &scoped
}

// rulesFor reads the policy, and checks that it has the service's team.
func (s *Service) rulesFor(r store.Reader, project string) (policy.InForce, error) {
	rules, err := s.policies.Current(r, project)
	if err != nil {
		return policy.InForce{}, err
	}
	return rules, rules.CheckTeam("team", s.team)
}

// Status measures the load now.
func (s *Service) Status(ctx context.Context, actor policy.Actor) (status Status, err error) {
	err = s.guard.Read(ctx, actor, policy.Read, func(r store.Reader) error {
		rules, err := s.rulesFor(r, actor.Project)
		if err != nil {
			return err
		}
		status, _, err = s.measure(r, rules, actor.Project, s.guard.Store().Now())
		return err
	})
	return status, err
}

// Pause stops the team's admissions until Resume.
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

// setPause appends the event unless the team is already paused, or not, as asked.
func (s *Service) setPause(ctx context.Context, actor policy.Actor, paused bool, event teamEvent) (Status, error) {
	var status Status
	err := s.guard.Do(ctx, actor, policy.Operate, func(tx *store.Tx, _ policy.Actor) error {
		if _, err := s.rulesFor(tx, tx.Stream()); err != nil {
			return err
		}
		before, err := readState(tx, tx.Stream(), s.team)
		if err != nil {
			return err
		}
		if wasPaused := before.pausedBy != ""; paused != wasPaused {
			const format = "the pause is now that of %s; read their reason first"
			if err := tx.RequireSeen(before.pausedBy, format, before.pausedBy); err != nil {
				return err
			}
			if err := tx.Append(Subject, s.scoped(event)); err != nil {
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

// measure applies the law. news are the events that would bring the log up to date with the result.
func (s *Service) measure(
	r store.Reader, rules policy.InForce, project string, now time.Time,
) (status Status, news []store.Payload, err error) {
	before, err := readState(r, project, s.team)
	if err != nil {
		return Status{}, nil, err
	}
	settings := rules.PressureFor(s.team)
	schedule := rules.HoursFor(s.team)
	load, err := s.gauge(r, project, Probe{Team: s.team, Hours: schedule, Now: now, Window: settings.Window.Std()})
	if err != nil {
		return Status{}, nil, err
	}
	load.ClosedAt = schedule.ClosedSince(now)
	admitted, err := unusedPlaces(r, project, s.team, now)
	if err != nil {
		return Status{}, nil, err
	}
	status = assess(settings, before, load, admitted)
	status.Team = s.team
	status.OpensAt = opensAt(schedule, now)
	return status, s.news(before, load, status), nil
}

// opensAt is when closed hours open again. It is the zero time while they are open.
func opensAt(schedule *hours.Schedule, now time.Time) time.Time {
	if schedule.IsOpen(now) {
		return time.Time{}
	}
	return schedule.NextOpening(now).UTC()
}

// news lists what the law must remember of a reading, and does not yet.
func (s *Service) news(before state, load Load, status Status) []store.Payload {
	var events []store.Payload
	if status.Level != before.level || status.Congested != before.congested {
		events = append(events, s.scoped(Changed{
			Level:             status.Level,
			Congested:         status.Congested,
			MedianWaitSeconds: status.MedianWaitSeconds,
			Pending:           status.Pending,
			Limit:             status.Limit,
		}))
	}
	// With no pace the limit is the least one whatever happens, so an idle team adds nothing to the log.
	if !load.ClosedAt.IsZero() && !before.holdsLimit(load) && load.Cleared > 0 {
		events = append(events, LimitHeld{Team: s.team, Limit: status.Limit, ClosedAt: load.ClosedAt.UTC()})
	}
	return events
}

// measureAndRecord measures inside a command, and records what the law must remember.
func (s *Service) measureAndRecord(tx *store.Tx) (Status, error) {
	rules, err := s.rulesFor(tx, tx.Stream())
	if err != nil {
		return Status{}, err
	}
	status, news, err := s.measure(tx, rules, tx.Stream(), tx.Now())
	if err != nil {
		return Status{}, err
	}
	for _, event := range news {
		if err := tx.AppendAs(store.SystemActor, Subject, event); err != nil {
			return Status{}, err
		}
	}
	return status, nil
}
