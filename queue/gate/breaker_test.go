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

func (f fixture) calls(outcomes ...gate.State) {
	f.T.Helper()
	for _, outcome := range outcomes {
		f.report(f.begin(atAcme()), outcome)
	}
}

func (f fixture) outage() { f.calls(slices.Repeat([]gate.State{gate.Failed}, 5)...) }

func TestABreakerOpensAboveHalfAndClosesAfterThreeProbes(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.calls(gate.Failed, gate.Failed, gate.Failed, gate.Failed)
		f.Advance(time.Minute)
		// Exactly half of these are bad, which is not enough.
		f.calls(gate.Succeeded, gate.Succeeded, gate.Succeeded, gate.Failed, gate.Unknown, gate.Failed)
		f.calls(gate.Failed)
		equal(t, "the wait", f.refuses(atAcme(), "vendor_open").RetryAfter, 30*time.Second)
		f.begin(pay("elsewhere", vendor("nova")))

		f.Advance(30 * time.Second)
		f.calls(gate.Succeeded)
		f.begin(atAcme()) // a probe whose worker dies
		f.refuses(atAcme(), "vendor_open")
		f.Clock.Advance(time.Minute)
		f.refuses(atAcme(), "vendor_open")
		f.Advance(30 * time.Second)
		f.calls(gate.Succeeded, gate.Succeeded)
		equal(t, "closings", len(f.Events("breaker.closed")), 0)
		f.calls(gate.Succeeded, gate.Failed)
		f.begin(atAcme())
		f.begin(atAcme())
	})
}

func TestAnOpenBreakerStopsTheClockOfARecovery(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		id := f.report(f.begin(pay("a", vendor("acme"), recovery(gate.Lookup))), gate.Unknown).ActionID
		f.Advance(2 * time.Minute)
		f.outage()
		f.Advance(time.Hour)
		f.Refused(f.Gate.CloseBreaker(t.Context(), f.agent, "acme"), "forbidden")
		f.OK(f.Gate.CloseBreaker(t.Context(), f.dana, "acme"))
		f.Advance(3*time.Minute - time.Second)
		equal(t, "escalated", f.action(id).Escalated, false)
		f.Advance(time.Second)
		equal(t, "escalated", f.action(id).Escalated, true)
	})
}

func TestAFallbackRecordsWhatItStoodInFor(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy("gate: {fallbacks: {acme: [nova]}}")
		instead := func(of, at string) gate.Request {
			return pay(of+"@"+at, vendor(at), func(q *gate.Request) {
				q.FallbackFor = of
				q.Inputs = map[string]string{"script": "v3"}
			})
		}
		f.refuses(instead("shot", "nova"), "not_found")
		f.outage()
		refusal := f.refuses(pay("shot", vendor("acme")), "vendor_open")
		equal(t, "the fallbacks", fmt.Sprint(refusal.Extra["fallbacks"]), "[nova]")
		f.refuses(instead("acme", "cheap"), "fallback_not_approved")

		fallback := f.begin(instead("shot", "nova"))
		want := gate.Fallback{Key: "shot", Vendor: "acme", FirstKey: "shot", Approved: true}
		equal(t, "the provenance", fallback.Fallback, want)
		wantText(t, string(f.Events("action.fell_back")[0].Data), `"script":"v3"`)

		f.OK(f.Gate.CloseBreaker(t.Context(), f.dana, "acme"))
		f.refuses(pay("shot", vendor("acme")), "in_flight")
		f.report(fallback, gate.Failed)
		f.report(f.begin(instead("shot@nova", "third")), gate.Succeeded)
		f.refuses(pay("shot", vendor("acme")), "already_applied")
		f.refuses(instead("shot", "nova"), "already_applied")
	})
}

func TestAHaltStopsNewActionsAndTakesResults(t *testing.T) {
	const root = "4bf92f3577b34da6a3ce929d0e0e4736"
	each(t, func(t *testing.T, f fixture) {
		f.Policy("gate: {breaker: {failure_rate: 1}}")
		targets := []gate.Target{{}, {RootTraceID: strings.ToUpper(root)}, {RunID: "r1"}, {Vendor: "acme"}}
		for _, target := range targets {
			key := target.String()
			covered := func(q *gate.Request) {
				q.Vendor = "acme"
				q.Origin = trace.Origin{RunID: "r1", RootTraceID: root}
			}
			running := f.begin(pay(key, covered))
			request := gate.HaltRequest{Target: target, Reason: "looking into it"}
			_, _, err := f.Gate.Halt(t.Context(), f.agent, request)
			f.Refused(err, "forbidden")
			halt, _, err := f.Gate.Halt(t.Context(), f.dana, request)
			f.OK(err)
			again, created, err := f.Gate.Halt(t.Context(), f.dana, request)
			f.OK(err)
			equal(t, "a repeat is the same halt", again.ID == halt.ID && !created, true)

			f.refuses(pay(key+" new", covered), "halted")
			f.report(running, gate.Failed)
			f.refuses(pay(key, vendor("acme")), "halted") // leaving the origin out dodges nothing
			if target != (gate.Target{}) {
				f.begin(pay(key + " unrelated"))
			}
			_, err = f.Gate.Lift(t.Context(), f.dana, halt.ID)
			f.OK(err)
			f.report(f.begin(pay(key, covered)), gate.Succeeded)
		}
	})
}

func TestAHaltOnARootReachesTheTracesBelowIt(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.Gate.UseRoots(func(_ store.Reader, _, id string) ([]string, error) {
			return map[string][]string{"child": {"root"}}[id], nil
		})
		f.haltOn(gate.Target{RootTraceID: "root"})
		f.refuses(pay("a", func(q *gate.Request) { q.TraceID = "child" }), "halted")
	})
}

func TestAFootprintSumsUpTracesOrAVendor(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		on := func(key, runID, traceID, rootID string) gate.Answer {
			return f.begin(pay(key, vendor("acme"), func(q *gate.Request) {
				q.Origin = trace.Origin{RunID: runID, TraceID: traceID, RootTraceID: rootID}
				q.Irreversibility = risk.Irreversible
			}))
		}
		f.report(on("a", "r1", "root", "root"), gate.Succeeded)
		f.report(on("b", "r2", "child", "root"), gate.Unknown)
		on("c", "r2", "child", "")
		f.report(on("d", "r3", "other", ""), gate.Failed)
		f.haltOn(gate.Target{RunID: "r2"})

		footprint, err := gate.ReadFootprint(f.Read(), f.Project, gate.Reach{Traces: []string{"root", "child"}})
		f.OK(err)
		equal(t, "actions", footprint.Actions, 3)
		equal(t, "running actions", footprint.Running, 1)
		equal(t, "unknown outcomes", footprint.Unknown, 1)
		equal(t, "irreversible actions", footprint.Irreversible, 3)
		equal(t, "what is held", footprint.Held, *amount("20"))
		equal(t, "what is held for unknown outcomes", footprint.HeldUnknown, *amount("10"))
		equal(t, "what is spent", footprint.Spent, *amount("10"))
		equal(t, "the runs", fmt.Sprint(footprint.Runs), "[r1 r2]")
		equal(t, "halts", len(footprint.Halts), 1)

		onRoot, err := f.Gate.List(t.Context(), f.dana, gate.Filter{Trace: "root"})
		f.OK(err)
		equal(t, "actions on the root", len(onRoot.Items), 2)
		roots, err := gate.TroubledRoots(f.Read(), f.Project, "acme", time.Time{})
		f.OK(err)
		equal(t, "the troubled roots", fmt.Sprint(roots), "[other root]")
	})
}
