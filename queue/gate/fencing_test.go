package gate_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

func TestAReportOnAnotherAttemptLeavesTheRunningOneAlone(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		old := f.begin(pay("a"))
		f.report(old, gate.Failed)
		running := f.begin(pay("a"))
		f.Advance(30 * time.Second)

		for _, other := range []string{old.AttemptID, "never granted"} {
			_, err := f.Gate.Heartbeat(t.Context(), f.agent, running.ActionID, other)
			f.Refused(err, "attempt_closed")
		}
		stray := gate.Result{AttemptID: "never granted", Outcome: gate.Failed}
		_, err := f.Gate.Report(t.Context(), f.agent, running.ActionID, stray)
		f.Refused(err, "attempt_closed")

		last := f.action(running.ActionID).Last()
		equal(t, "its state", last.State, gate.Running)
		equal(t, "its lease is unchanged", last.LeaseUntil.Equal(running.Last().LeaseUntil), true)
	})
}

func TestTheVendorsKeyCountsFromTheFirstGrantAndMustOutlastTheNewLease(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		leased := func(lease time.Duration) gate.Request {
			request := pay("a", recovery(gate.Idempotent), keyValidFor(4*time.Minute))
			request.Lease = duration.Duration(lease)
			return request
		}
		f.report(f.begin(leased(time.Minute)), gate.Unknown)
		f.Advance(2 * time.Minute)
		f.report(f.begin(leased(time.Minute)), gate.Unknown) // which does not renew the key

		f.refuses(leased(2*time.Minute), "outcome_unknown")
		f.begin(leased(2*time.Minute - time.Second))
	})
}

func TestOnlyAPersonsFindingAllowsAnAttemptPastTheLimit(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		once := func(key string) gate.Request { return pay(key, recovery(gate.Lookup), maxAttempts(1)) }
		byAgent := f.begin(once("a"))
		byOperator := f.begin(once("b"))
		f.Advance(2 * time.Minute)
		f.OK(f.find(f.agent, byAgent.ActionID, gate.Discovery{}))
		f.OK(f.find(f.dana, byOperator.ActionID, gate.Discovery{Note: "not on the statement"}))

		f.wantMoney("0", "0")
		f.refuses(once("a"), "attempts_exhausted")
		f.begin(once("b"))
	})
}

func TestNoReportOfAnOutcomeCanCostLessThanNothing(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		grant := f.begin(pay("a", recovery(gate.Lookup)))
		err := f.tryReport(grant, gate.Result{Outcome: gate.Succeeded, Cost: amount("-1")})
		f.Refused(err, "invalid")
		f.report(grant, gate.Unknown)
		f.Refused(f.find(f.agent, grant.ActionID, gate.Discovery{Applied: true, Cost: amount("-1")}), "invalid")
		revision := f.action(grant.ActionID).Revision()
		ballot := review.Ballot{Choice: gate.Applied, Revision: revision, Note: "refunded", Amount: amount("-1")}
		_, err = f.Gate.Resolve(t.Context(), f.dana, grant.ActionID, ballot)
		f.Refused(err, "invalid")
		f.wantMoney("0", "10")
	})
}

func TestAWithdrawnApprovalNoLongerPasses(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		approved := f.approve(pay("a"))
		_, err := f.Reviews.Cancel(t.Context(), f.dana, approved.ReviewID, "the wrong invoice")
		f.OK(err)
		f.refuses(approved, "approval_required")
	})
}

func TestAnotherProjectsApprovalsBudgetsAndHaltsAreNotFound(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		approved := f.approve(pay("a"))
		f.budget(budget.Request{Name: "ours", Ceiling: amount("100")})
		halt, _, err := f.Gate.Halt(t.Context(), f.dana, gate.HaltRequest{Reason: "looking"})
		f.OK(err)

		other := newFixture(f.AddProject("other"))
		other.refuses(approved, "not_found")
		other.refuses(pay("a", from("ours")), "not_found")
		_, err = other.Gate.Lift(t.Context(), other.dana, halt.ID)
		f.Refused(err, "not_found")
		other.begin(pay("a"))
	})
}
