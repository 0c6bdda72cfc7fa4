package gate_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
)

func TestASuccessIsStoredAndFinal(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		grant := f.begin(pay("a"))
		f.wantMoney("0", "10")
		f.refuses(pay("a"), "in_flight")

		result := gate.Result{
			Outcome: gate.Succeeded,
			Cost:    amount("9.5"),
			Result:  json.RawMessage(`{"record":7301948265510937214}`),
		}
		for range 2 {
			f.OK(f.tryReport(grant, result))
		}
		f.wantMoney("9.5", "0")
		f.Refused(f.tryReport(grant, gate.Result{Outcome: gate.Failed}), "attempt_closed")

		again, err := f.Gate.Begin(t.Context(), f.agent, pay("a"))
		f.OK(err)
		equal(t, "proceed", again.Proceed, false)
		equal(t, "the stored result", string(again.Result()), `{"record":7301948265510937214}`)
	})
}

func TestALostGrantIsGivenAgainToItsOwnTokenOnly(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.begin(pay("a", attempt("one")))
		f.Advance(20 * time.Second)
		again := f.begin(pay("a", attempt("one")))
		equal(t, "the lease left", again.LeaseLeft, 40*time.Second)
		equal(t, "attempts", len(again.Attempts), 1)
		f.wantMoney("0", "10")

		_, err := f.Gate.Begin(t.Context(), f.Agent("other"), pay("a", attempt("one")))
		f.Refused(err, "in_flight")
		f.report(again, gate.Failed)
		f.refuses(pay("a", attempt("one")), "attempt_closed")
		f.begin(pay("a", attempt("two")))
	})
}

func TestTheFirstGrantFixesTheTerms(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.report(f.begin(pay("a")), gate.Failed)
		changes := []func(*gate.Request){
			args(`{"invoice":"b"}`), vendor("acme"), from("other"), cost("10.000001"), recovery(gate.Idempotent),
		}
		for _, change := range changes {
			f.refuses(pay("a", change), "key_reused")
		}
		f.begin(pay("a"))
	})
}

func TestAnOldFailureArrivingAgainLeavesTheNextAttemptAlone(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		a := f.begin(pay("k"))
		f.report(a, gate.Failed)
		b := f.begin(pay("k"))
		equal(t, "the state", f.report(a, gate.Failed).State(), gate.Running)
		f.refuses(pay("k"), "in_flight")
		f.wantMoney("0", "10")
		equal(t, "the state", f.report(b, gate.Succeeded).State(), gate.Succeeded)
	})
}

func TestAttemptsRunOutUntilAnOperatorAllowsOneMore(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		var id string
		for range 3 {
			id = f.report(f.begin(pay("a")), gate.Failed, amount("0.25")).ActionID
		}
		f.refuses(pay("a", maxAttempts(9)), "attempts_exhausted")
		f.wantMoney("0.75", "0")

		_, err := f.Gate.AllowAttempt(t.Context(), f.agent, id, "")
		f.Refused(err, "forbidden")
		for range 2 {
			_, err = f.Gate.AllowAttempt(t.Context(), f.dana, id, "the card is renewed")
			f.OK(err)
		}
		f.report(f.begin(pay("a")), gate.Failed)
		f.refuses(pay("a"), "attempts_exhausted")
	})
}

func TestAHeartbeatRenewsALeaseAndRevivesNone(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		grant := f.begin(pay("a"))
		f.Advance(50 * time.Second)
		beat, err := f.Gate.Heartbeat(t.Context(), f.agent, grant.ActionID, grant.AttemptID)
		f.OK(err)
		equal(t, "the lease left", beat.LeaseLeft, time.Minute)
		f.Advance(59 * time.Second)
		equal(t, "the state", f.action(grant.ActionID).State(), gate.Running)

		f.Clock.Advance(time.Second) // no sweep: the command's own clock decides
		_, err = f.Gate.Heartbeat(t.Context(), f.agent, grant.ActionID, grant.AttemptID)
		f.Refused(err, "attempt_closed")
		equal(t, "the state", f.action(grant.ActionID).State(), gate.Unknown)
		f.wantMoney("0", "10")
	})
}

func TestAHeartbeatCannotCarryARetryPastTheVendorsKey(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		request := pay("a", recovery(gate.Idempotent), keyValidFor(90*time.Second))
		f.report(f.begin(request), gate.Unknown)
		retry := f.begin(request)
		f.Advance(45 * time.Second)
		beat, err := f.Gate.Heartbeat(t.Context(), f.agent, retry.ActionID, retry.AttemptID)
		f.OK(err)
		equal(t, "the lease left", beat.LeaseLeft, 15*time.Second)
	})
}

func TestATokenStaysInItsScope(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		grant := f.begin(pay("a"))
		renderer := f.Agent("renderer", "render.*")
		_, err := f.Gate.Begin(t.Context(), renderer, pay("b", run("r1")))
		f.Refused(err, "forbidden")
		err = f.as(renderer).tryReport(grant, gate.Result{Outcome: gate.Failed})
		f.Refused(err, "forbidden")
		_, err = f.Gate.Begin(t.Context(), f.Machine("probe", policy.Monitor), pay("c"))
		f.Refused(err, "forbidden")
		equal(t, "recorded denials", len(f.Events("access.denied")), 3)
		f.wantMoney("0", "10")

		_, err = f.Gate.Get(t.Context(), f.AddProject("other").Agent("stranger"), grant.ActionID, 0)
		f.Refused(err, "not_found")
	})
}

func TestBadRequestsNameTheirField(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		for field, change := range map[string]func(*gate.Request){
			"key":          func(q *gate.Request) { q.Key = " " },
			"action.name":  func(q *gate.Request) { q.Action.Name = "" },
			"cost":         cost("-1"),
			"budget":       from(""),
			"recovery":     recovery("maybe"),
			"vendor":       vendor("a\nb"),
			"max_attempts": func(q *gate.Request) { q.MaxAttempts = -1 },
		} {
			equal(t, "the field", f.refuses(pay("a", change), "invalid").Field, field)
		}
		f.refuses(pay("a", from("nobody")), "not_found")
		equal(t, "grants", len(f.Events("action.")), 0)
	})
}
