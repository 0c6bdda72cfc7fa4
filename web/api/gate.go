package api

import (
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

const gateTag = "The gate"

func (a *API) routeGate() {
	route(a, op{
		route:    "POST /actions",
		id:       "begin-action",
		tag:      gateTag,
		summary:  "Pass the gate before a side effect",
		statuses: creates,
		detail: "201 with proceed true is the only go-ahead; 200 with proceed false carries the stored result. " +
			"Refusals: 409 in_flight, attempt_closed, lookup_required, outcome_unknown, duplicates_unknown, " +
			"already_applied, nothing_to_compensate, attempts_exhausted, approval_required, approval_mismatch, " +
			"approval_used, approval_expired, context_stale, halted, budget_exhausted, budget_closed; " +
			"429 budget_held, vendor_open; " +
			"403 forbidden, denied_by_rule, fallback_not_approved; " +
			"422 key_reused, budget_required, budget_mismatch, cost_unknown.",
	}, a.beginAction)
	route(a, op{
		route:   "GET /actions",
		id:      "list-actions",
		tag:     gateTag,
		summary: "List actions, latest first",
	}, a.listActions)
	route(a, op{
		route:   "GET /actions/{id}",
		id:      "get-action",
		tag:     gateTag,
		unpaged: true,
		summary: "Read an action, or wait for its outcome",
		detail: "With wait, it answers once the action has succeeded or failed, its state has changed, " +
			"or an operator has allowed a retry.",
	}, a.getAction)
	route(a, op{
		route:   "POST /actions/{id}/result",
		id:      "report-result",
		tag:     gateTag,
		summary: "Report how an attempt ended",
		detail: "It touches only the attempt that it names, and a repeat changes nothing. " +
			"It is accepted under a halt, and after the lease has ended.",
	}, a.reportResult)
	route(a, op{
		route:   "POST /actions/{id}/heartbeat",
		id:      "renew-lease",
		tag:     gateTag,
		summary: "Renew an attempt's lease",
		detail:  "A lease that has ended is 409 attempt_closed.",
	}, a.renewLease)
	route(a, op{
		route:   "POST /actions/{id}/finding",
		id:      "report-finding",
		tag:     gateTag,
		summary: "Report what a lookup at the vendor found",
		detail: "Not applied is 409 too_early before the lease's end plus the settle time. " +
			"With recovery none, only an operator may find that.",
	}, a.reportFinding)
	route(a, op{
		route:   "POST /actions/{id}/allow-attempt",
		id:      "allow-attempt",
		tag:     gateTag,
		summary: "Allow one more attempt at a key that has used them all",
	}, a.allowAttempt)
	route(a, op{
		route:   "POST /actions/{id}/mark-unknown",
		id:      "mark-unknown",
		tag:     gateTag,
		summary: "Stop waiting for a running attempt",
		detail: "For an operator. It ends the attempt's lease and leaves it unknown, so that its hold can be settled. " +
			"An attempt that has ended is 409 attempt_closed.",
	}, a.markUnknown)
	route(a, op{
		route:   "POST /checks",
		id:      "check-action",
		tag:     gateTag,
		summary: "Find out what the policy would make of a review",
		detail:  "It takes the fields of a review, and needs no key or title. It writes nothing and authorizes nothing.",
	}, a.checkAction)
	a.routeStatements()
	a.routeHalts()
}

func (a *API) actionDocument(detail gate.Detail) gate.Document { return detail.Document(a.q.PublicURL) }

func (a *API) answerAction(detail gate.Detail, err error) (gate.Document, error) {
	if err != nil {
		return gate.Document{}, err
	}
	return a.actionDocument(detail), nil
}

func (a *API) answerGate(answer gate.Answer, err error) (gate.AnswerDocument, error) {
	if err != nil {
		return gate.AnswerDocument{}, err
	}
	return answer.Document(a.q.PublicURL), nil
}

func (a *API) beginAction(c *call, _ none, request gate.Request) (gate.AnswerDocument, error) {
	if err := c.fillKey(&request.Key); err != nil {
		return gate.AnswerDocument{}, err
	}
	answer, err := a.q.Gate.Begin(c.ctx, c.actor, request)
	c.createdIf(answer.Proceed)
	return a.answerGate(answer, err)
}

type actionQuery struct {
	State   gate.State `query:"state" doc:"running, succeeded, failed or unknown. All by default."`
	RunID   string     `query:"run_id"`
	TraceID string     `query:"trace_id" doc:"Matches an action's trace or its root."`
	Vendor  string     `query:"vendor"`
	Budget  string     `query:"budget"`
	Key     string     `query:"key"`
	Holding bool       `query:"holding" doc:"Only those that hold money now."`
	Paged
}

func (a *API) listActions(c *call, q actionQuery, _ none) (list[gate.Document], error) {
	filter := gate.Filter{
		State:   q.State,
		RunID:   q.RunID,
		Trace:   trace.NormalizeID(q.TraceID),
		Vendor:  q.Vendor,
		Budget:  q.Budget,
		Key:     q.Key,
		Holding: q.Holding,
		Paging:  q.paging(),
	}
	page, err := a.q.Gate.ListDetails(c.ctx, c.actor, filter)
	if err != nil {
		return list[gate.Document]{}, err
	}
	return listOf(page, a.actionDocument), nil
}

func (a *API) getAction(c *call, p waitForID, _ none) (gate.Document, error) {
	return a.answerAction(a.q.Gate.Get(c.ctx, c.actor, p.ID, p.Wait.Std()))
}

func (a *API) reportResult(c *call, p ByID, result gate.Result) (gate.Document, error) {
	return a.answerAction(a.q.Gate.Report(c.ctx, c.actor, p.ID, result))
}

type heartbeatRequest struct {
	AttemptID string `json:"attempt_id"`
}

func (a *API) renewLease(c *call, p ByID, request heartbeatRequest) (gate.AnswerDocument, error) {
	return a.answerGate(a.q.Gate.Heartbeat(c.ctx, c.actor, p.ID, request.AttemptID))
}

// lookupRequest makes Applied a pointer, so that a body which leaves it out is not read as "not applied".
type lookupRequest struct {
	Applied *bool `json:"applied"`
	gate.Discovery
}

func (a *API) reportFinding(c *call, p ByID, request lookupRequest) (gate.Document, error) {
	if request.Applied == nil {
		return gate.Document{}, problem.Field("applied", "is required: true or false")
	}
	request.Discovery.Applied = *request.Applied
	return a.answerAction(a.q.Gate.RecordFinding(c.ctx, c.actor, p.ID, request.Discovery))
}

func (a *API) allowAttempt(c *call, p ByID, request reasonRequest) (gate.Document, error) {
	return a.answerAction(a.q.Gate.AllowAttempt(c.ctx, c.actor, p.ID, request.Reason))
}

type markUnknownRequest struct {
	AttemptID string `json:"attempt_id" doc:"The attempt that you saw running."`
	Reason    string `json:"reason" doc:"How you know that its worker has stopped."`
}

func (a *API) markUnknown(c *call, p ByID, request markUnknownRequest) (gate.Document, error) {
	return a.answerAction(a.q.Gate.MarkUnknown(c.ctx, c.actor, p.ID, request.AttemptID, request.Reason))
}

// checkRequest is a review's request in which the title is optional.
type checkRequest struct {
	Title string `json:"title,omitempty"`
	review.Request
}

func (a *API) checkAction(c *call, _ none, request checkRequest) (gate.Checked, error) {
	request.Request.Title = request.Title
	return a.q.Gate.Check(c.ctx, c.actor, request.Request)
}
