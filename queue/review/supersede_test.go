package review_test

import (
	"slices"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

// proposal asks to pay an amount, and supersedes a review if it is given one's ID.
func proposal(key, amount, supersedes string) review.Request {
	return review.Request{
		Key: key, Title: key, Action: action("pay", `{"amount":`+amount+`}`), Revisable: true, Supersedes: supersedes,
	}
}

func (f fixture) tryGate(request gate.Request) error {
	return errorOf(f.Gate.Begin(f.T.Context(), f.agent, request))
}

func payCall(amount, reviewID string) gate.Request {
	return gate.Request{Key: "pay-" + amount, Action: *proposal("", amount, "").Action, ReviewID: reviewID}
}

func TestAProposalIsSentBackRevisedAndApproved(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		first := f.Submit(f.agent, proposal("v1", "100", ""))
		sendBack := review.Ballot{Choice: review.RequestChanges, Revision: 1, Note: " "}
		f.wantFault(f.cast(f.dana, first.ID, sendBack), "note")
		sendBack.Note = "Half of that"
		f.OK(f.cast(f.dana, first.ID, sendBack))
		f.wantState(first.ID, review.Answered)
		f.Refused(f.tryGate(payCall("100", first.ID)), "approval_required")
		f.Refused(f.tryGate(payCall("100", "")), "approval_required")

		second := f.Submit(f.agent, proposal("v2", "50", first.ID))
		if old := f.Review(first.ID); old.State != review.Cancelled || old.SupersededBy != second.ID || !old.SentBack() {
			t.Fatalf("the first round is %+v", old.Review)
		}
		f.OK(f.cast(f.dana, first.ID, sendBack)) // A repeat after a lost reply is no fault.
		if again := f.Submit(f.agent, proposal("v2", "50", first.ID)); again.ID != second.ID || again.Round() != 2 {
			t.Errorf("a repeat gave review %s, round %d", again.ID, again.Round())
		}
		f.Refused(f.trySubmit(f.agent, proposal("v3", "60", first.ID)), "already_superseded")
		f.Refused(f.trySubmit(f.agent, proposal("v2", "50", second.ID)), "key_reused")
		f.Refused(errorOf(f.Reviews.Reopen(t.Context(), f.dana, first.ID, review.Reopening{})), "already_superseded")
		f.Refused(f.tryGate(payCall("50", "")), "approval_required")

		f.Decide(f.dana, second.ID, review.Approve)
		f.Refused(f.tryGate(payCall("100", "")), "approval_required")
		f.OK(f.tryGate(payCall("50", "")))
		f.Refused(f.trySubmit(f.agent, proposal("v3", "60", second.ID)), "approval_used")
	})
}

func TestOnlyWhoeverAskedSupersedesAndARefusalLeavesTheOldRound(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy(`rules: [{name: huge, when: action.args.amount > 1000, deny: true}]`)
		request := proposal("v1", "100", "")
		request.RequestedBy, request.RunID = "dana", "run-1"
		first := f.Submit(f.agent, request)
		f.Refused(f.trySubmit(f.Agent("other"), proposal("v2", "50", first.ID)), "forbidden")
		f.Refused(f.trySubmit(f.Person("root", policy.Admin), proposal("v2", "50", first.ID)), "forbidden")
		f.Refused(f.trySubmit(f.agent, proposal("v2", "50", "nothing")), "not_found")
		f.Refused(f.trySubmit(f.agent, proposal("v2", "5000", first.ID)), "denied_by_rule")
		request = proposal("v2", "50", first.ID)
		request.RequestedBy = "somebody"
		f.wantFault(f.trySubmit(f.agent, request), "requested_by")
		f.wantState(first.ID, review.Pending)

		second := f.Submit(f.agent, proposal("v2", "50", first.ID))
		if second.RunID != "run-1" {
			t.Errorf("the second round is in run %q", second.RunID)
		}
		f.Refused(f.cast(f.dana, second.ID, approval(1)), "self_approval")
		f.Decide(f.dana, second.ID, review.Reject)
		f.Refused(f.trySubmit(f.agent, proposal("v3", "40", second.ID)), "already_decided")
	})
}

