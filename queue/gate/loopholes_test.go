package gate_test

import (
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
		withChoices := f.ask(pay("answered"), func(r *review.Request) { r.Choices = []review.Choice{{ID: "later"}} })
		f.Decide(f.dana, withChoices, "later")
		f.approveEdited(pay("edited"), `{"invoice": "another"}`)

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
		automatic := f.ask(pay("a"), func(r *review.Request) {
			r.Key = "in other words"
			r.Irreversibility = risk.Reversible
		})
		equal(t, "the second review", f.Review(automatic).State, review.Approved)
		f.refuses(pay("a", approvedIn(automatic)), "approval_required")
	})
}

func TestAHaltReachesACallThroughItsApproval(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		approved := f.approve(pay("a", run("r1")))
		f.haltOn(gate.Target{RunID: "r1"})
		f.refuses(pay("a", approvedIn(approved.ReviewID)), "halted")
	})
}

func TestAnotherAgentCannotFreeARunningKey(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		grant := f.begin(pay("a"))
		err := f.as(f.Agent("other")).tryReport(grant, gate.Result{Outcome: gate.Failed})
		f.Refused(err, "forbidden")
		f.refuses(pay("a"), "in_flight")
	})
}

func TestAVendorThatRemembersNoKeyGetsNoRetry(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		request := pay("a", recovery(gate.Idempotent), keyValidFor(0))
		f.report(f.begin(request), gate.Unknown)
		f.refuses(request, "outcome_unknown")
	})
}

func TestAQuorumSurvivesReopeningAndCountsOnlyPeopleWhoRemain(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy(`rules:
  - {name: understated, when: irreversibility == 'reversible', irreversibility: irreversible, quorum: 2}`)
		id := f.ask(pay("a"), func(r *review.Request) { r.Irreversibility = risk.Reversible })
		_, err := f.Reviews.Cancel(t.Context(), f.agent, id, "")
		f.OK(err)
		_, err = f.Reviews.Reopen(t.Context(), f.agent, id, review.Reopening{})
		f.OK(err)

		voted := f.Decide(f.Person("gone", policy.Approver), id, review.Approve)
		equal(t, "with one vote, the review", voted.State, review.Pending)
		f.OK(f.Accounts.RemoveMember(t.Context(), f.Local(), "gone"))
		equal(t, "with one standing vote, the review", f.Decide(f.dana, id, review.Approve).State, review.Pending)
		f.Decide(f.Person("omar", policy.Approver), id, review.Approve)
		f.begin(pay("a", approvedIn(id)))
	})
}
