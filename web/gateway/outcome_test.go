package gateway_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

const noBreaker = "gate: {breaker: {min_calls: 1000}}\n"

func TestTheStatusDecidesTheOutcome(t *testing.T) {
	t.Parallel()
	f := newBankFixture(t, webtest.SQLite(t))
	f.Policy(noBreaker + approveRefunds)
	outcomes := map[int]gate.State{
		200: gate.Succeeded, 202: gate.Succeeded, 400: gate.Failed, 429: gate.Failed,
		307: gate.Unknown, 408: gate.Unknown, 409: gate.Unknown, 500: gate.Unknown, 503: gate.Unknown,
	}
	for status, want := range outcomes {
		f.bank.failWith(func(w http.ResponseWriter, _ *http.Request, _ func()) {
			w.Header().Set("Location", f.bank.URL+"/elsewhere")
			w.WriteHeader(status)
		})
		answer := f.agent.Post(refunds, fmt.Sprintf(`{"amount": %d}`, status))
		id := answer.Header.Get("Sluice-Action-Id")
		if status == http.StatusTemporaryRedirect {
			id = answer.Want(http.StatusBadGateway, "outcome_unknown").Field("action_id")
		} else {
			answer.Want(status)
		}
		location := map[int]string{202: f.URL + "/gateway/bank/elsewhere"}[status]
		if got := f.action(id).State(); got != want || answer.Header.Get("Location") != location {
			t.Errorf("after %d the action is %s, want %s; the header is %v", status, got, want, answer.Header)
		}
	}
	f.wantBank(len(outcomes), 0)
}

func TestAVendorThatCommitsAndDropsItsReplyIsCalledOnce(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		f.Policy(approveRefunds)
		f.agent.Get(charge).Want(http.StatusOK) // This leaves a kept connection, on which Go would send a request again.
		f.bank.failWith(dropReply)
		id := f.withKey("k").Post(refunds, nil).Want(http.StatusBadGateway, "outcome_unknown").Field("action_id")
		f.bank.failWith(nil)

		attempt := f.action(id).Last().AttemptID
		f.agent.Post("/api/v1/actions/"+id+"/result", map[string]string{"attempt_id": attempt, "outcome": "failed"}).
			Want(http.StatusForbidden)
		f.Advance(23 * time.Hour)
		for _, caller := range []*webtest.Caller{f.withKey("k"), f.withKey("other"), f.agent, f.inRun("run-2")} {
			caller.Post(refunds, nil).Want(http.StatusConflict, "outcome_unknown", id)
		}
		f.wantBank(2, 1)

		f.settle(id, gate.Applied)
		f.withKey("k").Post(refunds, nil).Want(http.StatusConflict, "already_applied")
		f.Advance(time.Hour)
		f.pending(f.withKey("other").Post(refunds, nil))
		f.pending(f.inRun("run-2").Post(refunds, nil))
		f.wantBank(2, 1)
	})
}

func TestAnUnknownOutcomeEndsByAnOperatorOrInOtherRunsAfterADay(t *testing.T) {
	eachBank(t, func(t *testing.T, f *bankFixture) {
		f.Policy(approveRefunds)
		f.bank.answerWith(http.StatusInternalServerError)
		id := f.agent.Post(refunds, twenty).Want(http.StatusInternalServerError).Header.Get("Sluice-Action-Id")
		f.agent.Post(refunds, `{"amount": 1}`).Want(http.StatusInternalServerError)
		f.bank.failWith(nil)
		f.Advance(5 * time.Minute)
		f.settle(id, gate.NotApplied)
		if f.agent.Post(refunds, twenty).Want(http.StatusOK).Header.Get("Sluice-Action-Id") != id {
			t.Error("the retry is another action")
		}
		f.Advance(25 * time.Hour)
		f.agent.Post(refunds, `{"amount": 1}`).Want(http.StatusConflict, "outcome_unknown")
		f.inRun("run-2").Post(refunds, `{"amount": 1}`).Want(http.StatusOK)
		f.wantBank(4, 2)
	})
}

