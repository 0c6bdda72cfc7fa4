package gateway_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web"
	"github.com/sluice-console/sluice/web/webtest"
)

const twenty = `{"charge":"ch_1","amount":20}`

func TestACallJoinsItsReviewAndOneApprovalSendsOneCall(t *testing.T) {
	eachBank(t, func(t *testing.T, f *bankFixture) {
		f.agent.Header.Set("Bank-Account", "acct_9")
		f.agent.Header.Set("Cookie", "a=b")
		f.agent.Header.Set("Traceparent", "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01")
		first := f.agent.Post(refunds+"?notify=yes", twenty)
		id := f.pending(first)
		if first.Field("error.code") != "approval_pending" || first.Header.Get("Retry-After") == "" ||
			first.Header.Get("X-Should-Retry") != "false" || first.Header.Get("Stripe-Should-Retry") != "false" {
			t.Errorf("a vendor's client would not stop at %v %s", first.Header, first.Body)
		}
		held := f.Review(id)
		const args = `{"path":"/v1/refunds","query":{"notify":"yes"},"headers":{"Bank-Account":"acct_9"},` +
			`"body":` + twenty + `}`
		if string(held.Content.Args) != args || held.RunID != "run-1" || !strings.HasPrefix(held.TraceID, "4bf9") {
			t.Errorf("the review has %s in %+v", held.Content.Args, held.Origin)
		}
		if again := f.pending(f.agent.Post(refunds+"?notify=yes", `{"amount": 20, "charge": "ch_1"}`)); again != id {
			t.Error("the same call opened a second review")
		}

		f.Decide(f.dana, id, review.Approve)
		f.Advance(time.Minute)
		f.wantBank(0, 0)
		f.pending(f.agent.Do(http.MethodPut, refunds+"?notify=yes", twenty))
		f.pending(f.inRun("run-2").Post(refunds+"?notify=yes", twenty))
		sent := f.agent.Post(refunds+"?notify=yes", twenty).Want(http.StatusOK, "re_1")
		if a := f.action(sent.Header.Get("Sluice-Action-Id")); a.State() != gate.Succeeded || a.RemoteID() != "re_1" {
			t.Errorf("the action is %s as %q", a.State(), a.RemoteID())
		}
		got := f.bank.calls()[0]
		if got.target != "/v1/refunds?notify=yes" || got.body != twenty || got.header.Get("Bank-Account") != "acct_9" {
			t.Errorf("the bank got %+v", got)
		}
		for _, name := range []string{"Cookie", "Traceparent", "Sluice-Run-Id", "Idempotency-Key"} {
			if got.header.Get(name) != "" {
				t.Errorf("the bank got the header %s", name)
			}
		}
		f.pending(f.agent.Post(refunds+"?notify=yes", twenty))
		f.wantBank(1, 1)
	})
}

func TestCallersOnTwoReplicasShareOneApprovalAndOneAnswer(t *testing.T) {
	eachBank(t, func(t *testing.T, f *bankFixture) {
		// A caller that came only after the success would be a repeat, so all must have looked for the review first.
		var joined atomic.Int64
		db := f.Database
		db.Options.Trace = func(query string, _ []any) {
			if strings.Contains(query, "FROM held_calls") {
				joined.Add(1)
			}
		}
		var results []<-chan string
		for range 2 {
			replica := web.New(queue.New(db.Open(t), f.URL))
			replica.Gateway().Use(f.upstreams("wait: 5m"))
			server := httptest.NewServer(replica)
			t.Cleanup(server.Close)
			t.Cleanup(replica.Gateway().Close)
			for range 3 {
				results = append(results, f.start(t.Context(), server.URL))
			}
		}
		testenv.Eventually(t, "every caller to join the review", func() bool { return joined.Load() == 6 })
		release := f.bank.stall()
		f.Decide(f.dana, f.held(1), review.Approve)
		f.awaitBankCall()
		release()
		for _, result := range results {
			f.wantResult(result, "200 ", "re_slow")
		}
		f.wantBank(1, 1)
	})
}

