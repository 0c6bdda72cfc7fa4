package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue"
)

type untilFlag struct {
	Until string `placeholder:"DATE" help:"The last day in the team, such as 2027-03-31, or an exact time."`
}

// memberships gives each team the end that --until names. The command line accepts a team that the policy does not
// define, so that people can be added first, and points it out in case it is a slip.
func (f untilFlag) memberships(
	ctx context.Context, q *queue.Queue, admin policy.Actor, teams ...string,
) ([]account.Membership, error) {
	if f.Until != "" && len(teams) == 0 {
		return nil, problem.Field("--until", "ends a place in a team, so it needs --team")
	}
	rules, err := q.Policies.InForce(ctx, admin)
	if err != nil {
		return nil, err
	}
	var memberships []account.Membership
	for _, team := range teams {
		until, err := account.ParseEnd("--until", f.Until, rules.ZoneOf(team))
		if err != nil {
			return nil, err
		}
		if !rules.HasTeam(team) {
			say("The policy has no team %q, so no review goes to it yet%s.", team, words.DidYouMean(team, rules.TeamNames()))
		}
		memberships = append(memberships, account.Membership{Team: team, Until: until})
	}
	return memberships, nil
}

type userSetTeamsCommand struct {
	personFlags
	Team []string `xor:"teams" required:"" help:"The teams, such as support,finance. One that they are in already keeps its end."`
	None bool     `xor:"teams" required:"" help:"Take them out of every team."`
}

func (c userSetTeamsCommand) Run(ctx context.Context) error {
	return c.administer(ctx, func(q *queue.Queue, admin policy.Actor) error {
		member, err := q.Accounts.Member(ctx, admin, c.Name)
		if err != nil {
			return err
		}
		if _, err := (untilFlag{}).memberships(ctx, q, admin, c.Team...); err != nil {
			return err
		}
		if err := q.Accounts.SetTeams(ctx, admin, c.Name, member.Choosing(c.Team, q.Store.Now())); err != nil {
			return err
		}
		return sayTeams(ctx, q, admin, c.Name)
	})
}

type userJoinTeamCommand struct {
	personFlags
	Team string `arg:""`
	untilFlag
}

func (c userJoinTeamCommand) Run(ctx context.Context) error {
	return c.administer(ctx, func(q *queue.Queue, admin policy.Actor) error {
		memberships, err := c.memberships(ctx, q, admin, c.Team)
		if err != nil {
			return err
		}
		if err := q.Accounts.JoinTeam(ctx, admin, c.Name, memberships[0]); err != nil {
			return err
		}
		return sayTeams(ctx, q, admin, c.Name)
	})
}

type userLeaveTeamCommand struct {
	personFlags
	Team string `arg:""`
}

func (c userLeaveTeamCommand) Run(ctx context.Context) error {
	return c.administer(ctx, func(q *queue.Queue, admin policy.Actor) error {
		member, err := q.Accounts.Member(ctx, admin, c.Name)
		if err != nil {
			return err
		}
		if now := q.Store.Now(); !member.InTeam(c.Team, now) {
			return fmt.Errorf("%s is not in the team %q%s", member.Name, c.Team, words.DidYouMean(c.Team, member.TeamsAt(now)))
		}
		if err := q.Accounts.LeaveTeam(ctx, admin, c.Name, c.Team); err != nil {
			return err
		}
		return sayTeams(ctx, q, admin, c.Name)
	})
}

// sayTeams says which teams a person is in now.
func sayTeams(ctx context.Context, q *queue.Queue, admin policy.Actor, name string) error {
	member, err := q.Accounts.Member(ctx, admin, name)
	if err != nil {
		return err
	}
	if teams := teamsInWords(member, q.Store.Now()); teams != "" {
		say("%s is now in %s.", member.Name, teams)
	} else {
		say("%s is now in no team.", member.Name)
	}
	return nil
}

func teamsInWords(member account.Member, now time.Time) string {
	var teams []string
	for _, held := range member.MembershipsAt(now) {
		if held.Until.IsZero() {
			teams = append(teams, held.Team)
		} else {
			teams = append(teams, held.Team+" (until "+account.InUTC(held.Until)+")")
		}
	}
	return strings.Join(teams, ", ")
}

// peopleRows is the table of sluice user list. It has a column of teams only if somebody is in one.
func peopleRows(members []account.Member, now time.Time) [][]string {
	withTeams := slices.ContainsFunc(members, func(m account.Member) bool { return len(m.TeamsAt(now)) > 0 })
	rows := [][]string{{"NAME", "ROLES", "STATUS"}}
	if withTeams {
		rows[0] = append(rows[0], "TEAMS")
	}
	for _, member := range members {
		row := []string{member.Name, policy.JoinRoles(member.Roles), member.Status()}
		if member.IsAway(now) {
			row[2] += ", away until " + account.InUTC(member.AwayUntil)
		}
		if withTeams {
			row = append(row, teamsInWords(member, now))
		}
		rows = append(rows, row)
	}
	return rows
}
