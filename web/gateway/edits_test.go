package gateway_test

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

const (
	five = `{"amount":5}`
	// toFive leaves out the empty query and headers, as a person may.
	toFive      = `{"path":"/v1/refunds","body":` + five + `}`
	editWarning = "would repeat a call that has succeeded"
	approveFive = "rules: [{name: small, when: action.args.body.amount < 10, auto_approve: true}]"
)

// refundFive has a caller's refund of five approved and sent.
func (f *bankFixture) refundFive(caller *webtest.Caller) webtest.Response {
	f.t.Helper()
	f.Decide(f.dana, f.pending(caller.Post(refunds, five)), review.Approve)
	return caller.Post(refunds, five)
}

// loseFive has a refund of five take effect with no answer.
func (f *bankFixture) loseFive(caller *webtest.Caller) (actionID string) {
	f.t.Helper()
	f.bank.failWith(dropReply)
	defer f.bank.failWith(nil)
	return f.refundFive(caller).Want(http.StatusBadGateway, "outcome_unknown").Field("action_id")
}

// wantEditAskedAgain checks that the refund of twenty, edited to five, is sent only once a person has been shown
// the earlier action and has made the same change again.
func (f *bankFixture) wantEditAskedAgain(earlier string) {
	f.t.Helper()
	calls := len(f.bank.calls())
	next := f.pending(f.agent.Post(refunds, twenty))
	f.SignedIn(f.dana).Get(review.Path(next)).Want(http.StatusOK, editWarning, earlier)
	f.wantBank(calls, 1)
	f.approveEdited(next, toFive)
	f.agent.Post(refunds, twenty).Want(http.StatusOK, "re_2")
	f.wantBank(calls+1, 2)
}

func TestAnEditThatRepeatsASuccessIsAskedAgain(t *testing.T) {
	successes := map[string]func(f *bankFixture) (actionID string){
		"in the same run": func(f *bankFixture) string {
			return f.refundFive(f.agent).Want(http.StatusOK).Header.Get("Sluice-Action-Id")
		},
		"unheard in another run": func(f *bankFixture) string {
			id := f.loseFive(f.inRun("run-2"))
			f.settle(id, gate.Applied)
			return id
		},
	}
	for name, succeed := range successes {
		t.Run(name+", before the review", func(t *testing.T) {
			eachBank(t, func(_ *testing.T, f *bankFixture) {
				earlier := succeed(f)
				f.approveEdited(f.pending(f.agent.Post(refunds, twenty)), toFive)
				f.wantEditAskedAgain(earlier)
			})
		})
		t.Run(name+", after the approval", func(t *testing.T) {
			eachBank(t, func(_ *testing.T, f *bankFixture) {
				f.approveEdited(f.pending(f.agent.Post(refunds, twenty)), toFive)
				f.wantEditAskedAgain(succeed(f))
			})
		})
	}
}

func TestTheRetryOfAnEditIsAskedAgainIfTheChangedCallHasSinceSucceeded(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		f.Policy(noBreaker)
		f.approveEdited(f.pending(f.agent.Post(refunds, twenty)), toFive)
		f.bank.answerWith(http.StatusTooManyRequests)
		f.agent.Post(refunds, twenty).Want(http.StatusTooManyRequests)
		earlier := f.loseFive(f.inRun("run-2"))

		f.agent.Post(refunds, twenty).Want(http.StatusConflict, "outcome_unknown", earlier)
		f.settle(earlier, gate.Applied)
		f.wantEditAskedAgain(earlier)
	})
}

func TestAnEditIsRetriedUnderItsOwnApproval(t *testing.T) {
	for name, body := range map[string]string{"as first sent": twenty, "as changed": five} {
		t.Run(name, func(t *testing.T) {
			eachBank(t, func(_ *testing.T, f *bankFixture) {
				f.Policy(noBreaker)
				f.use("wait: 0s", "idempotency_header: Idempotency-Key")
				f.approveEdited(f.pending(f.agent.Post(refunds, twenty)), toFive)
				f.bank.answerWith(http.StatusTooManyRequests)
				f.agent.Post(refunds, twenty).Want(http.StatusTooManyRequests)
				f.bank.failWith(dropReply)
				f.agent.Post(refunds, body).Want(http.StatusBadGateway, "outcome_unknown")
				f.bank.failWith(nil)
				f.agent.Post(refunds, body).Want(http.StatusOK, "re_1")
				f.wantBank(3, 1)
			})
		})
	}
}

