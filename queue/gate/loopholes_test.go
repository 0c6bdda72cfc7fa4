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
	each(t, func(t *testing.T, d desk) {
		d.ask(pay("expired"), func(r *review.Request) { r.Timeout = duration.Duration(time.Minute) })
		d.Advance(time.Minute)
		_, err := d.Reviews.Cancel(t.Context(), d.agent, d.ask(pay("cancelled")), "")
		d.OK(err)
		d.Decide(d.dana, d.ask(pay("answered"), func(r *review.Request) { r.Choices = []review.Choice{{ID: "later"}} }), "later")
		editable := d.ask(pay("edited"), func(r *review.Request) { r.Editable = true })
		_, err = d.Reviews.Decide(t.Context(), d.dana, editable, review.Ballot{Choice: review.Approve, Revision: 1, Args: json.RawMessage(`{"invoice": "another"}`)})
		d.OK(err)

		for _, key := range []string{"expired", "cancelled", "answered", "edited"} {
			d.refuses(pay(key), "approval_required")
		}
		d.begin(d.approve(pay("expired"), func(r *review.Request) { r.Key = "asked again" }))
	})
}

func TestARuleDoesNotOverruleARejection(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		d.Policy("rules: [{name: light, when: irreversibility == 'reversible', auto_approve: true}]")
		d.Decide(d.dana, d.ask(pay("a")), review.Reject)
		automatic := d.ask(pay("a"), func(r *review.Request) { r.Key, r.Irreversibility = "in other words", risk.Reversible })
		equal(t, "the second review", d.Review(automatic).State, review.Approved)
		d.refuses(pay("a", approvedIn(automatic)), "approval_required")
	})
}

func TestAHaltReachesACallThroughItsApproval(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		approved := d.approve(pay("a", run("r1")))
		_, _, err := d.Gate.Halt(t.Context(), d.dana, gate.HaltRequest{Target: gate.Target{RunID: "r1"}, Reason: "looking"})
		d.OK(err)
		d.refuses(pay("a", approvedIn(approved.ReviewID)), "halted")
	})
}

func TestAnotherAgentCannotFreeARunningKey(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		grant := d.begin(pay("a"))
		_, err := d.Gate.Report(t.Context(), d.Agent("other"), grant.ActionID, gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Failed})
		d.Refused(err, "forbidden")
		d.refuses(pay("a"), "in_flight")
	})
}

func TestAVendorThatRemembersNoKeyGetsNoRetry(t *testing.T) {
	each(t, func(_ *testing.T, d desk) {
		request := pay("a", recovery(gate.Idempotent), func(q *gate.Request) { q.KeyValidFor = new(duration.Duration(0)) })
		d.report(d.begin(request), gate.Unknown)
		d.refuses(request, "outcome_unknown")
	})
}

func TestAQuorumSurvivesReopeningAndCountsOnlyPeopleWhoRemain(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		d.Policy("rules: [{name: understated, when: irreversibility == 'reversible', irreversibility: irreversible, quorum: 2}]")
		id := d.ask(pay("a"), func(r *review.Request) { r.Irreversibility = risk.Reversible })
		_, err := d.Reviews.Cancel(t.Context(), d.agent, id, "")
		d.OK(err)
		_, err = d.Reviews.Reopen(t.Context(), d.agent, id, review.Reopening{})
		d.OK(err)

		equal(t, "with one vote, the review", d.Decide(d.Person("gone", policy.Approver), id, review.Approve).State, review.Pending)
		d.OK(d.Accounts.RemoveMember(t.Context(), d.Local(), "gone"))
		equal(t, "with one standing vote, the review", d.Decide(d.dana, id, review.Approve).State, review.Pending)
		d.Decide(d.Person("omar", policy.Approver), id, review.Approve)
		d.begin(pay("a", approvedIn(id)))
	})
}
