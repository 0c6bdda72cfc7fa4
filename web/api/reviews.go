package api

import (
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

const reviewsTag = "Reviews"

func (a *API) routeReviews() {
	route(a, op{
		route:    "POST /reviews",
		id:       "submit-review",
		tag:      reviewsTag,
		summary:  "Ask for an approval, or ask a question",
		statuses: creates,
		detail: "The same key and action is the same review (200). " +
			"The same key with another action or question is 422 key_reused. " +
			"With supersedes: 403 forbidden; 409 already_superseded, already_decided, approval_used. " +
			"While upstream is paused, a reversible review with no admission is 429 paused.",
	}, a.submitReview)
	route(a, op{
		route:   "GET /reviews",
		id:      "list-reviews",
		tag:     reviewsTag,
		summary: "List reviews",
		detail: "Pending reviews come in queue order, and others latest first. " +
			"A page of large reviews may be short and still have a next.",
	}, a.listReviews)
	route(a, op{
		route:   "GET /reviews/{id}",
		id:      "get-review",
		tag:     reviewsTag,
		unpaged: true,
		summary: "Read a review, or wait for its decision",
		detail:  "With wait, it answers as soon as the review is no longer pending, or when the wait ends.",
	}, a.getReview)
	route(a, op{
		route:   "POST /reviews/{id}/decision",
		id:      "decide-review",
		tag:     reviewsTag,
		summary: "Decide a review",
		detail: "Takes a personal token. The review stays pending while a quorum lacks votes. " +
			"Refusals: 409 already_decided, expired, revision_changed; 403 forbidden, self_approval.",
	}, a.decideReview)
	route(a, op{
		route:   "POST /reviews/decisions",
		id:      "decide-batch",
		tag:     reviewsTag,
		summary: "Decide a batch",
		detail: "For reversible approvals of one category. Each item has its own result; " +
			"individual_only marks one that cannot be batched.",
	}, a.decideBatch)
	route(a, op{
		route:   "POST /reviews/{id}/cancel",
		id:      "cancel-review",
		tag:     reviewsTag,
		summary: "Cancel a pending review or an unused approval",
	}, a.cancelReview)
	route(a, op{
		route:   "POST /reviews/{id}/reopen",
		id:      "reopen-review",
		tag:     reviewsTag,
		summary: "Put a closed review back in the queue",
		detail:  "One that a person rejected or answered can be reopened only by a person.",
	}, a.reopenReview)
	route(a, op{
		route:   "POST /reviews/{id}/claim",
		id:      "claim-review",
		tag:     reviewsTag,
		summary: "Tell colleagues that you are looking",
	}, a.claimReview)
	route(a, op{
		route:   "DELETE /reviews/{id}/claim",
		id:      "unclaim-review",
		tag:     reviewsTag,
		summary: "End your claim",
	}, a.unclaimReview)
	route(a, op{
		route:   "POST /reviews/{id}/comments",
		id:      "comment-on-review",
		tag:     reviewsTag,
		summary: "Add a comment",
	}, a.commentOnReview)
	route(a, op{
		route:   "GET /reviews/{id}/comments",
		id:      "list-comments",
		tag:     reviewsTag,
		summary: "List the comments, oldest first",
	}, a.listComments)
	a.routeEscalation()
	a.routeErase()
	a.routeDecisions()
	route(a, op{
		route:   "POST /runs/cancel",
		id:      "cancel-run",
		tag:     reviewsTag,
		summary: "Cancel a run's pending reviews and unused approvals",
	}, a.cancelRun)
	route(a, op{
		route:   "POST /agents/cancel-reviews",
		id:      "cancel-agent-reviews",
		tag:     reviewsTag,
		summary: "Cancel an agent's pending reviews",
		detail:  "It takes an operator. Approvals that people have given stay: a halt on the agent stops their use.",
	}, a.cancelAgent)
	route(a, op{
		route:   "PUT /inputs",
		id:      "set-input",
		tag:     reviewsTag,
		summary: "Make a version of an input current",
		detail: "Pending reviews and unused approvals that named another version become stale. " +
			"A version that was already superseded is 409 superseded.",
	}, a.setInput)
}

func (a *API) reviewDocument(detail review.Detail) review.Document {
	return detail.Document(a.q.PublicURL, a.q.Store.Now())
}

func (a *API) answerReview(detail review.Detail, err error) (review.Document, error) {
	if err != nil {
		return review.Document{}, err
	}
	return a.reviewDocument(detail), nil
}

func (a *API) submitReview(c *call, _ none, request review.Request) (review.Document, error) {
	if err := c.fillKey(&request.Key); err != nil {
		return review.Document{}, err
	}
	detail, created, err := a.q.Reviews.Submit(c.ctx, c.actor, request)
	c.createdIf(created)
	return a.answerReview(detail, err)
}

type reviewQuery struct {
	State review.State `query:"state" doc:"A state, closed for any but pending, or all. pending by default, or closed with decider."`
	ReviewFilters
	Paged
}

// ReviewFilters are the parameters that the list of reviews and the decisions report share.
type ReviewFilters struct {
	Kind     review.KindName `query:"kind"`
	Category string          `query:"category"`
	Team     string          `query:"team" doc:"The team that it belongs to or was escalated to, or - for the reviews that have no team."`
	RunID    string          `query:"run_id"`
	Key      string          `query:"key"`
	Words    string          `query:"q" doc:"Words to find in the title, key, action name, category, run or submitter."`

	Agent     string       `query:"agent" doc:"The name of the token or person that submitted it."`
	Owner     string       `query:"owner" doc:"The person whose agent submitted it."`
	Action    string       `query:"action" doc:"The action's whole name."`
	Decider   string       `query:"decider" doc:"A person whose vote stands on it."`
	Outcome   review.State `query:"outcome" doc:"How it ended: any state but pending."`
	MinAmount string       `query:"min_amount" doc:"The least budget_risk. A review that names none is left out."`
	MaxAmount string       `query:"max_amount" doc:"The most budget_risk. A review that names none is left out."`
	From      string       `query:"from" doc:"A time, or a date in UTC. A closed review counts by when it closed, and a pending one by when it was asked."`
	To        string       `query:"to" doc:"A time, which is not included, or a date, which is."`
}

func (f ReviewFilters) filter(paging store.Paging) review.Filter {
	filter := review.Filter{
		Category: f.Category,
		RunID:    f.RunID,
		Key:      f.Key,
		Words:    f.Words,
		Teams:    review.TeamsNamed(f.Team),
		Criteria: review.Criteria{
			Agent:     f.Agent,
			Owner:     f.Owner,
			Action:    f.Action,
			Decider:   f.Decider,
			Outcome:   f.Outcome,
			MinAmount: f.MinAmount,
			MaxAmount: f.MaxAmount,
			From:      f.From,
			To:        f.To,
		},
		Paging: paging,
	}
	if f.Kind != "" {
		filter.Kinds = []review.KindName{f.Kind}
	}
	return filter
}

func (a *API) listReviews(c *call, query reviewQuery, _ none) (list[review.Document], error) {
	filter := query.filter(query.paging())
	filter.State = query.State
	if err := a.q.Reviews.CheckTeams(c.ctx, c.actor, filter); err != nil {
		return list[review.Document]{}, err
	}
	page, err := a.q.Reviews.ListDetails(c.ctx, c.actor, filter)
	if err != nil {
		return list[review.Document]{}, err
	}
	return listOf(page, a.reviewDocument), nil
}

type waitForID struct {
	ByID
	Waiting
}

func (a *API) getReview(c *call, p waitForID, _ none) (review.Document, error) {
	return a.answerReview(a.q.Reviews.Get(c.ctx, c.actor, p.ID, p.Wait.Std()))
}

func (a *API) decideReview(c *call, p ByID, ballot review.Ballot) (review.Document, error) {
	return a.answerReview(a.q.Reviews.Decide(c.ctx, c.actor, p.ID, ballot))
}

func (a *API) decideBatch(c *call, _ none, batch review.Batch) (list[review.BatchResult], error) {
	results, err := a.q.Reviews.DecideBatch(c.ctx, c.actor, batch)
	if err != nil {
		return list[review.BatchResult]{}, err
	}
	return whole(results), nil
}

type reasonRequest struct {
	Reason string `json:"reason,omitempty"`
}

func (a *API) cancelReview(c *call, p ByID, request reasonRequest) (review.Document, error) {
	return a.answerReview(a.q.Reviews.Cancel(c.ctx, c.actor, p.ID, request.Reason))
}

func (a *API) reopenReview(c *call, p ByID, reopening review.Reopening) (review.Document, error) {
	return a.answerReview(a.q.Reviews.Reopen(c.ctx, c.actor, p.ID, reopening))
}

func (a *API) claimReview(c *call, p ByID, _ none) (review.Document, error) {
	return a.answerReview(a.q.Reviews.Claim(c.ctx, c.actor, p.ID))
}

func (a *API) unclaimReview(c *call, p ByID, _ none) (review.Document, error) {
	return a.answerReview(a.q.Reviews.Unclaim(c.ctx, c.actor, p.ID))
}

type commentRequest struct {
	Text string `json:"text"`
}

func (a *API) commentOnReview(c *call, p ByID, request commentRequest) (review.Document, error) {
	return a.answerReview(a.q.Reviews.Comment(c.ctx, c.actor, p.ID, request.Text))
}

type commentsQuery struct {
	ByID
	PagedLong
}

func (a *API) listComments(c *call, query commentsQuery, _ none) (list[review.Comment], error) {
	page, err := a.q.Reviews.CommentPage(c.ctx, c.actor, query.ID, query.paging())
	if err != nil {
		return list[review.Comment]{}, err
	}
	return listOf(page, func(comment review.Comment) review.Comment { return comment }), nil
}

type cancelRunRequest struct {
	RunID  string `json:"run_id"`
	Reason string `json:"reason,omitempty"`
}

type cancelledRun struct {
	RunID     string `json:"run_id"`
	Cancelled int    `json:"cancelled" doc:"How many reviews this call cancelled."`
}

func (a *API) cancelRun(c *call, _ none, request cancelRunRequest) (cancelledRun, error) {
	count, err := a.q.Reviews.CancelRun(c.ctx, c.actor, request.RunID, request.Reason)
	return cancelledRun{request.RunID, count}, err
}

type cancelAgentRequest struct {
	Agent  string `json:"agent" doc:"The name of an agent's token."`
	Reason string `json:"reason"`
}

type cancelledAgent struct {
	Agent     string `json:"agent"`
	Cancelled int    `json:"cancelled" doc:"How many reviews this call cancelled."`
}

func (a *API) cancelAgent(c *call, _ none, request cancelAgentRequest) (cancelledAgent, error) {
	count, err := a.q.Reviews.CancelAgent(c.ctx, c.actor, request.Agent, request.Reason)
	return cancelledAgent{request.Agent, count}, err
}

type currentInput struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Stale   int    `json:"stale" doc:"How many reviews this call made stale."`
}

func (a *API) setInput(c *call, _ none, input review.Input) (currentInput, error) {
	stale, err := a.q.Reviews.SetInput(c.ctx, c.actor, input)
	return currentInput{input.Name, input.Version, stale}, err
}
