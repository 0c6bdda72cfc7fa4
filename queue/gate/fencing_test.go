package gate_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

func TestAWordOnAnotherAttemptLeavesTheRunningOneAlone(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		old := d.begin(pay("a"))
		d.report(old, gate.Failed)
		running := d.begin(pay("a"))
		d.Advance(30 * time.Second)

		for _, other := range []string{old.AttemptID, "never granted"} {
			_, err := d.Gate.Heartbeat(t.Context(), d.agent, running.ActionID, other)
			d.Refused(err, "attempt_closed")
		}
		_, err := d.Gate.Report(t.Context(), d.agent, running.ActionID, gate.Result{AttemptID: "never granted", Outcome: gate.Failed})
		d.Refused(err, "attempt_closed")

		last := d.action(running.ActionID).Last()
		equal(t, "its state", last.State, gate.Running)
		equal(t, "its lease is unchanged", last.LeaseUntil.Equal(running.Last().LeaseUntil), true)
	})
}

func TestTheVendorsKeyCountsFromTheFirstGrantAndMustOutlastTheNewLease(t *testing.T) {
	each(t, func(_ *testing.T, d desk) {
		leased := func(lease time.Duration) gate.Request {
			return pay("a", recovery(gate.Idempotent), func(q *gate.Request) {
				q.KeyValidFor, q.Lease = new(duration.Duration(4*time.Minute)), duration.Duration(lease)
			})
		}
		d.report(d.begin(leased(time.Minute)), gate.Unknown)
		d.Advance(2 * time.Minute)
		d.report(d.begin(leased(time.Minute)), gate.Unknown) // which does not renew the key

		d.refuses(leased(2*time.Minute), "outcome_unknown")
		d.begin(leased(2*time.Minute - time.Second))
	})
}

func TestOnlyAPersonsFindingAllowsAnAttemptPastTheLimit(t *testing.T) {
	each(t, func(_ *testing.T, d desk) {
		once := func(q *gate.Request) { q.Recovery, q.MaxAttempts = gate.Lookup, 1 }
		byAgent, byOperator := d.begin(pay("a", once)), d.begin(pay("b", once))
		d.Advance(2 * time.Minute)
		d.OK(d.find(d.agent, byAgent.ActionID, gate.Discovery{}))
		d.OK(d.find(d.dana, byOperator.ActionID, gate.Discovery{Note: "not on the statement"}))

		d.wantMoney("0", "0")
		d.refuses(pay("a", once), "attempts_exhausted")
		d.begin(pay("b", once))
	})
}

func TestNoWordOnAnOutcomeCanCostLessThanNothing(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		grant := d.begin(pay("a", recovery(gate.Lookup)))
		_, err := d.Gate.Report(t.Context(), d.agent, grant.ActionID, gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Succeeded, Cost: amount("-1")})
		d.Refused(err, "invalid")
		d.report(grant, gate.Unknown)
		d.Refused(d.find(d.agent, grant.ActionID, gate.Discovery{Applied: true, Cost: amount("-1")}), "invalid")
		_, err = d.Gate.Resolve(t.Context(), d.dana, grant.ActionID, review.Ballot{Choice: gate.Applied, Revision: d.action(grant.ActionID).Revision(), Note: "refunded", Amount: amount("-1")})
		d.Refused(err, "invalid")
		d.wantMoney("0", "10")
	})
}

func TestAWithdrawnApprovalNoLongerPasses(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		approved := d.approve(pay("a"))
		_, err := d.Reviews.Cancel(t.Context(), d.dana, approved.ReviewID, "the wrong invoice")
		d.OK(err)
		d.refuses(approved, "approval_required")
	})
}

func TestAnotherProjectsApprovalsBudgetsAndHaltsAreNotFound(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		approved := d.approve(pay("a"))
		d.budget(budget.Request{Name: "ours", Ceiling: amount("100")})
		halt, _, err := d.Gate.Halt(t.Context(), d.dana, gate.HaltRequest{Reason: "looking"})
		d.OK(err)

		other := newDesk(d.AddProject("other"))
		other.refuses(approved, "not_found")
		other.refuses(pay("a", from("ours")), "not_found")
		_, err = other.Gate.Lift(t.Context(), other.dana, halt.ID)
		d.Refused(err, "not_found")
		other.begin(pay("a"))
	})
}
