package review

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
)

// Assigner is a Kind whose reviews get their team from what they are about, since no rule applies to them.
// Its slice calls Service.RouteOpened when it has opened one, and Service.Reroute when their team changes.
type Assigner interface {
	// TeamOf names the team that decides the review now. It is empty if there is none.
	TeamOf(r store.Reader, review Review) (string, error)
}

// Reroute is FindCurrent, and then holds a pending review to the policy and the people as they are now. It may give
// the review another team, escalate it, or record that it is stranded.
func (s *Service) Reroute(tx *store.Tx, id string) (Review, error) {
	review, err := FindCurrent(tx, id)
	if err != nil {
		return Review{}, err
	}
	review, err = s.followPolicy(tx, review)
	if err != nil {
		return Review{}, err
	}
	return s.checkPresence(tx, review)
}

// RouteOpened gives a review of an Assigner its first team, in the command that opened it.
func (s *Service) RouteOpened(tx *store.Tx, id string) error {
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil || !rules.Routes() {
		return err
	}
	review, err := Find(tx, tx.Stream(), id)
	if err != nil {
		return err
	}
	first, err := s.routingNow(tx, rules, review, tx.Now())
	if err != nil {
		return err
	}
	review, err = recordRouting(tx, review, first)
	if err != nil {
		return err
	}
	_, err = s.checkPresence(tx, review)
	return err
}

// followPolicy records the routing that the policy in force gives a pending review.
func (s *Service) followPolicy(tx *store.Tx, review Review) (Review, error) {
	if review.State != Pending {
		return review, nil
	}
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil || !rules.Routes() {
		return review, err
	}
	next, err := s.routingNow(tx, rules, review, tx.Now())
	if err != nil {
		return Review{}, err
	}
	if next.Team != review.Team {
		next.Moved = true
		next.NewRevision = review.Kind.FromAgent() || review.Team != "" || len(review.Votes) > 0
		// The new team must see the quorum that it has to meet. A denial is left for the next vote to meet.
		if _, err := s.tighten(tx, review); err != nil && !isRefusal(err) {
			return Review{}, err
		}
	}
	review, err = recordRouting(tx, review, next)
	if err != nil {
		return Review{}, err
	}
	return settleSteps(tx, review)
}

func isRefusal(err error) bool {
	refusal, isProblem := problem.As(err)
	return isProblem && refusal.Kind != problem.Unavailable
}

// routingNow works out a pending review's routing under the policy in force. It writes nothing.
func (s *Service) routingNow(r store.Reader, rules policy.InForce, review Review, now time.Time) (Routed, error) {
	if assigner, assigns := s.kinds[review.Kind].(Assigner); assigns {
		team, err := assigner.TeamOf(r, review)
		return review.routedBy(rules.Policy, policy.Assignment{Team: team, Private: rules.IsPrivate(team)}, now), err
	}
	underFastClock := review.RoutedAt.After(now)
	if !review.Kind.FromAgent() || (rules.Version == review.PolicyVersion && !underFastClock) {
		next := review.routed()
		next.schedule(rules.Policy)
		return next, nil
	}
	content, found, err := readContent(r, review, review.Body)
	if err != nil || !found {
		return review.routed(), err
	}
	facts := review.factsAsStated(content)
	facts.Raised = review.Irreversibility
	route := rules.Evaluate(facts).Route
	if route.Rule == "" && review.Team != "" && route.Team != review.Team {
		route = review.keptIn(rules.Policy, route)
	}
	return review.routedBy(rules.Policy, route, now), nil
}

// keptIn leaves a review with its team when a newer policy names none. A newer policy can ask more of a review and
// never less. Otherwise any approver could decide it, or the team that its agent chose.
func (r Routing) keptIn(rules *policy.Policy, route policy.Assignment) policy.Assignment {
	route.Team = r.Team
	route.Rule = r.TeamRule
	route.Private = rules.IsPrivate(r.Team)
	if len(route.Steps) > 0 {
		return route
	}
	for _, team := range r.EscalatedTo {
		route.Steps = append(route.Steps, policy.Step{Team: team})
	}
	for _, step := range r.Steps {
		if rules.HasTeam(step.Team) {
			route.Steps = append(route.Steps, policy.Step{After: step.After, Team: step.Team})
		}
	}
	return route
}

// routeAgain records the routing of a review that has just been edited or reopened, and so has no votes.
func (s *Service) routeAgain(tx *store.Tx, review Review, next Routed) (Review, error) {
	review, err := recordRouting(tx, review, next)
	if err != nil {
		return Review{}, err
	}
	return s.settleRouting(tx, review)
}

// needsRerouting reports whether Reroute would change a pending review. It writes nothing. Unless the policy is new,
// it does not run the rules.
func (s *Service) needsRerouting(r store.Reader, review Review, on conditions, policyIsNew bool) (bool, error) {
	if policyIsNew {
		next, err := s.routingNow(r, on.rules, review, on.now)
		if err != nil || !next.equal(review.routed()) {
			return true, err
		}
	}
	return s.presenceEvent(review, on.members, on.now) != nil, nil
}

// conditions is all that routing depends on, outside the review itself.
type conditions struct {
	rules   policy.InForce
	members []account.Member
	now     time.Time
}

// refuseDroppedTeams keeps a policy from dropping a team that pending reviews belong to, or were escalated to.
func refuseDroppedTeams(tx *store.Tx, dropped []string) error {
	for _, team := range dropped {
		const query = `SELECT record FROM reviews
			WHERE project = ? AND state = 'pending' AND (team = ? OR record LIKE '%"escalated_to":%')`
		var holds bool
		visit := func(row store.Row) error {
			review, err := store.Record[Review](row)
			holds = review.Team == team || slices.Contains(review.EscalatedTo, team)
			if holds {
				return errListFull
			}
			return err
		}
		err := tx.Each(visit, query, tx.Stream(), team)
		if holds {
			return problem.Field("teams", "must keep %s, which still has pending reviews; "+
				"decide them, or first apply a policy whose rules give them to another team", team).With("team", team)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
