package mcp

import (
	"cmp"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/wire"
)

// defaultWait is well inside the minute after which many MCP clients give up on a call.
const defaultWait = duration.Duration(25 * time.Second)

func (h *Handler) addTools(server *sdk.Server) {
	add(h, server, tool{
		name:     "request_approval",
		title:    "Ask a person",
		required: []string{"key"},
		description: "Ask a person to approve one exact action, before you do it. " +
			"To ask for values instead, such as a choice, a number or a date, give question and no action. " +
			"With revisable, the person may send it back for changes. " +
			"It returns at once; then call wait_for_review with the id. " +
			"Choose a key that names this question: the same key and action is the same review, " +
			"so repeating the call is safe. " +
			"Give the same run_id throughout a task, so that a person can allow more of the same: " +
			"a call that such an allowance covers comes back approved.",
	}, h.requestApproval)
	add(h, server, tool{
		name:     "wait_for_review",
		title:    "Wait for a person",
		readOnly: true,
		description: "Wait until a review is no longer pending, or until the wait is over. " +
			"While its state is pending, call again. " +
			"Go ahead only if approved is true, with the action in the answer.",
	}, h.waitForReview)
	add(h, server, tool{
		name:        "cancel_review",
		title:       "Withdraw a question",
		description: "Withdraw a review that you no longer need, so that nobody spends time on it.",
	}, h.cancelReview)
	add(h, server, tool{
		name:     "request_admission",
		title:    "Ask before fanning out",
		required: []string{"key"},
		description: "Ask how many of count pieces of work, each needing an approval, may start now. " +
			"Start only as many as granted, and give the key as the admission of each request_approval. " +
			"If the approvals will go to a team, give it as team: the places are only for that team. " +
			"Ask for the rest under a new key after retry_after_seconds.",
	}, h.requestAdmission)
	add(h, server, tool{
		name:        "read_budget",
		title:       "Read a budget",
		readOnly:    true,
		description: "Read how much of a budget is authorized, spent, held by running actions, and still available.",
	}, h.readBudget)
}

// reviewAnswer is a review, led by the two things that a model must not misread.
type reviewAnswer struct {
	Approved bool   `json:"approved"`
	Next     string `json:"next"`
	review.Document
}

func (h *Handler) answerReview(detail review.Detail, err error) (reviewAnswer, error) {
	if err != nil {
		return reviewAnswer{}, err
	}
	now := h.q.Store.Now()
	answer := reviewAnswer{Document: detail.Document(h.q.PublicURL, now)}
	switch {
	case detail.State == review.Pending:
		answer.Next = "Nobody has decided yet. Do not go ahead; call wait_for_review with this id."
	case detail.SupersededBy != "":
		answer.Next = "A new version has replaced this review. Do not go ahead; call wait_for_review with superseded_by."
	case detail.SentBack():
		answer.Next = "This is not an approval. A person wants the changes in decision.note. " +
			"Call request_approval with the new version, a new key, and this id as supersedes."
	case detail.Answer != nil:
		answer.Next = "The person's values are in decision.answer. They approve no action."
	case detail.State == review.Answered:
		answer.Next = "This is not an approval. A person chose another answer: follow decision.choice and decision.note."
	case !detail.IsUnusedApproval() && detail.State == review.Approved:
		answer.Next = "This approval has been used, or is not for an action of yours. Do not go ahead."
	case detail.Lapsed(now):
		answer.Next = "This approval has lapsed. Do not go ahead; ask again under a new key."
	case detail.State != review.Approved:
		answer.Next = "Do not go ahead. Any decision.note says why."
	case detail.UnderAllowance():
		answer.Approved = true
		answer.Next = "An allowance covers this. Go ahead with exactly this action, and ask again for the next."
	case detail.Edited():
		answer.Approved = true
		answer.Next = "A person changed the arguments. Go ahead with action.args as they are here, not as you sent them."
	default:
		answer.Approved = true
		answer.Next = "Go ahead with exactly this action."
	}
	return answer, nil
}

func (h *Handler) requestApproval(c call, request review.Request) (reviewAnswer, error) {
	detail, _, err := h.q.Reviews.Submit(c.ctx, c.actor, request)
	return h.answerReview(detail, err)
}

type waitRequest struct {
	ID   string            `json:"id" doc:"The id that request_approval gave."`
	Wait duration.Duration `json:"wait,omitempty" doc:"How long to wait, such as 45s. 25s by default, and 5m at most."`
}

func (h *Handler) waitForReview(c call, request waitRequest) (reviewAnswer, error) {
	if err := check.Key("id", request.ID); err != nil {
		return reviewAnswer{}, err
	}
	wait := cmp.Or(request.Wait, defaultWait).Std()
	if !wire.PrepareToWait(c.ctx) {
		wait = 0 // The answer tells the model to call again.
	}
	return h.answerReview(h.q.Reviews.Get(c.ctx, c.actor, request.ID, wait))
}

type cancelRequest struct {
	ID     string `json:"id" doc:"The id that request_approval gave."`
	Reason string `json:"reason,omitempty"`
}

func (h *Handler) cancelReview(c call, request cancelRequest) (reviewAnswer, error) {
	if err := check.Key("id", request.ID); err != nil {
		return reviewAnswer{}, err
	}
	return h.answerReview(h.q.Reviews.Cancel(c.ctx, c.actor, request.ID, request.Reason))
}

func (h *Handler) requestAdmission(c call, request pressure.Request) (pressure.Grant, error) {
	grant, _, err := h.q.Pressure.Admit(c.ctx, c.actor, request)
	return grant, err
}

type budgetRequest struct {
	Name string `json:"name"`
}

type budgetAnswer struct {
	budget.Terms
	budget.Balance
	Available money.Amount `json:"available"`
	Currency  string       `json:"currency"`
	Month     string       `json:"month,omitempty"`
	Closed    bool         `json:"closed,omitempty"`
	Team      string       `json:"team,omitempty"`
}

func (h *Handler) readBudget(c call, request budgetRequest) (budgetAnswer, error) {
	if err := check.Key("name", request.Name); err != nil {
		return budgetAnswer{}, err
	}
	detail, err := h.q.Budgets.Get(c.ctx, c.actor, request.Name)
	if err != nil {
		return budgetAnswer{}, err
	}
	rules, err := h.q.Policies.InForce(c.ctx, c.actor)
	if err != nil {
		return budgetAnswer{}, err
	}
	return budgetAnswer{
		Terms:     detail.Terms,
		Balance:   detail.Balance,
		Available: detail.Available(),
		Currency:  rules.Currency,
		Month:     detail.Month,
		Closed:    detail.IsClosed(),
		Team:      detail.Team(),
	}, nil
}
