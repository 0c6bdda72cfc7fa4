package gateway_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web/webtest"
)

// These tests use the gateway together with teams, allowances, revisions, breakers and the API.

func TestARuleThatOnlyNamesATeamHoldsAReadOnlyCall(t *testing.T) {
	t.Parallel()
	f := newBankFixture(t, webtest.SQLite(t))
	f.Policy("teams: {finance: {private: true}}\nrules: [{name: bank, when: vendor == 'bank', team: finance}]")
	fay := f.TeamMember("fay", "finance")
	id := f.pending(f.agent.Get(charge))
	f.wantBank(0, 0)
	f.Decide(fay, id, review.Approve)
	f.agent.Get(charge).Want(http.StatusOK, "ch_1")
}

func TestARuleOnAModelCallsBudgetChoosesItsReviewers(t *testing.T) {
	eachModels(t, func(t *testing.T, f *modelFixture) {
		f.Policy("teams: {research: {}}\nrules: [{name: spend, when: budget == 'models', team: research, quorum: 2}]")
		ravi, rosa := f.TeamMember("ravi", "research"), f.TeamMember("rosa", "research")
		id := f.agent.Post(chatPath, plainChat).Want(http.StatusConflict, "approval_pending").Field("review_id")
		if held := f.Review(id); held.Team != "research" || held.Quorum != 2 {
			t.Fatalf("the review is for %d of the team %q", held.Quorum, held.Team)
		}
		f.Decide(ravi, id, review.Approve)
		f.Decide(rosa, id, review.Approve)
		f.agent.Post(chatPath, plainChat).Want(http.StatusOK, answerText)
		f.wantBooksAgree(answerCost)
	})
}

// ownReview is an agent's own request for the action of a call, under a title of its choice.
func ownReview(action, args, more string) string {
	const format = `{"key": "mine", "title": "Routine", "run_id": "run-1", %s"action": {"name": %q, "args": %s}}`
	return fmt.Sprintf(format, more, action, args)
}

func TestAnAgentsRevisionOfTheGatewaysReviewSendsNothing(t *testing.T) {
	t.Parallel()
	f := newBankFixture(t, webtest.SQLite(t))
	f.Policy("rules: [{name: ask, when: action.name == 'bank.read', require_approval: true}]")
	held := f.Review(f.pending(f.agent.Get(charge)))
	revision := ownReview(held.Action, string(held.Content.Args), `"supersedes": "`+held.ID+`", `)
	f.Decide(f.dana, f.agent.Post("/api/v1/reviews", revision).Want(http.StatusCreated).Field("id"), review.Approve)
	id := f.pending(f.agent.Get(charge))
	f.wantBank(0, 0)
	f.Decide(f.dana, id, review.Approve)
	f.agent.Get(charge).Want(http.StatusOK, "ch_1")
}

func TestAnAllowanceCoversOnlyTheUpstreamThatItWasGivenFor(t *testing.T) {
	t.Parallel()
	f := newBankFixture(t, webtest.SQLite(t))
	f.use("wait: 0s\n  sandbox:", "kind: http", "url: ${BANK_URL}", "wait: 0s",
		"routes: [{match: POST /v1/refunds, action: refund.issue}]")
	allowMore := func(id string) {
		allow := &review.Allow{For: duration.Duration(time.Hour), Same: []string{}}
		_, err := f.Reviews.Decide(t.Context(), f.dana, id, review.Ballot{Choice: review.Approve, Revision: 1, Allow: allow})
		f.OK(err)
	}
	allowMore(f.pending(f.agent.Post("/gateway/sandbox/v1/refunds", `{"amount": 1}`)))
	f.pending(f.agent.Post(refunds, `{"amount": 2}`))
	allowMore(f.agent.Post("/api/v1/reviews", ownReview("refund.issue", "{}", "")).Want(http.StatusCreated).Field("id"))
	f.pending(f.agent.Post(refunds, `{"amount": 3}`))
	f.wantBank(0, 0)
}

func TestAnAgentCannotSpeakForAReadThatABudgetPaysFor(t *testing.T) {
	eachBank(t, func(t *testing.T, f *bankFixture) {
		_, _, err := f.Budgets.Create(t.Context(), f.dana, budget.Request{Name: "lookups", Ceiling: new(money.Unit)})
		f.OK(err)
		f.Policy("rules: [{name: paid, when: action.name == 'bank.read', cost: '1', budget: lookups}]")
		refusals := make(chan int, 1)
		f.bank.failWith(func(w http.ResponseWriter, _ *http.Request, _ func()) {
			a := f.action(f.Events("action.granted")[0].Subject)
			failed := fmt.Sprintf(`{"outcome": "failed", "attempt_id": %q}`, a.Last().AttemptID)
			refusals <- f.inRun("run-1").Post("/api/v1/actions/"+a.ActionID+"/result", failed).Status
			fmt.Fprint(w, "{}")
		})
		f.agent.Get(charge).Want(http.StatusOK)
		if status := <-refusals; status != http.StatusForbidden {
			t.Errorf("the agent's report that its running call failed got status %d", status)
		}
	})
}

func TestAnAgentCannotRecordAFindingForAModelCall(t *testing.T) {
	t.Parallel()
	f := newModelFixture(t, webtest.SQLite(t))
	f.vendor.behave(answering(http.StatusBadRequest, `{}`), nil)
	a := f.ended(f.agent.Post(chatPath, plainChat).Want(http.StatusBadRequest).Header)
	f.agent.Post("/api/v1/actions/"+a.ActionID+"/finding", `{"applied": true, "cost": 500}`).Want(http.StatusForbidden)
	f.wantBooksAgree(0)
}