func TestWithAnIdempotencyHeaderTheRepeatIsTheRetry(t *testing.T) {
	eachBank(t, func(t *testing.T, f *bankFixture) {
		f.use("wait: 0s", "idempotency_header: Idempotency-Key")
		f.Policy("reviews: {valid_for: 1m}")
		f.Decide(f.dana, f.pending(f.withKey("first").Post(refunds, twenty)), review.Approve)
		f.bank.failWith(dropReply)
		id := f.withKey("second").Post(refunds, twenty).Want(http.StatusBadGateway).Field("action_id")
		f.agent.Post("/api/v1/actions/"+id+"/finding", `{"applied": true}`).Want(http.StatusForbidden)
		f.inRun("run-2").Post(refunds, twenty).Want(http.StatusBadGateway, id)
		f.wantBank(2, 1)

		f.bank.failWith(nil)
		f.Advance(2 * time.Minute)
		f.Decide(f.dana, f.pending(f.withKey("third").Post(refunds, twenty)), review.Approve)
		for _, key := range []string{"third", "third", "second"} {
			f.withKey(key).Post(refunds, twenty).Want(http.StatusOK, "re_1")
		}
		f.wantBank(3, 1)
		a := f.action(id)
		if a.State() != gate.Succeeded || a.InDoubt() || f.bank.calls()[2].header.Get("Idempotency-Key") != a.Key {
			t.Errorf("the action is %+v", a)
		}
	})
}

func TestAVendorThatCannotBeReachedDoesNotUseUpTheApproval(t *testing.T) {
	eachBank(t, func(t *testing.T, f *bankFixture) {
		address := f.bank.URL
		// No connection is made, since the gateway does not trust this server's certificate.
		untrusted := httptest.NewUnstartedServer(f.bank)
		untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
		untrusted.StartTLS()
		defer untrusted.Close()
		f.bank.URL = untrusted.URL
		f.use("wait: 0s")
		f.Decide(f.dana, f.pending(f.agent.Post(refunds, twenty)), review.Approve)
		id := f.agent.Post(refunds, twenty).Want(http.StatusBadGateway, "upstream_unreachable").Field("action_id")
		if state := f.action(id).State(); state != gate.Failed {
			t.Errorf("the action is %s", state)
		}
		f.bank.URL = address
		f.use("wait: 0s")
		f.bank.answerWith(http.StatusBadRequest)
		f.agent.Post(refunds, twenty).Want(http.StatusBadRequest)
		f.pending(f.agent.Post(refunds, twenty)) // The vendor has now seen the one call that was approved.
		f.wantBank(1, 0)
	})
}

func TestAnIdempotencyKeyGetsItsOwnTokensStoredAnswer(t *testing.T) {
	eachBank(t, func(t *testing.T, f *bankFixture) {
		f.Policy(noBreaker + approveRefunds)
		f.bank.failWith(func(w http.ResponseWriter, _ *http.Request, commit func()) {
			commit()
			w.Header().Set("Request-Id", "req_7")
			w.WriteHeader(http.StatusCreated)
			fmt.Fprint(w, `{"receipt": "only for support"}`)
		})
		id := f.withKey("k").Post(refunds, twenty).Want(http.StatusCreated).Header.Get("Sluice-Action-Id")
		f.bank.failWith(nil)
		f.Advance(time.Hour)
		again := f.withKey("k").Post(refunds, twenty).Want(http.StatusCreated, "only for support")
		if again.Header.Get("Request-Id") != "req_7" || again.Header.Get("Sluice-Repeated") != "true" {
			t.Errorf("the stored answer has the header %v", again.Header)
		}
		f.withKey("k").Post(refunds, `{"amount": 1}`).Want(http.StatusUnprocessableEntity, "key_reused")
		f.wantBank(1, 1)

		other := f.WithToken(f.MachineToken("other", policy.Agent))
		read := other.Get("/api/v1/actions/" + id).Want(http.StatusOK).Body
		if strings.Contains(read, "only for support") || strings.Contains(read, "req_7") {
			t.Errorf("another token can read the answer: %s", read)
		}
		other.Header.Set("Idempotency-Key", "k")
		other.Post(refunds, twenty).Want(http.StatusOK, "re_2")

		f.bank.answerWith(http.StatusTooManyRequests)
		f.withKey("limited").Post(refunds, twenty).Want(http.StatusTooManyRequests)
		f.bank.answerWith(http.StatusPaymentRequired)
		f.withKey("limited").Post(refunds, twenty).Want(http.StatusPaymentRequired)
		f.bank.failWith(nil)
		f.withKey("limited").Post(refunds, twenty).Want(http.StatusPaymentRequired, "the bank says no")

		f.OK(f.Accounts.RevokeToken(t.Context(), f.dana, "support"))
		f.token = f.MachineToken("support", policy.Agent)
		f.withKey("k").Post(refunds, twenty).Want(http.StatusConflict, "already_applied")
		f.wantBank(4, 2)
	})
}

