package gateway_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

const repeatWarning = "repeats a call that has succeeded"

// applyUnheard has a refund take effect with no answer, and an operator find that it did.
func (f *bankFixture) applyUnheard(caller *webtest.Caller) (actionID string) {
	f.t.Helper()
	f.bank.failWith(dropReply)
	id := caller.Post(refunds, twenty).Want(http.StatusBadGateway, "outcome_unknown").Field("action_id")
	f.bank.failWith(nil)
	f.settle(id, gate.Applied)
	return id
}

func TestAReviewFromBeforeASuccessGivesWayToOneThatShowsIt(t *testing.T) {
	for name, approvedEarly := range map[string]bool{"pending": false, "approved": true} {
		t.Run(name, func(t *testing.T) {
			eachBank(t, func(t *testing.T, f *bankFixture) {
				restarted := f.inRun("run-2")
				first := f.pending(f.agent.Post(refunds, twenty))
				early := f.pending(restarted.Post(refunds, twenty))
				f.Decide(f.dana, first, review.Approve)
				if approvedEarly {
					f.Decide(f.dana, early, review.Approve)
				}
				f.applyUnheard(f.agent)

				repeat := f.pending(restarted.Post(refunds, twenty))
				f.SignedIn(f.dana).Get(review.Path(repeat)).Want(http.StatusOK, repeatWarning)
				if f.Review(early).State == review.Pending {
					t.Error("the review that does not show the success is still in the queue")
				}
				if again := f.pending(restarted.Post(refunds, twenty)); again != repeat {
					t.Error("the call did not join the review that shows the success")
				}
				f.wantBank(1, 1)

				f.Decide(f.dana, repeat, review.Approve)
				restarted.Post(refunds, twenty).Want(http.StatusOK, "re_2")
			})
		})
	}
}

func TestACallerThatWaitsOnAReviewFromBeforeASuccessGoesOnWaiting(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		other := f.inRun("run-2")
		f.Decide(f.dana, f.pending(other.Post(refunds, twenty)), review.Approve)
		f.use("wait: 5m")
		result := f.start(f.t.Context(), f.URL)
		early := f.held(2)
		f.applyUnheard(other)

		f.Decide(f.dana, early, review.Approve)
		repeat := f.held(3)
		f.wantBank(1, 1)
		f.Decide(f.dana, repeat, review.Approve)
		f.wantResult(result, "200 ", "re_2")
	})
}

func TestALaterSuccessDoesNotHideOneThatWasNotHeard(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		second, third := f.inRun("run-2"), f.inRun("run-3")
		for _, caller := range []*webtest.Caller{f.agent, third} {
			f.Decide(f.dana, f.pending(caller.Post(refunds, twenty)), review.Approve)
		}
		f.applyUnheard(f.agent)
		f.Decide(f.dana, f.pending(second.Post(refunds, twenty)), review.Approve)
		second.Post(refunds, twenty).Want(http.StatusOK)

		repeat := f.pending(third.Post(refunds, twenty))
		f.SignedIn(f.dana).Get(review.Path(repeat)).Want(http.StatusOK, repeatWarning)
		f.wantBank(2, 2)
	})
}

func TestTwoRunsThatEachGetTheirAnswerKeepTheirOwnApprovals(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		callers := []*webtest.Caller{f.agent, f.inRun("run-2")}
		for _, caller := range callers {
			f.Decide(f.dana, f.pending(caller.Post(refunds, twenty)), review.Approve)
		}
		for _, caller := range callers {
			caller.Post(refunds, twenty).Want(http.StatusOK)
		}
		f.wantBank(2, 2)
	})
}

func TestARetryNeedsAPersonIfTheSameCallHasSinceSucceeded(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		f.Policy(noBreaker + approveRefunds)
		f.bank.answerWith(http.StatusTooManyRequests)
		f.withKey("old").Post(refunds, twenty).Want(http.StatusTooManyRequests)
		f.applyUnheard(f.withKey("new"))

		repeat := f.pending(f.withKey("old").Post(refunds, twenty))
		f.SignedIn(f.dana).Get(review.Path(repeat)).Want(http.StatusOK, repeatWarning)
		f.wantBank(2, 1)

		// The person has seen the success, so their approval is good for a retry too.
		f.Decide(f.dana, repeat, review.Approve)
		f.bank.answerWith(http.StatusTooManyRequests)
		f.withKey("old").Post(refunds, twenty).Want(http.StatusTooManyRequests)
		f.bank.answerWith(http.StatusBadRequest)
		f.withKey("old").Post(refunds, twenty).Want(http.StatusBadRequest)

		// A later failure does not hide the success.
		f.bank.failWith(nil)
		f.pending(f.withKey("newest").Post(refunds, twenty))
		f.wantBank(4, 1)
	})
}

