package api

import "github.com/sluice-console/sluice/queue/review"

func (a *API) routeErase() {
	route(a, op{
		route:   "POST /reviews/{id}/erase",
		id:      "erase-review",
		tag:     reviewsTag,
		summary: "Erase a review's content for good",
		detail: "Takes an admin. The summary, arguments, evidence and metadata go, " +
			"with the files that no other review names. A pending review or an unused approval is cancelled. " +
			"409 still_needed while its action is running or unknown, or while a review of another kind is pending.",
	},
		a.eraseReview)
}

type erasureRequest struct {
	Reason string `json:"reason" doc:"It stays in the log, so it must not repeat what is erased."`
}

func (a *API) eraseReview(c *call, p ByID, request erasureRequest) (review.Document, error) {
	return a.answerReview(a.q.Erase(c.ctx, c.actor, p.ID, request.Reason))
}
