package gate_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
)

func TestASuccessIsStoredAndFinal(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		grant := d.begin(pay("a"))
		d.wantMoney("0", "10")
		d.refuses(pay("a"), "in_flight")

		result := gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Succeeded, Cost: amount("9.5"), Result: json.RawMessage(`{"record":7301948265510937214}`)}
		for range 2 {
			_, err := d.Gate.Report(t.Context(), d.agent, grant.ActionID, result)
			d.OK(err)
		}
		d.wantMoney("9.5", "0")
		_, err := d.Gate.Report(t.Context(), d.agent, grant.ActionID, gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Failed})
		d.Refused(err, "attempt_closed")

		again, err := d.Gate.Begin(t.Context(), d.agent, pay("a"))
		d.OK(err)
		equal(t, "proceed", again.Proceed, false)
		equal(t, "the stored result", string(again.Result()), `{"record":7301948265510937214}`)
	})
}

func TestALostGrantIsGivenAgainToItsOwnTokenOnly(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		d.begin(pay("a", attempt("one")))
		d.Advance(20 * time.Second)
		again := d.begin(pay("a", attempt("one")))
		equal(t, "the lease left", again.LeaseLeft, 40*time.Second)
		equal(t, "attempts", len(again.Attempts), 1)
		d.wantMoney("0", "10")

		_, err := d.Gate.Begin(t.Context(), d.Agent("other"), pay("a", attempt("one")))
		d.Refused(err, "in_flight")
		d.report(again, gate.Failed)
		d.refuses(pay("a", attempt("one")), "attempt_closed")
		d.begin(pay("a", attempt("two")))
	})
}

func TestTheFirstGrantFixesTheTerms(t *testing.T) {
	each(t, func(_ *testing.T, d desk) {
		d.report(d.begin(pay("a")), gate.Failed)
		otherArgs := func(q *gate.Request) { q.Action.Args = json.RawMessage(`{"invoice":"b"}`) }
		for _, change := range []func(*gate.Request){otherArgs, vendor("acme"), from("other"), cost("10.000001"), recovery(gate.Idempotent)} {
			d.refuses(pay("a", change), "key_reused")
		}
		d.begin(pay("a"))
	})
}

func TestAnOldFailureArrivingAgainLeavesTheNextAttemptAlone(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		a := d.begin(pay("k"))
		d.report(a, gate.Failed)
		b := d.begin(pay("k"))
		equal(t, "the state", d.report(a, gate.Failed).State(), gate.Running)
		d.refuses(pay("k"), "in_flight")
		d.wantMoney("0", "10")
		equal(t, "the state", d.report(b, gate.Succeeded).State(), gate.Succeeded)
	})
}

func TestAttemptsRunOutUntilAnOperatorAllowsOneMore(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		var id string
		for range 3 {
			id = d.report(d.begin(pay("a")), gate.Failed, amount("0.25")).ActionID
		}
		d.refuses(pay("a", func(q *gate.Request) { q.MaxAttempts = 9 }), "attempts_exhausted")
		d.wantMoney("0.75", "0")

		_, err := d.Gate.AllowAttempt(t.Context(), d.agent, id, "")
		d.Refused(err, "forbidden")
		for range 2 {
			_, err = d.Gate.AllowAttempt(t.Context(), d.dana, id, "the card is renewed")
			d.OK(err)
		}
		d.report(d.begin(pay("a")), gate.Failed)
		d.refuses(pay("a"), "attempts_exhausted")
	})
}

func TestAHeartbeatRenewsALeaseAndRevivesNone(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		grant := d.begin(pay("a"))
		d.Advance(50 * time.Second)
		beat, err := d.Gate.Heartbeat(t.Context(), d.agent, grant.ActionID, grant.AttemptID)
		d.OK(err)
		equal(t, "the lease left", beat.LeaseLeft, time.Minute)
		d.Advance(59 * time.Second)
		equal(t, "the state", d.action(grant.ActionID).State(), gate.Running)

		d.Clock.Advance(time.Second) // no sweep: the command's own clock decides
		_, err = d.Gate.Heartbeat(t.Context(), d.agent, grant.ActionID, grant.AttemptID)
		d.Refused(err, "attempt_closed")
		equal(t, "the state", d.action(grant.ActionID).State(), gate.Unknown)
		d.wantMoney("0", "10")
	})
}

func TestAHeartbeatCannotCarryARetryPastTheVendorsKey(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		request := pay("a", recovery(gate.Idempotent), func(q *gate.Request) { q.KeyValidFor = new(duration.Duration(90 * time.Second)) })
		d.report(d.begin(request), gate.Unknown)
		retry := d.begin(request)
		d.Advance(45 * time.Second)
		beat, err := d.Gate.Heartbeat(t.Context(), d.agent, retry.ActionID, retry.AttemptID)
		d.OK(err)
		equal(t, "the lease left", beat.LeaseLeft, 15*time.Second)
	})
}

func TestATokenStaysInItsScope(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		grant, renderer := d.begin(pay("a")), d.Agent("renderer", "render.*")
		_, err := d.Gate.Begin(t.Context(), renderer, pay("b", run("r1")))
		d.Refused(err, "forbidden")
		_, err = d.Gate.Report(t.Context(), renderer, grant.ActionID, gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Failed})
		d.Refused(err, "forbidden")
		_, err = d.Gate.Begin(t.Context(), d.Machine("probe", policy.Monitor), pay("c"))
		d.Refused(err, "forbidden")
		equal(t, "recorded denials", len(d.Events("access.denied")), 3)
		d.wantMoney("0", "10")

		_, err = d.Gate.Get(t.Context(), d.AddProject("other").Agent("stranger"), grant.ActionID, 0)
		d.Refused(err, "not_found")
	})
}

func TestBadRequestsNameTheirField(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		for field, change := range map[string]func(*gate.Request){
			"key":          func(q *gate.Request) { q.Key = " " },
			"action.name":  func(q *gate.Request) { q.Action.Name = "" },
			"cost":         cost("-1"),
			"budget":       from(""),
			"recovery":     recovery("maybe"),
			"vendor":       vendor("a\nb"),
			"max_attempts": func(q *gate.Request) { q.MaxAttempts = -1 },
		} {
			equal(t, "the field", d.refuses(pay("a", change), "invalid").Field, field)
		}
		d.refuses(pay("a", from("nobody")), "not_found")
		equal(t, "grants", len(d.Events("action.")), 0)
	})
}
