package gate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/store"
)

func atAcme() gate.Request { return pay(ids.New(), vendor("acme"), cost("0.01")) }

func (d desk) calls(outcomes ...gate.State) {
	d.T.Helper()
	for _, outcome := range outcomes {
		d.report(d.begin(atAcme()), outcome)
	}
}

func (d desk) outage() { d.calls(slices.Repeat([]gate.State{gate.Failed}, 5)...) }

func TestABreakerOpensAboveHalfAndClosesAfterThreeProbes(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		d.calls(gate.Failed, gate.Failed, gate.Failed, gate.Failed)
		d.Advance(time.Minute)
		d.calls(gate.Succeeded, gate.Succeeded, gate.Succeeded, gate.Failed, gate.Unknown, gate.Failed) // exactly half
		d.calls(gate.Failed)
		equal(t, "the wait", d.refuses(atAcme(), "vendor_open").RetryAfter, 30*time.Second)
		d.begin(pay("elsewhere", vendor("nova")))

		d.Advance(30 * time.Second)
		d.calls(gate.Succeeded)
		d.begin(atAcme()) // a probe whose worker dies
		d.refuses(atAcme(), "vendor_open")
		d.Clock.Advance(time.Minute)
		d.refuses(atAcme(), "vendor_open")
		d.Advance(30 * time.Second)
		d.calls(gate.Succeeded, gate.Succeeded)
		equal(t, "closings", len(d.Events("breaker.closed")), 0)
		d.calls(gate.Succeeded, gate.Failed)
		d.begin(atAcme())
		d.begin(atAcme())
	})
}

func TestAnOpenBreakerStopsTheClockOfARecovery(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		id := d.report(d.begin(pay("a", vendor("acme"), recovery(gate.Lookup))), gate.Unknown).ActionID
		d.Advance(2 * time.Minute)
		d.outage()
		d.Advance(time.Hour)
		d.Refused(d.Gate.CloseBreaker(t.Context(), d.agent, "acme"), "forbidden")
		d.OK(d.Gate.CloseBreaker(t.Context(), d.dana, "acme"))
		d.Advance(3*time.Minute - time.Second)
		equal(t, "escalated", d.action(id).Escalated, false)
		d.Advance(time.Second)
		equal(t, "escalated", d.action(id).Escalated, true)
	})
}

func TestAFallbackRecordsWhatItStoodInFor(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		d.Policy("gate: {fallbacks: {acme: [nova]}}")
		instead := func(of, at string) gate.Request {
			return pay(of+"@"+at, vendor(at), func(q *gate.Request) { q.FallbackFor, q.Inputs = of, map[string]string{"script": "v3"} })
		}
		d.refuses(instead("shot", "nova"), "not_found")
		d.outage()
		equal(t, "the fallbacks", fmt.Sprint(d.refuses(pay("shot", vendor("acme")), "vendor_open").Extra["fallbacks"]), "[nova]")
		d.refuses(instead("acme", "cheap"), "fallback_not_approved")

		fallback := d.begin(instead("shot", "nova"))
		equal(t, "the provenance", fallback.Fallback, gate.Fallback{Key: "shot", Vendor: "acme", FirstKey: "shot", Approved: true})
		equal(t, "the inputs are recorded", strings.Contains(string(d.Events("action.fell_back")[0].Data), `"script":"v3"`), true)

		d.OK(d.Gate.CloseBreaker(t.Context(), d.dana, "acme"))
		d.refuses(pay("shot", vendor("acme")), "in_flight")
		d.report(fallback, gate.Failed)
		d.report(d.begin(instead("shot@nova", "third")), gate.Succeeded)
		d.refuses(pay("shot", vendor("acme")), "already_applied")
		d.refuses(instead("shot", "nova"), "already_applied")
	})
}

func TestAHaltStopsNewActionsAndTakesResults(t *testing.T) {
	const root = "4bf92f3577b34da6a3ce929d0e0e4736"
	each(t, func(t *testing.T, d desk) {
		d.Policy("gate: {breaker: {failure_rate: 1}}")
		for _, target := range []gate.Target{{}, {RootTraceID: strings.ToUpper(root)}, {RunID: "r1"}, {Vendor: "acme"}} {
			key := target.String()
			covered := func(q *gate.Request) { q.Vendor, q.Origin = "acme", trace.Origin{RunID: "r1", RootTraceID: root} }
			running := d.begin(pay(key, covered))
			request := gate.HaltRequest{Target: target, Reason: "looking into it"}
			_, _, err := d.Gate.Halt(t.Context(), d.agent, request)
			d.Refused(err, "forbidden")
			halt, _, err := d.Gate.Halt(t.Context(), d.dana, request)
			d.OK(err)
			again, created, err := d.Gate.Halt(t.Context(), d.dana, request)
			d.OK(err)
			equal(t, "a repeat is the same halt", again.ID == halt.ID && !created, true)

			d.refuses(pay(key+" new", covered), "halted")
			d.report(running, gate.Failed)
			d.refuses(pay(key, vendor("acme")), "halted") // leaving the origin out dodges nothing
			if target != (gate.Target{}) {
				d.begin(pay(key + " unrelated"))
			}
			_, err = d.Gate.Lift(t.Context(), d.dana, halt.ID)
			d.OK(err)
			d.report(d.begin(pay(key, covered)), gate.Succeeded)
		}
	})
}

func TestAHaltOnARootReachesTheTracesBelowIt(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		d.Gate.UseRoots(func(_ store.Reader, _, id string) ([]string, error) {
			return map[string][]string{"child": {"root"}}[id], nil
		})
		_, _, err := d.Gate.Halt(t.Context(), d.dana, gate.HaltRequest{Target: gate.Target{RootTraceID: "root"}, Reason: "looking"})
		d.OK(err)
		d.refuses(pay("a", func(q *gate.Request) { q.TraceID = "child" }), "halted")
	})
}

func TestAFootprintSumsUpTracesOrAVendor(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		on := func(key, runID, traceID, rootID string) gate.Answer {
			return d.begin(pay(key, vendor("acme"), func(q *gate.Request) {
				q.Origin, q.Irreversibility = trace.Origin{RunID: runID, TraceID: traceID, RootTraceID: rootID}, risk.Irreversible
			}))
		}
		d.report(on("a", "r1", "root", "root"), gate.Succeeded)
		d.report(on("b", "r2", "child", "root"), gate.Unknown)
		on("c", "r2", "child", "")
		d.report(on("d", "r3", "other", ""), gate.Failed)
		_, _, err := d.Gate.Halt(t.Context(), d.dana, gate.HaltRequest{Target: gate.Target{RunID: "r2"}, Reason: "looking"})
		d.OK(err)

		f, err := gate.ReadFootprint(d.Read(), d.Project, gate.Reach{Traces: []string{"root", "child"}})
		d.OK(err)
		equal(t, "the footprint", fmt.Sprint(f.Actions, f.Running, f.Unknown, f.Held, f.HeldUnknown, f.Spent, f.Irreversible, f.Runs, len(f.Halts)), "3 1 1 20.00 10.00 10.00 3 [r1 r2] 1")
		onRoot, err := d.Gate.List(t.Context(), d.dana, gate.Filter{Trace: "root"})
		d.OK(err)
		equal(t, "actions on the root", len(onRoot.Items), 2)
		roots, err := gate.TroubledRoots(d.Read(), d.Project, "acme", time.Time{})
		d.OK(err)
		equal(t, "the troubled roots", fmt.Sprint(roots), "[other root]")
	})
}