func TestAnEditDoesNotPassAnUnknownOutcomeOfTheChangedCall(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		lost := f.loseFive(f.inRun("run-2"))
		f.approveEdited(f.pending(f.agent.Post(refunds, twenty)), toFive)
		f.agent.Post(refunds, twenty).Want(http.StatusConflict, "outcome_unknown", lost)
		f.agent.Post(refunds, five).Want(http.StatusConflict, "outcome_unknown", lost)
		f.wantBank(1, 1)

		// The approval has only waited.
		f.Advance(5 * time.Minute)
		f.settle(lost, gate.NotApplied)
		f.agent.Post(refunds, twenty).Want(http.StatusOK)
	})
}

func TestAnEditWaitsForTheChangedCallWhileThatRuns(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		f.use("wait: 0s", "timeout: 5m")
		f.approveEdited(f.pending(f.agent.Post(refunds, five)), `{"path":"/v1/refunds","body":`+twenty+`}`)
		f.Decide(f.dana, f.pending(f.agent.Post(refunds, twenty)), review.Approve)
		release := f.bank.stall()
		running := f.start(f.t.Context(), f.URL)
		f.awaitBankCall()

		edited := f.startWith(f.t.Context(), f.URL, five)
		f.awaitOpen(f.URL, 2)
		release()
		f.wantResult(running, "200 ")
		f.wantResult(edited, "409 ", "approval_pending")
		f.wantBank(1, 1)
	})
}

func TestACallerWhoseEditRepeatsASuccessWaitsForTheNextReview(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		f.refundFive(f.agent).Want(http.StatusOK)
		f.use("wait: 5m")
		result := f.start(f.t.Context(), f.URL)
		f.approveEdited(f.held(2), toFive)
		next := f.held(3)

		// The first approval does not come back once the success is old.
		f.Advance(11 * time.Minute)
		f.use("wait: 0s")
		if f.pending(f.agent.Post(refunds, twenty)) != next {
			f.t.Error("the call did not join the review that shows the success")
		}
		f.Decide(f.dana, next, review.Reject)
		f.wantResult(result, "403 ")
		f.wantBank(1, 1)
	})
}

func TestTheAgentsOwnCallRepeatsAnEditThatSentTheSame(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		f.Policy(approveFive)
		f.approveEdited(f.pending(f.agent.Post(refunds, twenty)), toFive)
		f.agent.Post(refunds, twenty).Want(http.StatusOK)
		f.SignedIn(f.dana).Get(review.Path(f.pending(f.agent.Post(refunds, five)))).Want(http.StatusOK, repeatWarning)
		f.wantBank(1, 1)
	})
}

func TestASuccessThatWasEditedDoesNotHideOneThatWasNot(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		f.Decide(f.dana, f.pending(f.agent.Post(refunds, twenty)), review.Approve)
		whole := f.agent.Post(refunds, twenty).Want(http.StatusOK).Header.Get("Sluice-Action-Id")
		f.approveEdited(f.pending(f.agent.Post(refunds, twenty)), toFive)
		edited := f.agent.Post(refunds, twenty).Want(http.StatusOK).Header.Get("Sluice-Action-Id")

		third := f.pending(f.agent.Post(refunds, twenty))
		f.SignedIn(f.dana).Get(review.Path(third)).Want(http.StatusOK, whole, edited, "with a reviewer")
	})
}

func TestAnEditDoesNotSendACallThatAPersonHasRejected(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		f.approveEdited(f.pending(f.agent.Post(refunds, twenty)), toFive)
		f.Decide(f.dana, f.pending(f.agent.Post(refunds, five)), review.Reject)
		for range 2 { // The second time, the rejection comes before the edit.
			next := f.pending(f.agent.Post(refunds, twenty))
			f.SignedIn(f.dana).Get(review.Path(next)).Want(http.StatusOK, "a person has rejected")
			f.approveEdited(next, toFive)
		}
		f.wantBank(0, 0)
	})
}

func TestAnEditThatHasExpiredBlocksNothing(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		f.Policy("reviews: {valid_for: 5m}")
		f.approveEdited(f.pending(f.agent.Post(refunds, twenty)), toFive)
		f.Advance(6 * time.Minute)
		f.loseFive(f.agent)
		f.pending(f.agent.Post(refunds, twenty))
	})
}

func TestTheRetryOfAnEditDoesNotTakeAnApprovalOfOtherArguments(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		f.Policy("reviews: {valid_for: 5m}")
		f.use("wait: 0s", "idempotency_header: Idempotency-Key")
		unchanged := f.pending(f.agent.Post(refunds, twenty))
		other := f.inRun("run-2")
		f.approveEdited(f.pending(other.Post(refunds, twenty)), toFive)
		f.bank.failWith(dropReply)
		other.Post(refunds, twenty).Want(http.StatusBadGateway)
		f.bank.failWith(nil)
		f.Advance(6 * time.Minute)
		f.Decide(f.dana, unchanged, review.Approve)

		f.Decide(f.dana, f.pending(f.agent.Post(refunds, twenty)), review.Approve)
		f.agent.Post(refunds, twenty).Want(http.StatusOK, "re_1")
		f.wantBank(2, 1)
	})
}

