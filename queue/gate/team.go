package gate

import (
	"slices"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
)

// checkNoTeam refuses a call with no approval if the rules give its action to a team.
func (c *call) checkNoTeam() error {
	route := c.ruling.Route
	if route.Team == "" {
		return nil
	}
	const format = "rule %s requires an approval from the team %s for %s; ask for a review, and send its id as review_id"
	refusal := conflict("approval_required", format, route.Rule, route.Team, c.terms.Name)
	return refusal.With("rule", route.Rule).With("team", route.Team)
}

// checkTeam refuses people's approval unless they gave it for the team that the rules name for the real call.
// A review can have gone elsewhere because it lacked what only the gate is told, or because the policy has changed.
func (c *call) checkTeam() error {
	route := c.ruling.Route
	gaveIt := c.approval.Decision.Team
	if route.Team == "" || gaveIt == route.Team {
		return nil
	}
	given := "with no team"
	if gaveIt != "" {
		given = "for the team " + gaveIt
	}
	const format = "rule %s gives this call to the team %s, and that review was approved %s; " +
		"ask again under a new key, with team set to %[2]s"
	refusal := c.refuseApproval("approval_required", format, route.Rule, route.Team, given)
	return refusal.With("rule", route.Rule).With("team", route.Team)
}

// standIns lists the teams that the approval was escalated to, and that the rules for the real call also let decide.
func (c *call) standIns() []string {
	route := c.ruling.Route
	if route.Team == "" {
		return c.approval.EscalatedTo
	}
	return slices.DeleteFunc(slices.Clone(c.approval.EscalatedTo), func(team string) bool {
		return !route.EscalatesTo(team)
	})
}

// qualifiedVoters says whose votes count now, under what the approval and the real call ask for together.
func (c *call) qualifiedVoters() (map[string]bool, error) {
	asked := review.Review{Project: c.Stream()}
	asked.Roles = slices.Concat(c.approval.Roles, c.ruling.Roles)
	asked.Team = c.ruling.Route.Team
	asked.EscalatedTo = c.standIns()
	return asked.Qualified(c, policy.Approve, c.Now())
}
