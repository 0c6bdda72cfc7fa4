package api

import "github.com/sluice-console/sluice/queue/budget"

func (a *API) routeOnExhausted(tag string) {
	route(a, op{
		route:   "POST /budgets/{name}/on-exhausted",
		id:      "set-on-exhausted",
		tag:     tag,
		summary: "Choose what happens when a run reaches its ceiling",
		detail:  "With refuse, the gate answers 409 budget_exhausted and opens no review.",
	}, a.setOnExhausted)
}

type onExhaustedRequest struct {
	OnExhausted budget.OnExhausted `json:"on_exhausted" enum:"ask,refuse"`
}

func (a *API) setOnExhausted(c *call, p ByBudget, request onExhaustedRequest) (budget.Document, error) {
	detail, err := a.q.Budgets.SetOnExhausted(c.ctx, c.actor, p.Name, request.OnExhausted)
	if err != nil {
		return budget.Document{}, err
	}
	return detail.Document(a.q.PublicURL), nil
}
