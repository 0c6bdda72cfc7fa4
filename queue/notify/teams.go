package notify

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// noticeWithTeams is noticeOf, with the teams that the event concerns and whether it is private to them.
func (s *Service) noticeWithTeams(r store.Reader, e store.Event, rules *policy.Policy) (notice, error) {
	n, err := noticeOf(r, s.store.Schema(), e, rules.Currency)
	if err != nil {
		return n, err
	}
	// Actions and budgets make most of a log, and as a rule no route wants their events.
	if n.Kind == "" && rules.Notifications.Covers(e.Type) {
		if err := n.aboutOtherWork(r, e); err != nil && !problem.Is(err, problem.NotFound) {
			return n, err
		}
	}
	audience, err := store.AudienceOfEvent(r, e)
	if err != nil {
		return n, err
	}
	if len(audience) > 0 && n.Kind == "" {
		n.Teams = policy.TeamsIn(audience)
	}
	// A review may not yet have caught up with a policy that has made its team private.
	n.Private = n.Private || len(audience) > 0 || (n.Kind != "" && rules.IsPrivate(n.team))
	err = n.aboutOwner(r, rules.Notifications.Routes, s.store.Now())
	return n, err
}

// aboutMove makes a call of the event that brings a waiting review to another team, for which it is as good as new.
// Any other review.routed only informs, and so does a move that a later one has overtaken.
func (n *notice) aboutMove(e store.Event, asked review.Review) error {
	var routed review.Routed
	if e.Type != routed.EventType() {
		return nil
	}
	if err := json.Unmarshal(e.Data, &routed); err != nil {
		return err
	}
	if routed.Moved && routed.Team == asked.Team {
		n.StandsFor = review.Opened{}.EventType()
	} else {
		n.effect = informs
	}
	return nil
}

// stillEscalated lists the teams to which an earlier round was escalated, and which can decide this one.
func stillEscalated(round review.Review) []string {
	return slices.DeleteFunc(slices.Clone(round.Inherited.Routing.EscalatedTo), func(team string) bool {
		return !slices.Contains(round.EscalatedTo, team)
	})
}

// aboutTeams notes whose a review is. Its opening concerns the teams that it starts with, and an escalation its own
// team and the one that it adds. Any other event concerns every team that can decide.
func (n *notice) aboutTeams(e store.Event, asked review.Review) error {
	n.Category = asked.Category
	n.Action = asked.Action
	n.Private = asked.Private
	n.team = asked.Team
	teams := []string{asked.Team}
	switch e.Type {
	case review.Opened{}.EventType():
		// The end of the earlier round has called those teams off, and no step will call them again.
		if inherited := stillEscalated(asked); len(inherited) > 0 {
			teams = append(teams, inherited...)
			n.StandsFor = review.Escalated{}.EventType()
		}
	case review.Reopened{}.EventType():
	case review.Escalated{}.EventType():
		var escalated review.Escalated
		if err := json.Unmarshal(e.Data, &escalated); err != nil {
			return err
		}
		teams = append(teams, escalated.Team)
		n.message.Headline = "Review escalated to " + escalated.Team
	default:
		if n.StandsFor == "" { // A move is an opening.
			teams = append(teams, asked.EscalatedTo...)
		}
	}
	if asked.Private && !slices.Contains(asked.Audience, asked.Team) { // It is as private as the work that it asks about.
		teams = append(teams, asked.Audience...)
	}
	n.Teams = slices.DeleteFunc(teams, func(team string) bool { return team == "" })
	return nil
}

func (n *notice) aboutOtherWork(r store.Reader, e store.Event) error {
	switch {
	case strings.HasPrefix(e.Type, "action."):
		return n.aboutAction(r, e)
	case strings.HasPrefix(e.Type, "budget."):
		named, err := budget.Find(r, e.Stream, e.Subject)
		if err != nil {
			return err
		}
		n.belongsTo(named.Team())
	}
	return nil
}

// aboutAction gives an action the team and the category of its latest approval, if it had one.
func (n *notice) aboutAction(r store.Reader, e store.Event) error {
	action, err := gate.Find(r, e.Stream, e.Subject)
	if err != nil {
		return err
	}
	n.Action = action.Name
	n.irreversible = action.Irreversibility == risk.Irreversible
	for _, attempt := range slices.Backward(action.Attempts) {
		if attempt.ReviewID == "" {
			continue
		}
		approval, err := review.Find(r, e.Stream, attempt.ReviewID)
		if err != nil {
			return err
		}
		n.Category = approval.Category
		n.belongsTo(approval.Team)
		break
	}
	return nil
}

func (n *notice) belongsTo(team string) {
	if team != "" {
		n.team = team
		n.Teams = []string{team}
	}
}

// teamWarnings warns of a private team whose messages reach nobody, or more channels than was probably meant.
func teamWarnings(rules *policy.Policy) (warnings []string) {
	routes := rules.Notifications.Routes
	for _, team := range rules.TeamNames() {
		if !rules.IsPrivate(team) {
			continue
		}
		if !policy.Carries(routes, []string{team}) {
			warnings = append(warnings, "No route names the private team "+team+", so nobody is told of its reviews.")
		}
		for i, route := range routes {
			if len(route.Channels) == 0 && policy.Carries([]policy.Route{route}, []string{team}) {
				const format = "Route %d sends the private messages of %s to every channel that no route names."
				warnings = append(warnings, fmt.Sprintf(format, i+1, team))
			}
		}
	}
	return warnings
}
