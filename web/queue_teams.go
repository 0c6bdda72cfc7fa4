package web

import (
	"maps"
	"slices"

	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/queue/review"
)

// allTeams lists the empty name, for the reviews with no team, and then the policy's teams.
func (v *visit) allTeams() []string {
	return append([]string{""}, slices.Sorted(maps.Keys(v.frame.Policy.Teams))...)
}

// shownTeams are those of the open team tab, as a review.Filter takes them.
func (v *visit) shownTeams() []string { return v.frame.TeamsAt(v.frame.Team) }

// shownPressure reads the load on the teams of the open tab, for its banners.
func (s *Server) shownPressure(v *visit) ([]pressure.Status, error) {
	teams := slices.DeleteFunc(v.allTeams(), func(team string) bool {
		// A team with nothing waiting can be held back only by hand, which its last reading shows.
		isIdle := v.frame.Counts.Backlog.Count([]string{team}) == 0 &&
			s.q.Pressure.For(team).Latest(v.actor.Project).Level == pressure.Open
		return !review.Lane(team).IsFor(v.shownTeams()) || (isIdle && len(v.shownTeams()) == 0 && team != "")
	})
	return s.q.Pressure.Statuses(v.ctx, v.actor, teams)
}

// postedTeam is the team that a form of the Load page was for. It has no default, so that a change of the person's
// teams cannot turn the form to another.
func (v *visit) postedTeam() string {
	if team := v.field("team"); team != review.NoTeam {
		return team
	}
	return ""
}

// loadTeam is the team whose load the address asks for, or else the person's first. It is empty for no team.
func (v *visit) loadTeam() string {
	if named := review.TeamsNamed(v.field("team")); named != nil {
		return named[0]
	}
	if own := v.frame.OwnTeams(); len(own) > 1 {
		return own[1] // The first stands for the reviews with no team.
	}
	return ""
}
