package notify

import (
	"fmt"
	"slices"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// aboutOwner notes whether a review's owner is told of an event, and whether anybody else is.
// The notice must already have its teams, and know whether it is private.
func (n *notice) aboutOwner(r store.Reader, routes []policy.Route, now time.Time) error {
	asked := n.review
	switch n.Type { // An escalation that has happened since has a message of its own.
	case review.Opened{}.EventType():
		asked.EscalatedTo = stillEscalated(asked)
	case review.Reopened{}.EventType():
		asked.EscalatedTo = nil
	}
	reach, err := asked.ReachAt(r, now)
	if err != nil {
		return err
	}
	n.Owner = reach.Owner
	// If privacy keeps the message from the owner's routes, the team's routes must still get it.
	n.OwnerOnly = reach.OwnerOnly && (!n.Private || policy.CarriesToOwner(routes, n.Owner, n.Teams))
	return nil
}

// ownerWarnings warns of a route for somebody who is not there. A policy may be saved before its people are added.
func ownerWarnings(r store.Reader, project string, routes []policy.Route) (warnings []string, err error) {
	for i, route := range routes {
		for _, owner := range route.Owners {
			_, found, err := account.EnabledMember(r, project, account.FoldName(owner))
			if err != nil {
				return nil, err
			}
			if !found {
				const format = "Route %d is for the agents of %s, who is disabled or not in this project."
				warnings = append(warnings, fmt.Sprintf(format, i+1, owner))
			}
		}
	}
	return warnings, nil
}

// unroutedOwnerWarnings warns of each owner whom no route names, since their agents' reviews skip every other route.
// It leaves out an owner who cannot approve: the usual routes then get the reviews.
func unroutedOwnerWarnings(r store.Reader, project string, routes []policy.Route, now time.Time) ([]string, error) {
	owners, err := account.AgentOwners(r, project, now)
	if err != nil {
		return nil, err
	}
	var warnings []string
	for _, owner := range owners {
		if slices.ContainsFunc(routes, func(route policy.Route) bool { return route.NamesOwner(owner) }) {
			continue
		}
		member, found, err := account.EnabledMember(r, project, owner)
		if err != nil {
			return nil, err
		}
		if found && member.Actor().Can(policy.Approve) {
			const format = "No route names the owner %[1]s, so no channel is told of the reviews that wait only for %[1]s. " +
				"Add a route with “owners: [%[1]s]”."
			warnings = append(warnings, fmt.Sprintf(format, owner))
		}
	}
	return warnings, nil
}