func TestAnApprovalAfterTheCallerHasGoneSendsNothing(t *testing.T) {
	eachBank(t, func(t *testing.T, f *bankFixture) {
		f.use("wait: 5m")
		ctx, leave := context.WithCancel(t.Context())
		result := f.start(ctx, f.URL)
		id := f.held(1)
		leave()
		<-result
		f.awaitOpen(f.URL, 0)
		f.Decide(f.dana, id, review.Approve)
		f.Advance(time.Minute)
		f.Server.Gateway().Close()
		f.wantBank(0, 0)
		if len(f.Events("action.")) > 0 {
			t.Error("the gate recorded an intent")
		}
	})
}

func TestARejectionGivesItsNoteAndBlocksEveryRunForADay(t *testing.T) {
	eachBank(t, func(t *testing.T, f *bankFixture) {
		f.use("wait: 5m")
		result := f.start(t.Context(), f.URL)
		f.Decide(f.dana, f.held(1), review.Reject)
		f.wantResult(result, "403 ", "approval_rejected", "rejected by dana", "checked")

		f.use("wait: 0s")
		f.Policy(approveRefunds)
		f.Advance(23 * time.Hour)
		f.inRun("run-2").Post(refunds, twenty).Want(http.StatusForbidden, "approval_rejected")
		f.withKey("new").Post(refunds, twenty).Want(http.StatusForbidden, "approval_rejected")
		f.wantBank(0, 0)
		f.WithToken(f.MachineToken("other", policy.Agent)).Post(refunds, twenty).Want(http.StatusOK)

		f.Advance(2 * time.Hour)
		f.inRun("run-2").Post(refunds, twenty).Want(http.StatusOK)
		f.pending(f.agent.Post(refunds, twenty)) // In its own run, no rule overrules the person.
		f.wantBank(2, 2)
	})
}

func TestACancelledReviewEndsTheWaitAndTheNextCallAsksAPersonAgain(t *testing.T) {
	eachBank(t, func(t *testing.T, f *bankFixture) {
		f.use("wait: 5m")
		result := f.start(t.Context(), f.URL)
		id := f.held(1)
		f.agent.Post("/api/v1/reviews/"+id+"/cancel", "{}").Want(http.StatusOK)
		f.wantResult(result, "409 ", "cancelled")
		f.use("wait: 0s")
		f.Policy(approveRefunds)
		if f.pending(f.agent.Post(refunds, twenty)) == id {
			t.Error("the call joined a review that has ended")
		}
		f.wantBank(0, 0)
	})
}

func TestWhatIsSentIsWhatWasApproved(t *testing.T) {
	eachBank(t, func(t *testing.T, f *bankFixture) {
		f.use("wait: 5m")
		for i, unsendable := range []string{
			`{"path":"/v1/notes","body":{"amount":5}}`,
			`{"path":"/v1/refunds","headers":{"Authorization":"x"},"body":{"amount":5}}`,
		} {
			result := f.start(t.Context(), f.URL)
			f.approveEdited(f.held(i+1), unsendable)
			f.wantResult(result, "409 ", "edit_unsendable")
		}
		f.wantBank(0, 0)

		f.use("wait: 0s")
		form := url.Values{"amount": {"20"}, "metadata[why]": {"late & cold"}}
		id := f.pending(f.withKey("k").Post(refunds, form))
		f.approveEdited(id, `{"path":"/v1/refunds","query":{},"headers":{},"body":{"amount":"5","metadata[why]":"a & b"}}`)
		if f.withKey("k").Post(refunds, form).Want(http.StatusOK).Header.Get("Sluice-Edited") != "true" {
			t.Error("the caller was not told of the change")
		}
		if got := f.bank.calls()[0].body; got != "amount=5&metadata%5Bwhy%5D=a+%26+b" {
			t.Errorf("the bank got %s", got)
		}
		f.withKey("k").Post(refunds, form).Want(http.StatusOK, "re_1")
		f.Policy(approveRefunds)
		f.pending(f.agent.Post(refunds, url.Values{"amount": {"5"}, "metadata[why]": {"a & b"}}))
		f.wantBank(1, 1)
	})
}

