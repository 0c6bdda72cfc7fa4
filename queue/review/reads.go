package review

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Find reads a review of the actor's project, without its content.
func (s *Service) Find(ctx context.Context, actor policy.Actor, id string) (Review, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (Review, error) {
		return FindCaughtUp(r, actor.Project, id)
	})
}

// FindFile reads what is known of an upload. It returns the zero File if the project has no such upload.
func (s *Service) FindFile(ctx context.Context, actor policy.Actor, id string) (File, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (File, error) {
		file, _, err := FindFile(r, actor.Project, id)
		return file, err
	})
}

// FoldSize is LaneFoldSize for the reviews with no team.
func (s *Service) FoldSize(ctx context.Context, actor policy.Actor, category string) (int64, error) {
	return s.LaneFoldSize(ctx, actor, "", category)
}

// LaneFoldSize counts the pending reviews of a lane that can be batched under a category.
func (s *Service) LaneFoldSize(ctx context.Context, actor policy.Actor, lane Lane, category string) (int64, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (int64, error) {
		return lane.foldSize(r, actor.Project, category)
	})
}

// BatchSize counts the pending reviews that could be compared with the given one, itself included.
func (s *Service) BatchSize(ctx context.Context, actor policy.Actor, id string) (int64, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (int64, error) {
		found, err := Find(r, actor.Project, id)
		if err != nil {
			return 0, err
		}
		return BatchSize(r, found)
	})
}

// CheckInputs refuses with context_stale if any input is known to be at another version.
func (s *Service) CheckInputs(ctx context.Context, actor policy.Actor, inputs map[string]string) error {
	return s.guard.Read(ctx, actor, policy.Read, func(r store.Reader) error {
		return RequireCurrentInputs(r, actor.Project, inputs)
	})
}

// CheckEvidence checks a list of evidence, and that the actor's project has the files that it names.
func (s *Service) CheckEvidence(ctx context.Context, actor policy.Actor, list []Evidence) error {
	return s.guard.Read(ctx, actor, policy.Read, func(r store.Reader) error {
		return ValidateEvidence(r, actor.Project, list)
	})
}

// CountClaimed counts the pending reviews that the actor has claimed, as far as CountCap.
func (s *Service) CountClaimed(ctx context.Context, actor policy.Actor, now time.Time, teams ...string) (int, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (int, error) {
		return CountClaimed(r, actor.Project, actor.Name, now, teams...)
	})
}

// CountDueBy counts the pending reviews with a deadline up to a time, as far as CountCap.
func (s *Service) CountDueBy(ctx context.Context, actor policy.Actor, by time.Time, teams ...string) (int, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (int, error) {
		return CountDueBy(r, actor.Project, by, teams...)
	})
}

// CountOpenedBefore counts the reviews that have been pending since before a time, as far as CountCap.
func (s *Service) CountOpenedBefore(ctx context.Context, actor policy.Actor, before time.Time) (int, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (int, error) {
		return CountOpenedBefore(r, actor.Project, before)
	})
}

// CountOverTarget counts the reviews in some teams' queues that have waited longer than their SLO, as far as CountCap.
func (s *Service) CountOverTarget(
	ctx context.Context, actor policy.Actor, now time.Time, teams ...string,
) (int, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (int, error) {
		rules, err := s.policies.Current(r, actor.Project)
		if err != nil {
			return 0, err
		}
		return countOverTarget(r, rules.Policy, actor.Project, teams, now)
	})
}

// Trends is TeamTrends for the reviews with no team.
func (s *Service) Trends(ctx context.Context, actor policy.Actor, period Period, now time.Time) (Trends, error) {
	return s.TeamTrends(ctx, actor, "", period, now)
}

// TeamTrends reads the trends of the reviews that belong to a team, over a period.
func (s *Service) TeamTrends(
	ctx context.Context, actor policy.Actor, team string, period Period, now time.Time,
) (Trends, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (Trends, error) {
		return readTeamTrends(r, actor.Project, team, period, now)
	})
}