func TestAKeyThatHasUsedItsAttemptsWithNoEffectAsksAgain(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		f.Policy(noBreaker)
		order := f.withKey("order-1")
		f.Decide(f.dana, f.pending(order.Post(refunds, twenty)), review.Approve)
		f.bank.answerWith(http.StatusTooManyRequests)
		for range 3 {
			order.Post(refunds, twenty).Want(http.StatusTooManyRequests)
		}

		f.bank.failWith(nil)
		f.Decide(f.dana, f.pending(order.Post(refunds, twenty)), review.Approve)
		for range 2 {
			order.Post(refunds, twenty).Want(http.StatusOK, "re_1")
		}
		f.wantBank(4, 1)
	})
}

func TestARejectionBlocksARunWhoseOwnReviewIsApproved(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		restarted := f.inRun("run-2")
		duplicate := f.pending(f.agent.Post(refunds, twenty))
		wanted := f.pending(restarted.Post(refunds, twenty))
		f.Decide(f.dana, duplicate, review.Reject)
		f.Decide(f.dana, wanted, review.Approve)
		restarted.Post(refunds, twenty).Want(http.StatusForbidden, "approval_rejected")
		f.wantBank(0, 0)
	})
}

func TestAReviewTellsTheGatewaysWordsFromAnAgents(t *testing.T) {
	const byGateway, byAgent = "What the gateway knows", "as written by the agent"
	eachBank(t, func(t *testing.T, f *bankFixture) {
		wantAuthor := func(id, author, other string) {
			t.Helper()
			page := f.SignedIn(f.dana).Get(review.Path(id)).Want(http.StatusOK, author)
			if strings.Contains(page.Body, other) {
				t.Errorf("the page of review %s also says %q", id, other)
			}
		}
		f.Decide(f.dana, f.pending(f.agent.Post(refunds, twenty)), review.Approve)
		f.agent.Post(refunds, twenty).Want(http.StatusOK)
		repeat := f.pending(f.agent.Post(refunds, twenty))
		wantAuthor(repeat, byGateway, byAgent)

		// An agent gains nothing by giving its own review a key like the gateway's, or by replacing the gateway's.
		for _, replaces := range []string{"", repeat} {
			imitation := f.agent.Post("/api/v1/reviews", map[string]any{
				"key":        ids.NewGatewayKey(),
				"title":      "Repeat: refund.issue at bank",
				"summary":    "The first refund never arrived.",
				"action":     map[string]string{"name": "refund.issue"},
				"supersedes": replaces,
			}).Want(http.StatusCreated)
			wantAuthor(imitation.Field("id"), byAgent, byGateway)
		}
	})
}

func TestTheReviewOfARepeatStaysTrueWhileItWaits(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		f.Decide(f.dana, f.pending(f.agent.Post(refunds, twenty)), review.Approve)
		f.agent.Post(refunds, twenty).Want(http.StatusOK)
		f.Clock.Advance(5 * time.Minute)
		repeat := f.pending(f.agent.Post(refunds, twenty))
		f.Clock.Advance(3 * time.Hour)
		f.SignedIn(f.dana).Get(review.Path(repeat)).Want(http.StatusOK, "was sent 5 min before this one")
	})
}

func TestAReviewOpenedUnderAKeyDoesNotSendARepeatWithNone(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		f.Decide(f.dana, f.pending(f.agent.Post(refunds, twenty)), review.Approve)
		f.agent.Post(refunds, twenty).Want(http.StatusOK)
		f.Decide(f.dana, f.pending(f.withKey("another").Post(refunds, twenty)), review.Approve)

		repeat := f.pending(f.agent.Post(refunds, twenty))
		f.SignedIn(f.dana).Get(review.Path(repeat)).Want(http.StatusOK, repeatWarning)
		if f.pending(f.withKey("another").Post(refunds, twenty)) != repeat {
			f.t.Error("the two callers do not share the review that shows the success")
		}
		f.wantBank(1, 1)
	})
}

func TestTheReviewOfAThirdCallShowsBothSuccesses(t *testing.T) {
	eachBank(t, func(_ *testing.T, f *bankFixture) {
		f.Decide(f.dana, f.pending(f.withKey("a").Post(refunds, twenty)), review.Approve)
		first := f.applyUnheard(f.withKey("a"))
		f.Decide(f.dana, f.pending(f.withKey("b").Post(refunds, twenty)), review.Approve)
		second := f.withKey("b").Post(refunds, twenty).Want(http.StatusOK).Header.Get("Sluice-Action-Id")

		third := f.pending(f.withKey("c").Post(refunds, twenty))
		f.SignedIn(f.dana).Get(review.Path(third)).Want(http.StatusOK, repeatWarning, first, "succeeded again", second)
	})
}