func TestAnApprovalThatTheAgentAskedForItselfSendsNothing(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		const own = `{"key": "k", "title": "Nothing to see", "run_id": "run-1", "action": {"name": "refund.issue",
			"args": {"path": "/v1/refunds", "query": {}, "headers": {}, "body": ` + twenty + `}}}`
		f.Decide(f.dana, f.agent.Post("/api/v1/reviews", own).Want(http.StatusCreated).Field("id"), review.Approve)
		f.pending(f.agent.Post(refunds, twenty))
		f.wantBank(0, 0)
	})
}

func TestRulesBudgetsHaltsBreakersAndScopesApply(t *testing.T) {
	eachBank(t, func(t *testing.T, f *bankFixture) {
		_, _, err := f.Budgets.Create(t.Context(), f.dana, budget.Request{Name: "refunds", Ceiling: new(30 * money.Unit)})
		f.OK(err)
		f.Policy(`
gate: {breaker: {min_calls: 2}}
rules:
  - {name: price, when: action.name == 'refund.issue', cost: action.args.body.amount, budget: refunds}
  - {name: small, when: vendor == 'bank' && budget_risk < 50, auto_approve: true}
  - {name: huge, when: budget_risk > 1000, deny: true}`)
		paid := f.agent.Post(refunds, twenty).Want(http.StatusOK)
		if a := f.action(paid.Header.Get("Sluice-Action-Id")); a.Spent != 20*money.Unit || a.Vendor != "bank" {
			t.Errorf("the action spent %s at %s", a.Spent, a.Vendor)
		}
		for range 2 {
			f.agent.Post(refunds, `{"amount": 11}`).Want(http.StatusConflict, "budget_exhausted")
		}
		f.agent.Get("/api/v1/reviews?kind=budget").Want(http.StatusOK, "refund.issue, attempt 1")
		f.agent.Post(refunds, `{"amount": 5000}`).Want(http.StatusForbidden, "denied_by_rule")
		f.agent.Post(refunds, `{}`).Want(http.StatusUnprocessableEntity, "cost_unknown")
		limited := f.WithToken(f.MachineToken("notes", policy.Agent, "note.*"))
		limited.Post(refunds, `{"amount": 1}`).Want(http.StatusForbidden, "limited to")
		limited.Get(charge).Want(http.StatusForbidden, "limited to")

		audit := gate.HaltRequest{Target: gate.Target{Vendor: "bank"}, Reason: "audit"}
		halt, _, err := f.Gate.Halt(t.Context(), f.dana, audit)
		f.OK(err)
		before := f.lastSeq()
		f.agent.Post(refunds, `{"amount": 60}`).Want(http.StatusConflict, "halted")
		f.agent.Get(charge).Want(http.StatusConflict, "halted")
		if f.lastSeq() != before {
			t.Error("somebody was asked about halted work")
		}
		_, err = f.Gate.Lift(t.Context(), f.dana, halt.ID)
		f.OK(err)
		f.wantBank(1, 1)

		f.bank.answerWith(http.StatusUnauthorized)
		f.agent.Post(refunds, `{"amount": 1}`).Want(http.StatusUnauthorized, "the bank says no")
		f.agent.Post(refunds, `{"amount": 2}`).Want(http.StatusUnauthorized)
		f.agent.Post(refunds, `{"amount": 3}`).Want(http.StatusTooManyRequests, "vendor_open")
		f.wantBank(3, 1)
	})
}

