package account

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// maxTeamsOfPerson bounds a member's row, which every command of theirs reads.
const maxTeamsOfPerson = 100

// Membership is a person's place in one team. The policy need not define that team: people can be added before
// the policy names it, and they stay in a team that it drops.
type Membership struct {
	Team  string    `json:"team"`
	Until time.Time `json:"until,omitzero"` // zero for a membership that does not end
}

// InTeams returns memberships of the teams that do not end.
func InTeams(teams ...string) []Membership {
	memberships := make([]Membership, len(teams))
	for i, team := range teams {
		memberships[i] = Membership{Team: team}
	}
	return memberships
}

// HoldsAt reports whether the membership has not yet ended at a time.
func (m Membership) HoldsAt(at time.Time) bool { return m.Until.IsZero() || at.Before(m.Until) }

// MembershipsAt lists the member's memberships that have not ended at a time, by team.
func (m Member) MembershipsAt(at time.Time) []Membership {
	return slices.DeleteFunc(slices.Clone(m.Teams), func(held Membership) bool { return !held.HoldsAt(at) })
}

// MembershipOf returns the member's membership of a team, unless they have none or it has ended at that time.
func (m Member) MembershipOf(team string, at time.Time) (Membership, bool) {
	for _, held := range m.Teams {
		if held.Team == team && held.HoldsAt(at) {
			return held, true
		}
	}
	return Membership{}, false
}

// InTeam reports whether the member is in a team at a time, which is now or later. It ignores their roles, and
// whether they are away or disabled.
func (m Member) InTeam(team string, at time.Time) bool {
	_, isIn := m.MembershipOf(team, at)
	return isIn
}

// TeamsAt names the teams that the member is in at a time, in order.
func (m Member) TeamsAt(at time.Time) []string {
	var teams []string
	for _, held := range m.MembershipsAt(at) {
		teams = append(teams, held.Team)
	}
	return teams
}

// ActorAt is the member acting in their project at a time, with their teams.
func (m Member) ActorAt(at time.Time) policy.Actor {
	actor := m.Actor()
	actor.Teams = m.TeamsAt(at)
	return actor
}

// SetTeams replaces a member's teams. It holds at once, for their sessions and tokens too.
func (s *Service) SetTeams(ctx context.Context, actor policy.Actor, name string, teams []Membership) error {
	return s.changeMember(ctx, actor, name, func(tx *store.Tx, member Member) error {
		return setTeams(tx, member, teams)
	})
}

// setTeams appends an event for each difference between a member's teams and the wanted ones.
func setTeams(tx *store.Tx, member Member, wanted []Membership) error {
	if err := checkMemberships(wanted, tx.Now()); err != nil {
		return err
	}
	for _, team := range member.TeamsAt(tx.Now()) {
		if slices.ContainsFunc(wanted, func(m Membership) bool { return m.Team == team }) {
			continue
		}
		if err := tx.Append(member.Project, TeamLeft{member.Project, member.Name, team}); err != nil {
			return err
		}
	}
	for _, membership := range wanted {
		until := asStored(membership.Until)
		held, isIn := member.MembershipOf(membership.Team, tx.Now())
		if isIn && held.Until.Equal(until) {
			continue
		}
		if err := tx.Append(member.Project, TeamJoined{member.Project, member.Name, membership.Team, until}); err != nil {
			return err
		}
	}
	return nil
}

func checkMemberships(memberships []Membership, now time.Time) error {
	if err := check.Count("teams", len(memberships), maxTeamsOfPerson); err != nil {
		return err
	}
	named := map[string]bool{}
	for _, membership := range memberships {
		if err := cmp.Or(check.Name("team", membership.Team), checkEnd("until", membership.Until, now)); err != nil {
			return err
		}
		if named[membership.Team] {
			return problem.Field("teams", "name %s twice", membership.Team)
		}
		named[membership.Team] = true
	}
	return nil
}

// checkEnd accepts no time, or one that is still to come and that both databases and JSON can hold.
func checkEnd(field string, until, now time.Time) error {
	const yearsAhead = 100
	switch {
	case until.IsZero():
		return nil
	case !until.After(now):
		return problem.Field(field, "must be in the future, and %s has passed", InUTC(until))
	case until.After(now.AddDate(yearsAhead, 0, 0)):
		return problem.Field(field, "must be within %d years", yearsAhead)
	default:
		return nil
	}
}

// asStored gives a time the zone and the precision that it has when it is read back.
func asStored(at time.Time) time.Time { return at.UTC().Truncate(time.Microsecond) }