func TestTheNextReviewDoesNotGiveAwayAPrivateEdit(t *testing.T) {
	eachBank(t, func(t *testing.T, f *bankFixture) {
		public := f.refundFive(f.agent).Want(http.StatusOK).Header.Get("Sluice-Action-Id")
		f.Policy("teams: {finance: {private: true}}\n" +
			"rules: [{name: small, when: action.args.body.amount < 10, team: finance}]")
		f.dana = f.SetTeams(f.dana, "finance")
		f.approveEdited(f.pending(f.agent.Post(refunds, twenty)), toFive)

		viewer := f.SignedIn(f.Person("vera", policy.Viewer))
		page := viewer.Get(review.Path(f.pending(f.agent.Post(refunds, twenty)))).Want(http.StatusOK).Body
		if strings.Contains(page, public) || strings.Contains(page, editWarning) {
			t.Error("a public review shows what the private changes were")
		}
		f.wantBank(1, 1)
	})
}

func TestAReviewHasRoomForTheMostSuccessesThatItCanShow(t *testing.T) {
	t.Parallel()
	f := newBankFixture(t, webtest.SQLite(t))
	f.Policy(noBreaker + approveRefunds)
	keys := 0
	withNewKey := func(run string) *webtest.Caller {
		keys++
		caller := f.inRun(run)
		caller.Header.Set("Idempotency-Key", strconv.Itoa(keys))
		return caller
	}
	for _, body := range []string{twenty, five} {
		for range 10 {
			withNewKey("run-1").Post(refunds, body).Want(http.StatusOK)
			withNewKey("").Post(refunds, body).Want(http.StatusOK)
		}
		f.bank.failWith(dropReply)
		for i := range 10 {
			caller := withNewKey("run-2")
			if i > 0 {
				f.Decide(f.dana, f.pending(caller.Post(refunds, body)), review.Approve)
			}
			f.settle(caller.Post(refunds, body).Want(http.StatusBadGateway).Field("action_id"), gate.Applied)
		}
		f.bank.failWith(nil)
	}
	f.approveEdited(f.pending(f.agent.Post(refunds, twenty)), toFive)
	f.approveEdited(f.pending(f.agent.Post(refunds, twenty)), toFive)
	f.agent.Post(refunds, twenty).Want(http.StatusOK)
}

func TestOneReviewIsEnoughToRepeatAnEditedCall(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		for range 2 {
			f.approveEdited(f.pending(f.agent.Post(refunds, twenty)), toFive)
			f.agent.Post(refunds, twenty).Want(http.StatusOK)
		}
		f.wantBank(2, 2)
	})
}

func TestTheNextReviewSaysThatAnEditedCallUsedItsAttempts(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		f.Policy(noBreaker)
		order := f.withKey("order-1")
		f.approveEdited(f.pending(order.Post(refunds, twenty)), toFive)
		f.bank.answerWith(http.StatusTooManyRequests)
		for range 3 {
			order.Post(refunds, twenty).Want(http.StatusTooManyRequests)
		}
		next := f.pending(order.Post(refunds, twenty))
		f.SignedIn(f.dana).Get(review.Path(next)).Want(http.StatusOK, "approved before, with changed arguments")
	})
}

func TestTheNextReviewSaysThatAnEditCouldNotBeSent(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		form := url.Values{"amount": {"6000"}}
		f.approveEdited(f.pending(f.agent.Post(refunds, form)), `{"path":"/v1/refunds","body":{"amount":5500}}`)
		next := f.pending(f.agent.Post(refunds, form))
		f.SignedIn(f.dana).Get(review.Path(next)).Want(http.StatusOK, "with changed arguments", "all in quotes")
		f.wantBank(0, 0)
	})
}

func TestAStoredAnswerSaysThatItsCallWasEdited(t *testing.T) {
	eachBank(t, func(t *testing.T, f *bankFixture) {
		edited, unchanged := f.withKey("edited"), f.withKey("unchanged")
		f.approveEdited(f.pending(edited.Post(refunds, twenty)), toFive)
		f.Decide(f.dana, f.pending(unchanged.Post(refunds, `{"amount": 1}`)), review.Approve)
		for range 2 {
			if edited.Post(refunds, twenty).Want(http.StatusOK).Header.Get("Sluice-Edited") != "true" {
				t.Error("the caller was not told of the change")
			}
			if unchanged.Post(refunds, `{"amount": 1}`).Want(http.StatusOK).Header.Get("Sluice-Edited") != "" {
				t.Error("the caller was told of a change that nobody made")
			}
		}
		f.wantBank(2, 2)
	})
}
