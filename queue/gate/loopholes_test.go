package gate_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

func TestOnlyAYesFreesAnActionThatPeopleWereAskedAbout(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.ask(pay("expired"), func(r *review.Request) { r.Timeout = duration.Duration(time.Minute) })
		f.Advance(time.Minute)
		_, err := f.Reviews.Cancel(t.Context(), f.agent, f.ask(pay("cancelled")), "")
		f.OK(err)
		f.Decide(f.dana, f.ask(pay("answered"), func(r *review.Request) { r.Choices = []review.Choice{{ID: "later"}} }), "later")
		editable := f.ask(pay("edited"), func(r *review.Request) { r.Editable = true })
		_, err = f.Reviews.Decide(t.Context(), f.dana, editable, review.Ballot{Choice: review.Approve, Revision: 1, Args: json.RawMessage(`{"invoice": "another"}`)})
		f.OK(err)

		for _, key := range []string{"expired", "cancelled", "answered", "edited"} {
			f.refuses(pay(key), "approval_required")
		}
		f.begin(f.approve(pay("expired"), func(r *review.Request) { r.Key = "asked again" }))
	})
}

func TestARuleDoesNotOverruleARejection(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy("rules: [{name: light, when: irreversibility == 'reversible', auto_approve: true}]")
		f.Decide(f.dana, f.ask(pay("a")), review.Reject)
		automatic := f.ask(pay("a"), func(r *review.Request) { r.Key, r.Irreversibility = "in other words", risk.Reversible })
		equal(t, "the second review", f.Review(automatic).State, review.Approved)
		f.refuses(pay("a", approvedIn(automatic)), "approval_required")
	})
}

func TestAHaltReachesACallThroughItsApproval(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		approved := f.approve(pay("a", run("r1")))
		_, _, err := f.Gate.Halt(t.Context(), f.dana, gate.HaltRequest{Target: gate.Target{RunID: "r1"}, Reason: "looking"})
		f.OK(err)
		f.refuses(pay("a", approvedIn(approved.ReviewID)), "halted")
	})
}

func TestAnotherAgentCannotFreeARunningKey(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		grant := f.begin(pay("a"))
		_, err := f.Gate.Report(t.Context(), f.Agent("other"), grant.ActionID, gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Failed})
		f.Refused(err, "forbidden")
		f.refuses(pay("a"), "in_flight")
	})
}

func TestAVendorThatRemembersNoKeyGetsNoRetry(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		request := pay("a", recovery(gate.Idempotent), func(q *gate.Request) { q.KeyValidFor = new(duration.Duration(0)) })
		f.report(f.begin(request), gate.Unknown)
		f.refuses(request, "outcome_unknown")
	})
}

func TestAQuorumSurvivesReopeningAndCountsOnlyPeopleWhoRemain(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy("rules: [{name: understated, when: irreversibility == 'reversible', irreversibility: irreversible, quorum: 2}]")
		id := f.ask(pay("a"), func(r *review.Request) { r.Irreversibility = risk.Reversible })
		_, err := f.Reviews.Cancel(t.Context(), f.agent, id, "")
		f.OK(err)
		_, err = f.Reviews.Reopen(t.Context(), f.agent, id, review.Reopening{})
		f.OK(err)

		equal(t, "with one vote, the review", f.Decide(f.Person("gone", policy.Approver), id, review.Approve).State, review.Pending)
		f.OK(f.Accounts.RemoveMember(t.Context(), f.Local(), "gone"))
		equal(t, "with one standing vote, the review", f.Decide(f.dana, id, review.Approve).State, review.Pending)
		f.Decide(f.Person("omar", policy.Approver), id, review.Approve)
		f.begin(pay("a", approvedIn(id)))
	})
}
