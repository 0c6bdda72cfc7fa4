package client

import (
	"context"
	"net/http"
	"time"
)

// EscalationStep is a team that will be able to decide a review, unless somebody decides it first.
type EscalationStep struct {
	Team string    `json:"team"`
	At   time.Time `json:"at"`
}

// Escalation takes a review's next step early. All of it is optional.
type Escalation struct {
	// Team is that of the review's NextEscalation, as you read it. It is needed to take a second step yourself.
	Team string `json:"team,omitempty"`
	Note string `json:"note,omitempty"`
}

// Escalate lets the next team decide a review too. It takes the personal token of somebody who may decide it.
func (c *Client) Escalate(ctx context.Context, id string, e Escalation) (Review, error) {
	return c.changeReview(ctx, id, "/escalate", e)
}

// SetBudgetTeam gives a budget to a team, or to none if team is empty. It takes an admin's personal token.
func (c *Client) SetBudgetTeam(ctx context.Context, budget, team string) (Budget, error) {
	body := map[string]string{"team": team}
	return call[Budget](ctx, c, request{method: http.MethodPut, path: budgetPath(budget) + "/team", body: body})
}