func TestARepeatSoonAfterASuccessNeedsAPersonWhoSeesTheEarlierCall(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		f.Policy("rules: [{name: all, when: 'true', auto_approve: true}]")
		earlier := f.agent.Post(refunds, twenty).Want(http.StatusOK).Header.Get("Sluice-Action-Id")
		f.Advance(9 * time.Minute)
		id := f.pending(f.agent.Post(refunds, twenty))
		f.SignedIn(f.dana).Get(review.Path(id)).Want(http.StatusOK, "repeats a call that has succeeded", earlier, "re_1")
		f.Decide(f.dana, id, review.Approve)
		f.agent.Post(refunds, twenty).Want(http.StatusOK, "re_2")

		f.Advance(11 * time.Minute)
		f.agent.Post(refunds, twenty).Want(http.StatusOK, "re_3")
		f.withKey("on purpose").Post(refunds, twenty).Want(http.StatusOK, "re_4")
		f.inRun("run-2").Post(refunds, twenty).Want(http.StatusOK, "re_5")
		f.pending(f.WithToken(f.token).Post(refunds, twenty))
		for range 2 {
			f.agent.Post("/gateway/bank/v1/notes", twenty).Want(http.StatusOK)
		}
		f.wantBank(7, 7)
	})
}

func TestACallIsSeenThroughWhenItsCallerAndItsTokenAreGone(t *testing.T) {
	eachBank(t, func(t *testing.T, f *bankFixture) {
		f.Policy(approveRefunds)
		release := f.bank.stall()
		ctx, leave := context.WithCancel(t.Context())
		result := f.start(ctx, f.URL)
		f.awaitBankCall()
		leave()
		<-result
		f.OK(f.Accounts.RevokeToken(t.Context(), f.dana, "support"))
		release()
		f.awaitOpen(f.URL, 0)
		if state := f.action(f.Events("action.granted")[0].Subject).State(); state != gate.Succeeded {
			t.Errorf("the action is %s", state)
		}
	})
}

func TestAnIdenticalCallOfAnotherRunWaitsAndIsBlockedByATimeout(t *testing.T) {
	eachBank(t, func(t *testing.T, f *bankFixture) {
		f.Policy(approveRefunds)
		f.use("timeout: 300ms", "wait: 5m")
		f.bank.stall()
		result := f.start(t.Context(), f.URL)
		f.awaitBankCall()
		f.inRun("run-2").Post(refunds, twenty).Want(http.StatusConflict, "outcome_unknown")
		f.wantResult(result, "502 ", "did not answer in time")
		f.wantBank(1, 1)
	})
}

func TestASlowVendorKeepsItsLeaseAndAShutdownRecordsTheDoubt(t *testing.T) {
	eachBank(t, func(t *testing.T, f *bankFixture) {
		f.Policy("gate: {lease: 1s}\n" + approveRefunds)
		f.bank.stall()
		result := f.start(t.Context(), f.URL)
		f.awaitBankCall()
		for renewals := 1; renewals <= 2; renewals++ {
			f.Advance(700 * time.Millisecond)
			testenv.Eventually(t, "a renewal", func() bool { return len(f.Events("action.extended")) == renewals })
		}
		id := f.Events("action.granted")[0].Subject
		if state := f.action(id).State(); state != gate.Running {
			t.Errorf("the action is %s", state)
		}
		f.Server.Gateway().Close()
		if a := f.action(id); a.State() != gate.Unknown || !a.Escalated {
			t.Errorf("after the shutdown the action is %s", a.State())
		}
		f.wantResult(result, "502 ", "outcome_unknown")
		f.agent.Get(charge).Want(http.StatusServiceUnavailable)
	})
}