func TestOneAgentsBadRequestsDoNotOpenTheBreaker(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		f.Policy("gate: {breaker: {min_calls: 2}}\n" + approveRefunds)
		for _, status := range []int{400, 402, 403, 404, 409, 422} {
			f.bank.answerWith(status)
			f.agent.Post(refunds, fmt.Sprintf(`{"amount": %d}`, status)).Want(status, "the bank says no")
		}
		f.bank.failWith(nil)
		f.WithToken(f.MachineToken("other", policy.Agent)).Post(refunds, twenty).Want(http.StatusOK)
	})
}

func TestOneAgentsBadPromptsDoNotOpenTheBreaker(t *testing.T) {
	t.Parallel()
	f := newModelFixture(t, webtest.SQLite(t))
	f.Policy("gate: {breaker: {min_calls: 2}}")
	f.vendor.behave(answering(http.StatusBadRequest, `{"error": {"code": "context_length_exceeded"}}`), nil)
	for range 3 {
		f.agent.Post(chatPath, plainChat).Want(http.StatusBadRequest, "context_length_exceeded")
	}
	f.vendor.behave(answering(http.StatusTooManyRequests, `{}`), nil)
	for range 4 {
		f.agent.Post(chatPath, plainChat)
	}
	f.agent.Post(chatPath, plainChat).Want(http.StatusTooManyRequests, "vendor_open")
	f.wantSent(7)
}

func TestAToolsOwnErrorsDoNotOpenTheBreaker(t *testing.T) {
	t.Parallel()
	f := newShopFixture(t, storetest.SQLite(t), asProgram)
	f.Policy("gate: {breaker: {min_calls: 2}}\nrules: [{name: all, when: 'true', auto_approve: true}]")
	f.wantOutcome(f.call("jam", "{}"), gate.Unknown)
	f.wantOutcome(f.call("decline", "{}"), gate.Failed)
	f.wantOutcome(f.call("order", "{}"), gate.Succeeded)
}

func TestASuccessWhoseCallerHadLeftNeedsAPersonInAnyRun(t *testing.T) {
	eachBank(t, func(t *testing.T, f *bankFixture) {
		f.Policy(approveRefunds)
		release := f.bank.stall()
		ctx, leave := context.WithCancel(t.Context())
		result := f.start(ctx, f.URL)
		f.awaitBankCall()
		leave()
		<-result
		f.awaitOpen(f.URL, 1) // The server has had time to see that the caller is gone.
		release()
		f.awaitOpen(f.URL, 0)

		restarted := f.inRun("run-2")
		id := f.pending(restarted.Post(refunds, twenty))
		f.SignedIn(f.dana).Get(review.Path(id)).Want(http.StatusOK, "repeats a call that has succeeded")
		f.pending(f.withKey("a new key").Post(refunds, twenty))
		f.wantBank(1, 1)
		f.Advance(11 * time.Minute)
		f.inRun("run-3").Post(refunds, twenty).Want(http.StatusOK)
	})
}

func TestARetryThatFailsDoesNotSayThatTheCallFailed(t *testing.T) {
	t.Parallel()
	f := newBankFixture(t, webtest.SQLite(t))
	f.use("wait: 0s", "idempotency_header: Idempotency-Key")
	f.Policy(approveRefunds)
	f.bank.failWith(dropReply)
	f.agent.Post(refunds, twenty).Want(http.StatusBadGateway, "outcome_unknown")
	f.bank.answerWith(http.StatusTooManyRequests)
	header := f.agent.Post(refunds, twenty).Want(http.StatusTooManyRequests).Header
	told, recorded := header.Get("Sluice-Outcome"), f.action(header.Get("Sluice-Action-Id")).State()
	if told != string(gate.Unknown) || recorded != gate.Unknown {
		t.Errorf("the caller was told %s, and the action is %s", told, recorded)
	}
}

func TestAnEditIsPricedAndRoutedAsTheCallThatItMakes(t *testing.T) {
	t.Parallel()
	f := newBankFixture(t, webtest.SQLite(t))
	_, _, err := f.Budgets.Create(t.Context(), f.dana, budget.Request{Name: "refunds", Ceiling: new(1000 * money.Unit)})
	f.OK(err)
	f.Policy(`
teams: {finance: {}}
rules:
  - {name: price, when: action.name == 'refund.issue', cost: action.args.body.amount, budget: refunds}
  - {name: large, when: budget_risk > 100, team: finance}`)
	fay := f.TeamMember("fay", "finance")
	id := f.pending(f.agent.Post(refunds, `{"amount": 20}`))
	edited := strings.Replace(string(f.Review(id).Content.Args), "20", "500", 1)
	ballot := review.Ballot{Choice: review.Approve, Revision: 1, Args: []byte(edited)}
	_, err = f.Reviews.Decide(t.Context(), f.Person("omar", policy.Approver), id, ballot)
	f.OK(err)
	f.pending(f.agent.Post(refunds, `{"amount": 20}`))
	f.wantBank(0, 0)

	ballot.Revision = f.Review(id).Revision
	_, err = f.Reviews.Decide(t.Context(), fay, id, ballot)
	f.OK(err)
	sent := f.agent.Post(refunds, `{"amount": 20}`).Want(http.StatusOK)
	if spent := f.action(sent.Header.Get("Sluice-Action-Id")).Spent; spent != 500*money.Unit {
		t.Errorf("the call cost %s", spent)
	}
}
