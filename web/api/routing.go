package api

import (
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/review"
)

func (a *API) routeEscalation() {
	route(a, op{
		route:   "POST /reviews/{id}/escalate",
		id:      "escalate-review",
		tag:     reviewsTag,
		summary: "Take a review's next escalation step now",
		detail: "Takes the personal token of somebody who may decide it. The same request again changes nothing. " +
			"Refusals: 409 no_step_left, revision_changed, already_decided, expired; 403 forbidden, self_approval.",
	}, a.escalateReview)
}

func (a *API) escalateReview(c *call, p ByID, escalation review.Escalation) (review.Document, error) {
	return a.answerReview(a.q.Reviews.Escalate(c.ctx, c.actor, p.ID, escalation))
}

func (a *API) routeBudgetTeam(tag string) {
	route(a, op{
		route:   "PUT /budgets/{name}/team",
		id:      "set-budget-team",
		tag:     tag,
		summary: "Give a budget to a team, or to none",
		detail:  "It takes an admin. The budget's pending reviews go to the new team.",
	}, a.setBudgetTeam)
}

type budgetTeamRequest struct {
	// This is a pointer so that a request which forgets the field does not open the budget to every owner.
	Team *string `json:"team" doc:"An empty name lets every budget owner answer for it."`
}

func (a *API) setBudgetTeam(c *call, p ByBudget, request budgetTeamRequest) (budget.Document, error) {
	if request.Team == nil {
		return budget.Document{}, problem.Field("team", `is required; send "" for none`)
	}
	detail, err := a.q.Budgets.SetTeam(c.ctx, c.actor, p.Name, *request.Team)
	if err != nil {
		return budget.Document{}, err
	}
	return detail.Document(a.q.PublicURL), nil
}
