package account

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice-console/sluice/store"
)

// TeamJoined records that a member of a project is in one of its teams. For somebody who was in the team
// already, it records a new end date.
type TeamJoined struct {
	Project string    `json:"project"`
	Person  string    `json:"person"`
	Team    string    `json:"team"`
	Until   time.Time `json:"until,omitzero"`
}

// TeamLeft records that a member was taken out of a team. No event marks the passing of an end date.
type TeamLeft struct {
	Project string `json:"project"`
	Person  string `json:"person"`
	Team    string `json:"team"`
}

// WentAway records that a member does not count as present in a project until a time.
type WentAway struct {
	Project string    `json:"project"`
	Person  string    `json:"person"`
	Until   time.Time `json:"until"`
}

// CameBack records that a member is back before the time that they gave.
type CameBack struct {
	Project string `json:"project"`
	Person  string `json:"person"`
}

func (TeamJoined) EventType() string { return "person.team_joined" }
func (TeamLeft) EventType() string   { return "person.team_left" }
func (WentAway) EventType() string   { return "person.went_away" }
func (CameBack) EventType() string   { return "person.came_back" }

func (e TeamJoined) Describe() string {
	joined := "put " + e.Person + " in the team " + e.Team
	if e.Until.IsZero() {
		return joined
	}
	return joined + " until " + InUTC(e.Until)
}
func (e TeamLeft) Describe() string { return "took " + e.Person + " out of the team " + e.Team }
func (e WentAway) Describe() string { return "marked " + e.Person + " away until " + InUTC(e.Until) }
func (e CameBack) Describe() string { return "marked " + e.Person + " as back" }

// InUTC words the end of a membership or an absence for a reader whose time zone is not known.
func InUTC(at time.Time) string { return at.UTC().Format("2006-01-02 15:04 MST") }

// registerTeams keeps teams and absences in the member's row, so that they end when the person leaves the project.
func registerTeams(schema *store.Schema) {
	store.Project(schema, func(w store.Writer, _ store.Event, e TeamJoined) error {
		return replaceMembership(w, e.Project, e.Person, e.Team, Membership{Team: e.Team, Until: e.Until})
	})
	store.Project(schema, func(w store.Writer, _ store.Event, e TeamLeft) error {
		return replaceMembership(w, e.Project, e.Person, e.Team)
	})
	const setAway = "UPDATE memberships SET away_until = ? WHERE project = ? AND person = ?"
	store.Project(schema, func(w store.Writer, _ store.Event, e WentAway) error {
		return w.Exec(setAway, e.Until, e.Project, e.Person)
	})
	store.Project(schema, func(w store.Writer, _ store.Event, e CameBack) error {
		return w.Exec(setAway, time.Time{}, e.Project, e.Person)
	})
}

// replaceMembership drops a member's membership of a team, and stores its replacement if there is one.
func replaceMembership(w store.Writer, project, person, team string, replacement ...Membership) error {
	member, _, err := findMember(w, project, person)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(member.Teams, func(m Membership) bool { return m.Team == team })
	teams := append([]Membership{}, others...) // An empty list must be stored as [], like the column's default.
	teams = append(teams, replacement...)
	slices.SortFunc(teams, func(a, b Membership) int { return cmp.Compare(a.Team, b.Team) })
	return w.Exec("UPDATE memberships SET teams = ? WHERE project = ? AND person = ?", store.JSON(teams), project, person)
}
