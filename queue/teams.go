package queue

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/hours"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
)

// Team puts together what the policy and the accounts say of one team.
type Team struct {
	Name string
	// InPolicy is false for a team that has members and that the policy does not, or no longer, define.
	InPolicy   bool
	Private    bool
	Hours      *hours.Schedule // nil if it is always open
	Members    []account.Member
	Shortfalls []Shortfall
	// Seen sums up its members, for a command that changes them. See store.WithSeen.
	Seen string
}

// Teams lists by name the teams that the policy defines, and any other that somebody is in.
func (q *Queue) Teams(ctx context.Context, actor policy.Actor) ([]Team, error) {
	return policy.Query(ctx, q.Guard, actor, policy.View, func(r store.Reader) ([]Team, error) {
		rules, err := q.Policies.Current(r, actor.Project)
		if err != nil {
			return nil, err
		}
		members, err := account.MembersOf(r, actor.Project)
		if err != nil {
			return nil, err
		}
		return teamsAt(rules.Policy, members, q.Store.Now()), nil
	})
}

func teamsAt(rules *policy.Policy, members []account.Member, now time.Time) []Team {
	byTeam := map[string][]account.Member{}
	for name := range rules.Teams {
		byTeam[name] = nil
	}
	for _, member := range members {
		for _, name := range member.TeamsAt(now) {
			byTeam[name] = append(byTeam[name], member)
		}
	}
	var teams []Team
	for _, name := range slices.Sorted(maps.Keys(byTeam)) {
		team := Team{
			Name:     name,
			InPolicy: rules.HasTeam(name),
			Private:  rules.IsPrivate(name),
			Hours:    rules.HoursFor(name),
			Members:  byTeam[name],
			Seen:     account.SeenTeam(byTeam[name], name, now),
		}
		if team.InPolicy {
			team.Shortfalls = team.shortfalls(rules.Rules, now)
		}
		teams = append(teams, team)
	}
	return teams
}

// Team reads one of the teams that Teams lists.
func (q *Queue) Team(ctx context.Context, actor policy.Actor, name string) (Team, error) {
	teams, err := q.Teams(ctx, actor)
	if err != nil {
		return Team{}, err
	}
	i := slices.IndexFunc(teams, func(team Team) bool { return team.Name == name })
	if i < 0 {
		return Team{}, problem.Missing("team", name)
	}
	return teams[i], nil
}

// CheckNewcomers refuses, as a fault in field, to let people into a team that the policy does not define. Its
// present members may stay. The console and the API ask before they change a membership, so that neither a slip nor
// an old form makes a team. The accounts themselves accept any name.
func (q *Queue) CheckNewcomers(ctx context.Context, actor policy.Actor, field, team string, people ...string) error {
	return q.Guard.Read(ctx, actor, policy.Administer, func(r store.Reader) error {
		rules, err := q.Policies.Current(r, actor.Project)
		if err != nil {
			return err
		}
		if rules.HasTeam(team) {
			return nil
		}
		members, err := account.MembersOf(r, actor.Project)
		if err != nil {
			return err
		}
		present := account.MembersInTeam(members, team, q.Store.Now())
		for _, name := range people {
			if !slices.ContainsFunc(present, func(m account.Member) bool { return m.Name == account.FoldName(name) }) {
				const format = "cannot be changed like this: the policy has no team %.70q, so nobody can join it"
				return problem.Field(field, format, team)
			}
		}
		return nil
	})
}

// ParseEnd reads the end of a membership or an absence. A day ends in the zone of the teams' hours.
// See account.ParseEnd and policy.Policy.ZoneOf.
func (q *Queue) ParseEnd(
	ctx context.Context, actor policy.Actor, field, text string, teams ...string,
) (time.Time, error) {
	rules, err := q.Policies.InForce(ctx, actor)
	if err != nil {
		return time.Time{}, err
	}
	return account.ParseEnd(field, text, rules.ZoneOf(teams...))
}
