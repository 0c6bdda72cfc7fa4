package gate_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue/gate"
)

func TestThePolicySetsTheGatesTimesAndAttempts(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		d.Policy("gate: {lease: 10s, max_attempts: 1, settle_time: 5s, recover_within: 20s}")
		d.report(d.begin(pay("once")), gate.Failed)
		d.refuses(pay("once"), "attempts_exhausted")

		found, forgotten := d.begin(pay("found", recovery(gate.Lookup))), d.begin(pay("forgotten", recovery(gate.Lookup)))
		equal(t, "the lease", found.LeaseLeft, 10*time.Second)
		d.Advance(10 * time.Second)
		d.Refused(d.find(d.agent, found.ActionID, gate.Discovery{}), "too_early")
		d.Advance(5 * time.Second)
		d.OK(d.find(d.agent, found.ActionID, gate.Discovery{}))
		equal(t, "escalated", d.action(forgotten.ActionID).Escalated, false)
		d.Advance(15 * time.Second)
		equal(t, "escalated", d.action(forgotten.ActionID).Escalated, true)
	})
}

func TestThePolicySetsWhenABreakerOpensAndCloses(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		d.Policy("gate: {breaker: {failure_rate: 0.3, min_calls: 3, window: 1h, probe_after: 5s, close_after: 1}}")
		d.calls(gate.Failed, gate.Succeeded)
		d.Advance(30 * time.Minute)
		d.calls(gate.Succeeded)
		d.refuses(atAcme(), "vendor_open")

		d.Advance(5 * time.Second)
		d.calls(gate.Succeeded)
		equal(t, "closings", len(d.Events("breaker.closed")), 1)
	})
}
