package gate_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
)

func tenYears(q *gate.Request) { q.Lease = duration.Duration(3650 * duration.Day) }

func TestALeaseIsCapped(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		grant := f.begin(pay("a", tenYears))
		equal(t, "the lease", grant.LeaseLeft, 24*time.Hour)

		f.Policy("gate: {max_lease: 2h}")
		f.Advance(23 * time.Hour)
		renewed, err := f.Gate.Heartbeat(t.Context(), f.agent, grant.ActionID, grant.AttemptID)
		f.OK(err)
		equal(t, "the renewed lease", renewed.LeaseLeft, 2*time.Hour)
		f.Advance(2 * time.Hour)
		equal(t, "the action", f.action(grant.ActionID).State(), gate.Unknown)

		f.Policy("gate: {lease: 48h}") // An admin's own lease stands.
		equal(t, "the lease", f.begin(pay("b", tenYears)).LeaseLeft, 48*time.Hour)
	})
}

func TestAnOperatorStopsWaitingAndFreesTheHold(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		grant := f.begin(pay("a", tenYears))
		mark := func(actor policy.Actor, attemptID, reason string) error {
			_, err := f.Gate.MarkUnknown(t.Context(), actor, grant.ActionID, attemptID, reason)
			return err
		}
		f.Refused(mark(f.agent, grant.AttemptID, "gone"), "forbidden")
		f.Refused(mark(f.Person("omar", policy.Approver), grant.AttemptID, "gone"), "forbidden")
		f.Refused(mark(f.dana, grant.AttemptID, ""), "invalid")
		f.Refused(mark(f.dana, "another", "gone"), "attempt_closed")
		for range 2 {
			f.OK(mark(f.dana, grant.AttemptID, "its host is gone"))
		}
		equal(t, "events", len(f.Events("action.marked_unknown")), 1)
		equal(t, "an operator is asked", f.action(grant.ActionID).Escalated, true)
		f.wantMoney("0", "10")
		_, err := f.Gate.Heartbeat(t.Context(), f.agent, grant.ActionID, grant.AttemptID)
		f.Refused(err, "attempt_closed")

		f.Refused(f.find(f.dana, grant.ActionID, gate.Discovery{}), "too_early")
		f.Advance(30 * time.Second)
		f.OK(f.find(f.dana, grant.ActionID, gate.Discovery{}))
		f.wantMoney("0", "0")

		f.begin(pay("a"))
		f.Refused(mark(f.dana, grant.AttemptID, "from a page that was left open"), "attempt_closed")
		equal(t, "the next attempt", f.action(grant.ActionID).State(), gate.Running)
	})
}