func TestARoundKeepsItsPlaceAndQuorumAndNeedsAPerson(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy(`rules:
  - {name: large, when: action.args.amount >= 100, quorum: 2}
  - {name: small, when: action.args.amount < 100, auto_approve: true}`)
		first := f.Submit(f.agent, proposal("v1", "100", ""))
		f.Advance(time.Minute)
		f.Submit(f.agent, proposal("later", "200", ""))
		f.Advance(9 * time.Minute)
		f.Decide(f.dana, first.ID, review.RequestChanges) // One person is enough for that.
		f.Advance(time.Hour)

		request := proposal("v2", "5", first.ID)
		request.Editable = true
		second := f.Submit(f.agent, request)
		if waited := second.Waited(f.Store.Now()); second.State != review.Pending || waited != 10*time.Minute {
			t.Fatalf("the second round is %s, and has waited %s", second.State, waited)
		}
		if keys := f.pagedKeys(f.dana, review.Filter{}); !slices.Equal(keys, []string{"v2", "later"}) {
			t.Errorf("the queue is %v", keys)
		}
		edit := review.Ballot{Choice: review.Approve, Revision: 1, Args: []byte(`{"amount":6}`)}
		f.OK(f.cast(f.dana, second.ID, edit))
		f.wantState(second.ID, review.Pending)
		f.Decide(f.Person("omar", policy.Approver), second.ID, review.Approve)
		f.wantState(second.ID, review.Approved)

		third := f.Submit(f.agent, proposal("v3", "7", second.ID))
		if third.State != review.Pending || third.Quorum != 2 {
			t.Errorf("the third round is %s, with a quorum of %d", third.State, third.Quorum)
		}
		f.Refused(f.tryGate(payCall("6", second.ID)), "approval_required")
		f.Refused(f.tryGate(payCall("6", "")), "approval_required")
		f.Refused(f.tryGate(payCall("7", "")), "approval_required")
	})
}

func TestSupersedingDoesNotBringBackAnApprovalThatSendingBackStopped(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		approved := f.Submit(f.agent, proposal("earlier", "100", ""))
		f.Decide(f.dana, approved.ID, review.Approve)
		again := f.Submit(f.agent, proposal("v1", "100", ""))
		f.Decide(f.dana, again.ID, review.RequestChanges)
		f.Submit(f.agent, proposal("v2", "50", again.ID))
		f.Refused(f.tryGate(payCall("100", approved.ID)), "approval_required")
	})
}

func TestAPausedQueueTakesTheRoundThatPeopleAskedFor(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		first := f.Submit(f.agent, proposal("v1", "100", ""))
		f.Decide(f.dana, first.ID, review.RequestChanges)
		f.OK(errorOf(f.Pressure.Pause(t.Context(), f.Person("root", policy.Admin), "a holiday")))
		request := proposal("v2", "50", "")
		request.Irreversibility = risk.Reversible
		f.Refused(f.trySubmit(f.agent, request), "paused")
		request.Supersedes = first.ID
		f.OK(f.trySubmit(f.agent, request))
	})
}

func TestAnAgentsOwnChoiceMayStillBeCalledRequestChanges(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		request := proposal("own", "100", "")
		request.Choices = []review.Choice{{ID: review.RequestChanges}, {ID: review.Answer}}
		f.wantFault(f.trySubmit(f.agent, request), "choices[0].id")
		request.Revisable = false
		asked := f.Submit(f.agent, request)
		if f.Decide(f.dana, asked.ID, review.RequestChanges).SentBack() {
			t.Error("it counts as sent back")
		}
		f.Refused(f.trySubmit(f.agent, proposal("v2", "50", asked.ID)), "already_decided")
	})
}
