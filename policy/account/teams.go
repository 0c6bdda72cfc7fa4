package account

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// maxTeamsOfPerson bounds a member's row, which every command of theirs reads.
const maxTeamsOfPerson = 100

const teamsChanged = "the teams of %s have changed since you read this; check them, then try again"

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

// Choosing returns memberships of the teams, for SetTeams. One that the member has already keeps its end.
func (m Member) Choosing(teams []string, at time.Time) []Membership {
	chosen := InTeams(teams...)
	for i, team := range teams {
		if held, isIn := m.MembershipOf(team, at); isIn {
			chosen[i] = held
		}
	}
	return chosen
}

// SeenTeams lists the member's teams with spaces between them, for SetTeams and LeaveTeam.
// A team whose membership ends is followed by a slash and that time. See store.WithSeen.
func (m Member) SeenTeams(at time.Time) string {
	var seen []string
	for _, held := range m.MembershipsAt(at) {
		if held.Until.IsZero() {
			seen = append(seen, held.Team)
		} else {
			seen = append(seen, held.Team+"/"+held.Until.Format(time.RFC3339))
		}
	}
	return strings.Join(seen, " ")
}

// SetTeams replaces a member's teams. It holds at once, for their sessions and tokens too.
func (s *Service) SetTeams(ctx context.Context, actor policy.Actor, name string, teams []Membership) error {
	return s.changeMember(ctx, actor, name, func(tx *store.Tx, member Member) error {
		changes, err := member.teamChanges(teams, tx.Now())
		if err != nil {
			return err
		}
		if len(changes) == 0 {
			return nil
		}
		if err := tx.RequireSeen(member.SeenTeams(tx.Now()), teamsChanged, member.Name); err != nil {
			return err
		}
		return appendAll(tx, member.Project, changes)
	})
}

// setTeams is SetTeams inside another command.
func setTeams(tx *store.Tx, member Member, wanted []Membership) error {
	changes, err := member.teamChanges(wanted, tx.Now())
	if err != nil {
		return err
	}
	return appendAll(tx, member.Project, changes)
}

// teamChanges returns an event for each difference between the member's teams and the wanted ones.
func (m Member) teamChanges(wanted []Membership, now time.Time) ([]store.Payload, error) {
	if err := checkMemberships(wanted, now); err != nil {
		return nil, err
	}
	var changes []store.Payload
	for _, team := range m.TeamsAt(now) {
		if !slices.ContainsFunc(wanted, func(w Membership) bool { return w.Team == team }) {
			changes = append(changes, TeamLeft{m.Project, m.Name, team})
		}
	}
	for _, membership := range wanted {
		until := asStored(membership.Until)
		held, isIn := m.MembershipOf(membership.Team, now)
		if !isIn || !held.Until.Equal(until) {
			changes = append(changes, TeamJoined{m.Project, m.Name, membership.Team, until})
		}
	}
	return changes, nil
}

func appendAll(tx *store.Tx, project string, events []store.Payload) error {
	for _, event := range events {
		if err := tx.Append(project, event); err != nil {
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
