package api

import "github.com/sluice-console/sluice/queue/review"

func (a *API) routeAllowances() {
	route(a, op{
		route:   "GET /allowances",
		id:      "list-allowances",
		tag:     reviewsTag,
		summary: "List allowances, with what is left of each",
		detail: "Latest first. A person gives one with allow, as they approve a review. " +
			"With q, a page may be short and still have a next.",
	}, a.listAllowances)
	route(a, op{
		route:   "GET /allowances/{id}",
		id:      "get-allowance",
		tag:     reviewsTag,
		unpaged: true,
		summary: "Read an allowance",
	}, a.getAllowance)
	route(a, op{
		route:   "DELETE /allowances/{id}",
		id:      "revoke-allowance",
		tag:     reviewsTag,
		summary: "Revoke an allowance and its unused approvals",
		detail:  "It takes its giver, an approver or an operator. An allowance that is over already stays as it is.",
	}, a.revokeAllowance)
}

type allowanceQuery struct {
	State string `query:"state" doc:"in_force by default: those that have neither expired nor been ended. Or all."`
	RunID string `query:"run_id"`
	Words string `query:"q" doc:"Words to find in the action name, run, agent, giver or the first review's title."`
	Paged
}

func (a *API) listAllowances(c *call, query allowanceQuery, _ none) (list[review.AllowanceDocument], error) {
	filter := review.AllowanceFilter{State: query.State, RunID: query.RunID, Words: query.Words, Paging: query.paging()}
	page, err := a.q.Reviews.Allowances(c.ctx, c.actor, filter)
	if err != nil {
		return list[review.AllowanceDocument]{}, err
	}
	return listOf(page, a.allowanceDocument), nil
}

func (a *API) getAllowance(c *call, p ByID, _ none) (review.AllowanceDocument, error) {
	found, err := a.q.Reviews.Allowance(c.ctx, c.actor, p.ID)
	return a.allowanceDocument(found), err
}

func (a *API) revokeAllowance(c *call, p ByID, _ none) (review.AllowanceDocument, error) {
	revoked, err := a.q.Reviews.RevokeAllowance(c.ctx, c.actor, p.ID)
	return a.allowanceDocument(revoked), err
}

func (a *API) allowanceDocument(detail review.AllowanceDetail) review.AllowanceDocument {
	return detail.Document(a.q.Store.Now())
}
