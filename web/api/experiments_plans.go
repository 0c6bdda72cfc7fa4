package api

import "github.com/sluice-console/sluice/queue/experiment"

func (a *API) routePlans() {
	route(a, op{
		route:    "POST /plans",
		id:       "send-plan",
		tag:      experimentsTag,
		summary:  "Send a plan for approval",
		statuses: creates,
		accepts:  experimentFiles,
		detail: "The body is the plan's file. The same content again is 200, " +
			"and a superseded revision then returns to the queue. People approve it through its review.",
	}, a.sendPlan)
	route(a, op{route: "GET /plans", id: "list-plans", tag: experimentsTag, summary: "List plans"}, a.listPlans)
	route(a, op{
		route:   "GET /plans/{id}",
		id:      "get-plan",
		tag:     experimentsTag,
		summary: "Read where a plan stands",
	}, a.getPlan)
	route(a, op{
		route:   "GET /plans/{id}/revisions",
		id:      "list-plan-revisions",
		tag:     experimentsTag,
		summary: "List a plan's revisions, newest first",
	}, a.listRevisions)
	route(a, op{
		route:   "GET /plans/{id}/revisions/{revision}",
		id:      "get-plan-revision",
		tag:     experimentsTag,
		summary: "Read a revision, or ask whether a digest is approved",
		detail:  "Only the state approved allows a run. A digest that was never sent is 404.",
	}, a.getRevision)
}

func (a *API) sendPlan(c *call, _ none, body rawBody) (experiment.ProposalDocument, error) {
	file, err := c.file(body)
	if err != nil {
		return experiment.ProposalDocument{}, err
	}
	proposal, created, err := a.q.Experiments.SendPlan(c.ctx, c.actor, file)
	c.createdIf(created)
	return documentOf(a.console(c), proposal, err)
}

func (a *API) listPlans(c *call, p Paged, _ none) (list[experiment.PlanDocument], error) {
	page, err := a.q.Experiments.Plans(c.ctx, c.actor, p.paging())
	return documentsOf(a.console(c), page, err)
}

func (a *API) getPlan(c *call, p ByID, _ none) (experiment.PlanDocument, error) {
	status, err := a.q.Experiments.Plan(c.ctx, c.actor, c.unescaped(p.ID))
	return documentOf(a.console(c), status, err)
}

type revisionsQuery struct {
	ByID
	Paged
}

func (a *API) listRevisions(c *call, p revisionsQuery, _ none) (list[experiment.RevisionDocument], error) {
	page, err := a.q.Experiments.Revisions(c.ctx, c.actor, c.unescaped(p.ID), p.paging())
	return documentsOf(a.console(c), page, err)
}

type byRevision struct {
	ByID
	Revision string `path:"revision" doc:"Its number or its digest."`
}

func (a *API) getRevision(c *call, p byRevision, _ none) (experiment.ProposalDocument, error) {
	proposal, err := a.q.Experiments.Proposal(c.ctx, c.actor, c.unescaped(p.ID), c.unescaped(p.Revision))
	return documentOf(a.console(c), proposal, err)
}