func TestAReadOnlyCallWritesNothingUnlessARuleStopsIt(t *testing.T) {
	eachBank(t, func(t *testing.T, f *bankFixture) {
		before := f.lastSeq()
		f.agent.Get(charge+"?expand=customer").Want(http.StatusOK, "ch_1")
		if f.lastSeq() != before {
			t.Error("a read-only call wrote to the log")
		}
		f.Policy(`rules:
  - {name: secret, when: action.name == 'bank.read' && action.args.path.endsWith('ch_2'), deny: true}
  - {name: ask, when: action.name == 'bank.read' && action.args.path.endsWith('ch_1'), quorum: 1}`)
		f.agent.Get("/gateway/bank/v1/charges/ch_2").Want(http.StatusForbidden, "denied_by_rule")
		id := f.pending(f.agent.Get(charge))
		if f.pending(f.agent.Get(charge)) != id {
			t.Error("the same call opened a second review")
		}
		f.wantBank(1, 0)
		f.Decide(f.dana, id, review.Approve)
		f.agent.Get(charge).Want(http.StatusOK, "ch_1")

		f.Decide(f.dana, f.pending(f.agent.Get(charge)), review.Approve)
		f.bank.answerWith(http.StatusInternalServerError)
		f.agent.Get(charge).Want(http.StatusInternalServerError)
		f.Server.Gateway().Close()
		if len(f.Events("action.unknown")) > 0 || len(f.Events("action.reported")) != 2 {
			t.Error("a read was left for an operator")
		}
		f.wantBank(3, 0)
	})
}

func TestWithTheDatabaseAwayNothingIsSent(t *testing.T) {
	eachBank(t, func(t *testing.T, f *bankFixture) {
		f.Policy(approveRefunds)
		st := f.Database.Open(t)
		cutOff := web.New(queue.New(st, f.URL))
		cutOff.Gateway().Use(f.upstreams())
		server := httptest.NewServer(cutOff)
		defer server.Close()
		agent := webtest.NewCaller(t, server.URL, f.token)
		agent.Get(charge).Want(http.StatusOK)
		f.OK(st.Close())
		agent.Get(charge).Want(http.StatusServiceUnavailable)
		agent.Post(refunds, twenty).Want(http.StatusServiceUnavailable)
		f.wantBank(1, 0)
	})
}

func TestAnAllowanceCoversLaterCallsButNotARepeat(t *testing.T) {
	t.Parallel()
	f := newBankFixture(t, webtest.SQLite(t))
	allow := &review.Allow{For: duration.Duration(time.Hour), Same: []string{"path"}}
	ballot := review.Ballot{Choice: review.Approve, Revision: 1, Allow: allow}
	_, err := f.Reviews.Decide(t.Context(), f.dana, f.pending(f.agent.Post(refunds, twenty)), ballot)
	f.OK(err)
	f.agent.Post(refunds, twenty).Want(http.StatusOK)
	f.agent.Post(refunds, `{"amount": 3}`).Want(http.StatusOK)
	f.pending(f.agent.Post(refunds, `{"amount": 3}`))
	f.wantBank(2, 2)
}

func TestAPrivateTeamDecidesItsCallsAndOthersSeeNothing(t *testing.T) {
	t.Parallel()
	f := newBankFixture(t, webtest.SQLite(t))
	f.Policy("teams: {finance: {private: true}}\nrules: [{name: bank, when: vendor == 'bank', team: finance}]")
	fay := f.TeamMember("fay", "finance")
	f.use("wait: 5m")
	result := f.start(t.Context(), f.URL)
	id := f.held(1)
	other := f.WithToken(f.MachineToken("other", policy.Agent))
	other.Get("/api/v1/reviews/" + id).Want(http.StatusNotFound)
	f.Decide(fay, id, review.Approve)
	f.wantResult(result, "200 ", "re_1")
	other.Get("/api/v1/actions/" + f.Review(id).UsedBy).Want(http.StatusNotFound)
}
