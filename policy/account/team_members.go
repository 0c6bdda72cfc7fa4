package account

import (
	"context"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// TeamMember is a membership as its team lists it.
type TeamMember struct {
	Name  string
	Until time.Time // zero for a membership that does not end
}

// MembersInTeam picks the members who are in a team at a time.
func MembersInTeam(members []Member, team string, at time.Time) []Member {
	return slices.DeleteFunc(slices.Clone(members), func(m Member) bool { return !m.InTeam(team, at) })
}

// SeenTeam sums up who is in a team and until when, for SetTeamMembers and JoinTeam. See store.WithSeen.
func SeenTeam(members []Member, team string, at time.Time) string {
	var listed []TeamMember
	for _, member := range members {
		if held, isIn := member.MembershipOf(team, at); isIn {
			listed = append(listed, TeamMember{Name: member.Name, Until: held.Until})
		}
	}
	return store.SeenAs(listed)
}

// SetTeamMembers replaces the members of a team. Each must be in the actor's project already.
func (s *Service) SetTeamMembers(ctx context.Context, actor policy.Actor, team string, wanted []TeamMember) error {
	return s.do(ctx, actor, policy.Administer, func(tx *store.Tx, actor policy.Actor) error {
		members, err := MembersOf(tx, actor.Project)
		if err != nil {
			return err
		}
		ends, err := endsByName(wanted, members)
		if err != nil {
			return err
		}
		var changes []store.Payload
		for _, member := range members {
			teams := member.membershipsBesides(team, tx.Now())
			if until, isWanted := ends[member.Name]; isWanted {
				teams = append(teams, Membership{Team: team, Until: until})
			}
			theirs, err := member.teamChanges(teams, tx.Now())
			if err != nil {
				return err
			}
			changes = append(changes, theirs...)
		}
		return changeTeam(tx, actor.Project, team, changes)
	})
}

// endsByName maps each wanted person to the end of their membership. It refuses a stranger or a repeated name.
func endsByName(wanted []TeamMember, members []Member) (map[string]time.Time, error) {
	ends := map[string]time.Time{}
	for _, person := range wanted {
		name := FoldName(person.Name)
		if !slices.ContainsFunc(members, func(m Member) bool { return m.Name == name }) {
			return nil, problem.Field("members", "names %.64q, who is not in this project; invite them first", name)
		}
		if _, repeated := ends[name]; repeated {
			return nil, problem.Field("members", "names %s twice", name)
		}
		ends[name] = person.Until
	}
	return ends, nil
}

// JoinTeam puts a member in one more team. If they are in it already, it replaces the end of their membership.
func (s *Service) JoinTeam(ctx context.Context, actor policy.Actor, name string, membership Membership) error {
	return s.changeMember(ctx, actor, name, func(tx *store.Tx, member Member) error {
		teams := append(member.membershipsBesides(membership.Team, tx.Now()), membership)
		changes, err := member.teamChanges(teams, tx.Now())
		if err != nil {
			return err
		}
		return changeTeam(tx, member.Project, membership.Team, changes)
	})
}

// LeaveTeam takes a member out of a team. For somebody who is not in it, it changes nothing.
func (s *Service) LeaveTeam(ctx context.Context, actor policy.Actor, name, team string) error {
	return s.changeMember(ctx, actor, name, func(tx *store.Tx, member Member) error {
		if !member.InTeam(team, tx.Now()) {
			return nil
		}
		if err := tx.RequireSeen(member.SeenTeams(tx.Now()), teamsChanged, member.Name); err != nil {
			return err
		}
		return tx.Append(member.Project, TeamLeft{member.Project, member.Name, team})
	})
}

// changeTeam records changes to one team, unless its members are not those that the caller saw.
func changeTeam(tx *store.Tx, project, team string, changes []store.Payload) error {
	if len(changes) == 0 {
		return nil
	}
	members, err := MembersOf(tx, project)
	if err != nil {
		return err
	}
	const changed = "the members of %s have changed since you read them; check them, then try again"
	if err := tx.RequireSeen(SeenTeam(members, team, tx.Now()), changed, team); err != nil {
		return err
	}
	return appendAll(tx, project, changes)
}

func (m Member) membershipsBesides(team string, at time.Time) []Membership {
	return slices.DeleteFunc(m.MembershipsAt(at), func(held Membership) bool { return held.Team == team })
}
