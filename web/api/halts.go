package api

import "github.com/sluice-console/sluice/queue/gate"

func (a *API) routeHalts() {
	route(a, op{
		route:    "POST /halts",
		id:       "halt",
		tag:      gateTag,
		summary:  "Stop all new actions for a root trace, a run, a vendor, an agent or the project",
		statuses: creates,
		detail:   "With none of those, it halts the whole project. What is already halted gives that halt (200).",
	}, a.halt)
	route(a, op{route: "GET /halts", id: "list-halts", tag: gateTag, summary: "List the halts in force"}, a.listHalts)
	route(a, op{route: "DELETE /halts/{id}", id: "lift-halt", tag: gateTag, summary: "Lift a halt"}, a.liftHalt)
	route(a, op{
		route:   "GET /breakers",
		id:      "list-breakers",
		tag:     gateTag,
		summary: "List the breakers that are open",
	}, a.listBreakers)
	route(a, op{
		route:   "POST /breakers/close",
		id:      "close-breaker",
		tag:     gateTag,
		summary: "Close a vendor's breaker without waiting for probes",
	}, a.closeBreaker)
}

type haltReceipt struct {
	gate.Halt
	Warning string `json:"warning,omitempty" doc:"Set if the project has never seen the run, vendor or trace. The halt is in force all the same."`
}

func (a *API) halt(c *call, _ none, request gate.HaltRequest) (haltReceipt, error) {
	// A script that is stopping something must not fail because it gave no reason.
	if request.Reason == "" {
		request.Reason = "no reason was given"
	}
	halt, created, err := a.q.Gate.Halt(c.ctx, c.actor, request)
	c.createdIf(created)
	if err != nil {
		return haltReceipt{}, err
	}
	return haltReceipt{Halt: halt, Warning: a.q.HaltWarning(c.ctx, c.actor, halt)}, nil
}

func (a *API) listHalts(c *call, query Paged, _ none) (list[gate.Halt], error) {
	page, err := a.q.Gate.Halts(c.ctx, c.actor, query.paging())
	if err != nil {
		return list[gate.Halt]{}, err
	}
	return listOf(page, func(halt gate.Halt) gate.Halt { return halt }), nil
}

func (a *API) liftHalt(c *call, p ByID, _ none) (gate.Halt, error) {
	return a.q.Gate.Lift(c.ctx, c.actor, p.ID)
}

func (a *API) listBreakers(c *call, query PagedLong, _ none) (list[gate.Breaker], error) {
	page, err := a.q.Gate.BreakerPage(c.ctx, c.actor, query.paging())
	if err != nil {
		return list[gate.Breaker]{}, err
	}
	return listOf(page, func(breaker gate.Breaker) gate.Breaker { return breaker }), nil
}

type closeBreakerRequest struct {
	Vendor string `json:"vendor"`
}

func (a *API) closeBreaker(c *call, _ none, request closeBreakerRequest) (gate.Breaker, error) {
	return gate.Breaker{Vendor: request.Vendor}, a.q.Gate.CloseBreaker(c.ctx, c.actor, request.Vendor)
}
