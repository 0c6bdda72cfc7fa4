package api

import "github.com/sluice-console/sluice/queue"

func (a *API) routeDecisions() {
	route(a, op{
		route:   "GET /decisions",
		id:      "list-decisions",
		tag:     reviewsTag,
		summary: "Report who decided what, and whether it then ran",
		detail:  "One item for each closed review, latest first. Erasing a review leaves its item whole.",
	}, a.listDecisions)
}

type decisionsQuery struct {
	ReviewFilters
	Paged
}

func (a *API) listDecisions(c *call, query decisionsQuery, _ none) (list[queue.Decision], error) {
	page, err := a.q.Decisions(c.ctx, c.actor, query.filter(query.paging()))
	if err != nil {
		return list[queue.Decision]{}, err
	}
	return listOf(page, func(d queue.Decision) queue.Decision { return d }), nil
}
