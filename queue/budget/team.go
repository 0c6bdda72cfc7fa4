package budget

import (
	"context"
	"slices"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// TeamSet records which team's owners answer for a budget. With no team, every owner does.
type TeamSet struct {
	Team string `json:"team,omitempty"`
}

func (TeamSet) EventType() string { return "budget.team_set" }

func (e TeamSet) Describe() string {
	if e.Team == "" {
		return "opened the budget to every budget owner"
	}
	return "gave the budget to the team " + e.Team
}

// Team names the team whose owners answer for the budget. It is empty if every owner does.
func (b Budget) Team() string { return b.amended.Team }

// RequireTeam refuses a person outside the budget's team, if it has one. It does not look at roles.
func (b Budget) RequireTeam(actor policy.Actor) error {
	if b.Team() == "" || actor.InTeam(b.Team()) {
		return nil
	}
	const format = "only budget owners in the team %s may change budget %s, and %s is not a member"
	return problem.New(problem.Forbidden, "forbidden", format, b.Team(), b.Name, actor.Name).With("team", b.Team())
}

// IsOwner reports whether the actor can authorize money in the budget, and need not ask for it.
func (b Budget) IsOwner(actor policy.Actor) bool {
	return actor.IsPerson() && actor.Can(policy.OwnBudgets) && b.RequireTeam(actor) == nil
}

// SetTeam gives a budget to a team, or to none. Its pending questions go with it. It takes an admin, since an owner
// could otherwise take another team's budget. The caller may say which team it had seen.
func (s *Service) SetTeam(ctx context.Context, actor policy.Actor, name, team string) (detail Detail, err error) {
	err = s.guard.Do(ctx, actor, policy.Administer, func(tx *store.Tx, _ policy.Actor) error {
		b, err := Find(tx, tx.Stream(), name)
		if err != nil {
			return err
		}
		if b.Team() != team {
			if err := tx.RequireSeen(b.Team(), "the budget's team has changed since you read it; check it"); err != nil {
				return err
			}
		}
		if err := s.setTeam(tx, b, team); err != nil {
			return err
		}
		detail, err = ReadDetail(tx, tx.Stream(), name, tx.Now())
		return err
	})
	return detail, err
}

func (s *Service) setTeam(tx *store.Tx, b Budget, team string) error {
	if b.Team() == team {
		return nil
	}
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return err
	}
	if err := rules.CheckTeam("team", team); err != nil {
		return err
	}
	if err := tx.Append(b.Name, TeamSet{Team: team}); err != nil {
		return err
	}
	// Any question beyond the limit follows the budget at its next vote, or at the sweep's next pass.
	const query = "SELECT review_id FROM budget_questions WHERE project = ? AND budget = ? AND pending = 1 LIMIT ?"
	pending, err := store.All(tx, store.Column[string], query, b.Project, b.Name, mostWithdrawnAtOnce)
	if err != nil {
		return err
	}
	for _, id := range pending {
		if _, err := s.reviews.Reroute(tx, id); err != nil {
			return err
		}
	}
	s.reviews.RerouteSoon(b.Project)
	return nil
}

// teamOnCreation gives a new budget the team of its request. A repeated request may leave the team out, but it cannot
// name another.
func (s *Service) teamOnCreation(tx *store.Tx, request Request, created bool) error {
	b, err := Find(tx, tx.Stream(), request.Name)
	switch {
	case err != nil:
		return err
	case created:
		return s.setTeam(tx, b, request.Team)
	case request.Team != "" && request.Team != b.Team():
		const format = "budget %s exists, and does not belong to that team; an admin can change its team"
		return problem.New(problem.Invalid, "key_reused", format, b.Name).At("team")
	default:
		return nil
	}
}

// TeamOf implements review.Assigner.
func (kind) TeamOf(r store.Reader, asked review.Review) (string, error) {
	b, err := Find(r, asked.Project, asked.About)
	return b.Team(), err
}

func (s *Service) registerTeams(schema *store.Schema) {
	store.Project(schema, applyTeamSet)
	store.React(schema, s.routeQuestion)
	s.policies.BeforeDroppingTeams(refuseDroppedTeams)
}

func applyTeamSet(w store.Writer, e store.Event, c TeamSet) error {
	b, err := Find(w, e.Stream, e.Subject)
	if err != nil {
		return err
	}
	b.amended.Team = c.Team
	return b.saveAmendments(w)
}

// routeQuestion gives each new question to its budget's team, in the command that opened it.
func (s *Service) routeQuestion(tx *store.Tx, e store.Event, opened review.Opened) error {
	if opened.Kind != review.Budget {
		return nil
	}
	return s.reviews.RouteOpened(tx, e.Subject)
}

// refuseDroppedTeams keeps a policy from dropping a team that an open budget belongs to.
func refuseDroppedTeams(tx *store.Tx, dropped []string) error {
	budgets, err := store.All(tx, scanBudget, selectBudgets+`amendments LIKE '%"team":%' ORDER BY name`, tx.Stream())
	if err != nil {
		return err
	}
	for _, b := range budgets {
		if !b.IsClosed() && slices.Contains(dropped, b.Team()) {
			const format = "must keep %s, which budget %s belongs to; first give that budget another team, or none"
			return problem.Field("teams", format, b.Team(), b.Name).With("team", b.Team())
		}
	}
	return nil
}
