package gate_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue/gate"
)

func TestThePolicySetsTheGatesTimesAndAttempts(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy("gate: {lease: 10s, max_attempts: 1, settle_time: 5s, recover_within: 20s}")
		f.report(f.begin(pay("once")), gate.Failed)
		f.refuses(pay("once"), "attempts_exhausted")

		found := f.begin(pay("found", recovery(gate.Lookup)))
		forgotten := f.begin(pay("forgotten", recovery(gate.Lookup)))
		equal(t, "the lease", found.LeaseLeft, 10*time.Second)
		f.Advance(10 * time.Second)
		f.Refused(f.find(f.agent, found.ActionID, gate.Discovery{}), "too_early")
		f.Advance(5 * time.Second)
		f.OK(f.find(f.agent, found.ActionID, gate.Discovery{}))
		equal(t, "escalated", f.action(forgotten.ActionID).Escalated, false)
		f.Advance(15 * time.Second)
		equal(t, "escalated", f.action(forgotten.ActionID).Escalated, true)
	})
}

func TestThePolicySetsWhenABreakerOpensAndCloses(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy("gate: {breaker: {failure_rate: 0.3, min_calls: 3, window: 1h, probe_after: 5s, close_after: 1}}")
		f.calls(gate.Failed, gate.Succeeded)
		f.Advance(30 * time.Minute)
		f.calls(gate.Succeeded)
		f.refuses(atAcme(), "vendor_open")

		f.Advance(5 * time.Second)
		f.calls(gate.Succeeded)
		equal(t, "closings", len(f.Events("breaker.closed")), 1)
	})
}

func TestAnArgumentOfAnotherTypeDodgesNoRule(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.Policy(`rules:
  - {name: forced, when: action.args.force == true, deny: true}
  - {name: unsafe, when: action.args.mode != "safe", deny: true}`)
		f.refuses(pay("a", args(`{"force": true, "mode": "safe"}`)), "denied_by_rule")
		f.refuses(pay("a", args(`{"force": false, "mode": 5}`)), "denied_by_rule")
		f.begin(pay("null", args(`{"force": null, "mode": "safe"}`)))

		quoted := pay("quoted", args(`{"force": "true", "mode": "safe"}`))
		f.refuses(quoted, "approval_required")
		f.begin(f.approve(quoted))
	})
}
