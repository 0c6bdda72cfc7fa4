package account

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Member is a person in one project.
type Member struct {
	Project  string        `json:"project"`
	Name     string        `json:"name"`
	Roles    []policy.Role `json:"roles"`
	Joined   bool          `json:"joined"` // false while their invitation is open
	Disabled bool          `json:"disabled"`

	// Teams includes memberships that have ended, and AwayUntil may have passed. See InTeam and IsAway.
	Teams     []Membership `json:"teams,omitempty"`
	AwayUntil time.Time    `json:"away_until,omitzero"`
}

// Actor is the member, acting in their project. It is in no team, since teams depend on the time: see ActorAt.
func (m Member) Actor() policy.Actor {
	return policy.Actor{Kind: policy.Person, Name: m.Name, Project: m.Project, Roles: m.Roles}
}

// Seen lists the member's roles with spaces between them, for SetRoles. See store.WithSeen.
func (m Member) Seen() string {
	names := make([]string, len(m.Roles))
	for i, role := range m.Roles {
		names[i] = string(role)
	}
	return strings.Join(names, " ")
}

const selectMembers = `SELECT project, person, roles, joined, disabled, teams, away_until
	FROM memberships JOIN people ON name = person `

func scanMember(row store.Row) (m Member, err error) {
	err = row.Scan(&m.Project, &m.Name, store.JSON(&m.Roles), &m.Joined, &m.Disabled, store.JSON(&m.Teams), &m.AwayUntil)
	return m, err
}

func findMember(r store.Reader, project, name string) (Member, bool, error) {
	return store.One(r, scanMember, selectMembers+"WHERE project = ? AND person = ?", project, name)
}

func membershipsOf(r store.Reader, name string) ([]Member, error) {
	return store.All(r, scanMember, selectMembers+"WHERE person = ? ORDER BY project <> 'default', project", name)
}

// ProjectsOf names the projects that a person is in.
func ProjectsOf(r store.Reader, name string) ([]string, error) {
	const query = "SELECT project FROM memberships WHERE person = ? ORDER BY project"
	return store.All(r, store.Column[string], query, FoldName(name))
}

// MembersOf lists a project's people by name.
func MembersOf(r store.Reader, project string) ([]Member, error) {
	return store.All(r, scanMember, selectMembers+"WHERE project = ? ORDER BY person", project)
}

// Members lists the people of the actor's project.
func (s *Service) Members(ctx context.Context, actor policy.Actor) ([]Member, error) {
	if err := actor.Need(policy.View); err != nil {
		return nil, err
	}
	return MembersOf(s.store.Read(ctx), actor.Project)
}

// Member reads one person of the actor's project.
func (s *Service) Member(ctx context.Context, actor policy.Actor, name string) (Member, error) {
	if err := actor.Need(policy.View); err != nil {
		return Member{}, err
	}
	if check.Name("name", FoldName(name)) != nil { // It may be text that the database refuses.
		return Member{}, problem.Missing("person", name)
	}
	member, found, err := findMember(s.store.Read(ctx), actor.Project, FoldName(name))
	if err != nil {
		return Member{}, err
	}
	if !found {
		return Member{}, problem.Missing("person", name)
	}
	return member, nil
}

func (m Member) isActiveAdmin() bool { return !m.Disabled && slices.Contains(m.Roles, policy.Admin) }

// FoldName gives a person's name its one spelling, so that Dana and dana are the same person.
func FoldName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// Status is active, invited or disabled.
func (m Member) Status() string {
	switch {
	case m.Disabled:
		return "disabled"
	case m.Joined:
		return "active"
	default:
		return "invited"
	}
}
