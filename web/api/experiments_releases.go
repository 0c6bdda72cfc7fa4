package api

import "github.com/sluice-console/sluice/queue/experiment"

func (a *API) routeReleases() {
	route(a, op{
		route:   "GET /releases",
		id:      "list-releases",
		tag:     experimentsTag,
		summary: "List the releases that reports name",
		detail:  "The last to get a report comes first. A page holds at most 20.",
	}, a.listReleases)
	route(a, op{
		route:   "GET /releases/{release}",
		id:      "check-release",
		tag:     experimentsTag,
		summary: "Ask whether a release is qualified",
		detail:  "A release that no report names is 200 too, and is not qualified.",
	}, a.checkRelease)
	route(a, op{
		route:   "GET /findings",
		id:      "list-findings",
		tag:     experimentsTag,
		summary: "List findings, newest first",
	}, a.listFindings)
	route(a, op{
		route:   "GET /findings/{id}",
		id:      "get-finding",
		tag:     experimentsTag,
		summary: "Read a finding",
	}, a.getFinding)
	route(a, op{
		route:   "POST /findings/{id}/accept",
		id:      "accept-risk",
		tag:     experimentsTag,
		summary: "Accept a finding as a risk, for a time",
		detail: "Takes a personal token. It replaces any earlier acceptance. " +
			"A finding that a run has fixed is 409 already_fixed.",
	}, a.acceptRisk)
}

func (a *API) listReleases(c *call, p Paged, _ none) (list[experiment.ReleaseDocument], error) {
	page, err := a.q.Experiments.Releases(c.ctx, c.actor, p.paging())
	return documentsOf(a.console(c), page, err)
}

type byRelease struct {
	Release string `path:"release"`
}

func (a *API) checkRelease(c *call, p byRelease, _ none) (experiment.ReleaseDocument, error) {
	release, err := a.q.Experiments.Release(c.ctx, c.actor, c.unescaped(p.Release))
	return documentOf(a.console(c), release, err)
}

type findingsQuery struct {
	State  experiment.FindingState `query:"state" doc:"open (the default), accepted, fixed or all."`
	PlanID string                  `query:"plan_id"`
	Paged
}

func (a *API) listFindings(c *call, query findingsQuery, _ none) (list[experiment.FindingDocument], error) {
	page, err := a.q.Experiments.Findings(c.ctx, c.actor, experiment.FindingFilter{
		State:  query.State,
		PlanID: query.PlanID,
		Paging: query.paging(),
	})
	return documentsOf(a.console(c), page, err)
}

func (a *API) getFinding(c *call, p ByID, _ none) (experiment.FindingDocument, error) {
	finding, err := a.q.Experiments.Finding(c.ctx, c.actor, p.ID)
	return documentOf(a.console(c), finding, err)
}

func (a *API) acceptRisk(c *call, p ByID, acceptance experiment.Acceptance) (experiment.FindingDocument, error) {
	finding, err := a.q.Experiments.AcceptRisk(c.ctx, c.actor, p.ID, acceptance)
	return documentOf(a.console(c), finding, err)
}
