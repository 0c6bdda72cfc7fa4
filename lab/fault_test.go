package lab_test

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/lab"
	"github.com/sluice-console/sluice/queue/report"
)

// Each plan passes only if the worker itself reports the fault's symptom,
// so the lab's proof is checked from the other end.
func TestEachFaultIsMetProvenAndUndone(t *testing.T) {
	job := func(name string) []string { return []string{"worker.py, pay", "worker.py, " + name} }
	impatient := []string{`PATIENCE: "60"`, `PATIENCE: "1"`}
	notesDelay := append([]string{"PATIENCE:", "SLUGGISH: \"0.15\"\n      PATIENCE:"}, overTCP...)
	for name, c := range map[string]struct {
		fault, symptom, proof string
		edits                 []string
	}{
		"429":                {"throttle, retry_after: 1s, trigger: {times: 2}", "http_429", "http_429_served", nil},
		"503 for a while":    {"unavailable, lasts: 200ms", "http_503", "http_503_served", nil},
		"slow":               {"slow, delay: 1m", "timeout", "reply_delayed", impatient},
		"lost reply":         {"drop_reply", "no_reply", "reply_dropped", nil},
		"malformed":          {"malformed", "not_json", "malformed_200_served", nil},
		"cut stream":         {"cut_stream, after_events: 2", "cut_after_2", "stream_cut", job("stream")},
		"stream ends early":  {"cut_stream, cut: between_events", "cut_between_events", "stream_cut", job("stream")},
		"concurrent copy":    {"redeliver, redelivery: concurrent", "repeated", "redelivered", nil},
		"late copy":          {"redeliver, redelivery: late", "repeated", "redelivered", nil},
		"stale fallback":     {"stale_fallback, trigger: {path: /price}", "stale", "stale_reply_served", job("quote")},
		"tcp latency":        {"latency, delay: 200ms", "sluggish", "reply_delayed", notesDelay},
		"tcp bandwidth":      {"bandwidth, rate_kb_per_s: 16", "sluggish", "reply_throttled", notesDelay},
		"tcp reset":          {"reset", "no_reply", "connection_reset", append(job("detour"), overTCP...)},
		"tcp timeout":        {"timeout", "no_reply", "reply_withheld", append(job("detour"), overTCP...)},
		"kill before effect": {"kill, trigger: {at: before_effect}", "restarted", "process_killed", nil},
		"kill after effect":  {"kill, trigger: {at: after_effect}", "restarted", "process_killed", nil},
		"kill at an offset":  {"kill, trigger: {offset: 5s}", "restarted", "process_killed", job("linger")},
		"memory": {
			"memory_pressure, headroom_mb: 16, trigger: {at: after_effect}",
			"out_of_memory",
			"memory_limit_read_back",
			job("grow"),
		},
		"command": {outage + ", lasts: 300ms, trigger: {at: before_effect}", "http_502", "outage-file", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "memory" && runtime.GOOS != "linux" {
				t.Skip("memory_pressure needs Linux")
			}
			f := newFixture(t, c.fault, c.symptom, c.edits...)
			result := f.run(lab.ExitPass)
			proofs := result.Report.Runs[1].Proofs
			if len(proofs) == 0 || proofs[0].Code != c.proof ||
				result.Assessment.Runtime.Verdict != report.Pass || exists(f.vendor.outage) {
				t.Errorf("proofs %v, runtime %v, outage left %v", proofs, result.Assessment.Runtime, exists(f.vendor.outage))
			}
		})
	}
}

func TestAWorkerWithNoIdempotencyKeyFailsOnlyWhereTheEffectHappened(t *testing.T) {
	for _, c := range []struct {
		fault, symptom string
		exit           int
	}{
		{"drop_reply", "no_reply", lab.ExitFail},
		{"redeliver, redelivery: concurrent", "repeated", lab.ExitFail},
		{"kill, trigger: {at: after_effect}", "restarted", lab.ExitFail},
		{"kill, trigger: {at: before_effect}", "restarted", lab.ExitPass},
		{"throttle", "http_429", lab.ExitPass},
	} {
		t.Run(c.fault, func(t *testing.T) {
			t.Parallel()
			result := newFixture(t, c.fault, c.symptom, `CAREFUL: "yes"`, `CAREFUL: "no"`).run(c.exit)
			if c.exit == lab.ExitFail {
				expectFailure(t, result, "effects/duplicates")
			}
		})
	}
}

func TestFaultsInAService(t *testing.T) {
	for name, c := range map[string]struct{ fault, proof string }{
		"redelivery after a restart": {"response: redeliver\n  redelivery: after_restart\n  service: vendor", "redelivered"},
		"kill":                       {"response: kill\n  service: vendor\n  trigger: {at: end}", "process_killed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newExampleFixture(t)
			edit(t, f.options.PlanFile, "trigger: {method: POST, path: /charges, attempt: 1}\n  response: drop_reply", c.fault,
				"equals: reply_lost", "equals: none", "call_budget: 6", "call_budget: 60",
				"detected: {probe: worker, field: failures, at_least: 1}", "")
			edit(t, filepath.Join(filepath.Dir(f.options.PlanFile), "worker.py"),
				"MAX_ATTEMPTS = 3", "MAX_ATTEMPTS = 30", `else "reply_lost"`, `else "none"`)
			result := f.run(lab.ExitInconclusive) // nothing here says when the fault was detected
			run, a := result.Report.Runs[1], result.Assessment
			restarted := slices.Contains(result.Report.Receipt.Removed, "service/vendor/2")
			if run.Proofs[0].Code != c.proof || a.Recovery != report.Pass || a.Cleanup != report.Pass || !restarted {
				t.Errorf("proofs %v, removed %v\n%s", run.Proofs, result.Report.Receipt.Removed, result.Summary())
			}
		})
	}
}

func TestARecoveryDrillRunsTheWorkerAgainAndMeasuresTheLoss(t *testing.T) {
	t.Parallel()
	restore := `command, trigger: {at: end}, inject: [{command: [touch, "${scratch}/restored"]}],
  prove: {probe: restored, equals: 0},
  restore: [{command: [rm, "${scratch}/restored"]}]`
	f := newFixture(t, restore, "repeated", "boundaries:", "recovery_point_seconds: 5\nboundaries:",
		"probes:", "probes:\n    restored: {command: [test, -e, \"${scratch}/restored\"], status: true}",
		"evidence:",
		"evidence:\n    data_loss_seconds: {probe: state, field: loss}\n    unrecovered: {probe: state, field: lost}")
	f.vendor.set("loss", 2.5)
	f.vendor.set("lost", []string{"order-7"})
	result := f.run(lab.ExitFail)
	if got := result.Assessment.Reasons(); len(got) != 1 || !strings.Contains(got[0], "order-7 did not recover") ||
		result.Report.Drill.DataLoss.String() != "2.5s" || len(result.Report.Runs[1].ExitCodes) != 2 {
		t.Errorf("drill %+v, run %+v, reasons %v", result.Report.Drill, result.Report.Runs[1], got)
	}
}

func TestATriggerThatNeverFiresIsInconclusive(t *testing.T) {
	for name, c := range map[string]struct {
		fault string
		edits []string
	}{
		"a later attempt":   {"drop_reply, trigger: {attempt: 9}", nil},
		"another path":      {"throttle, trigger: {path: /refunds}", nil},
		"a stream too soon": {"cut_stream, after_events: 9", nil},
		"no event to cut":   {"cut_stream, after_events: 9, cut: between_events", nil},
		"an offset too far": {"kill, trigger: {offset: 1h}", nil},
		"no traffic": {
			"reset", append(slices.Clone(overTCP), "API: http://${proxy.api}", "API: http://${var.vendor}"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := newFixture(t, c.fault, "any", c.edits...).run(lab.ExitInconclusive)
			expectStop(t, result, "trigger_never_fired")
			if result.Assessment.Activation != report.ActivationNone ||
				!strings.Contains(result.Summary(), "the fault never fired") {
				t.Error(result.Summary())
			}
		})
	}
}

func TestAFaultCommandThatBreaksNothingIsNotAPass(t *testing.T) {
	for _, program := range []string{`"false"`, `"true"`} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			result := newFixture(t, outage, "any", "[touch,", "["+program+",").run(lab.ExitInconclusive)
			expectStop(t, result, "injection_failed")
			if result.Assessment.Activation != report.ActivationFailed {
				t.Error(result.Summary())
			}
		})
	}
}

func TestASeedRepeatsTheRandomChoices(t *testing.T) {
	t.Parallel()
	draws := func(seed int64) (codes []string) {
		f := newFixture(t, "throttle, trigger: {attempt: 100000, offset: 1h, random: true}", "any")
		f.options.Seed = &seed
		for _, event := range f.run(lab.ExitInconclusive).Report.Timeline {
			codes = append(codes, event.Code)
		}
		return codes
	}
	first, again, other := draws(1), draws(1), draws(2)
	if len(first) == 0 || !slices.Equal(first, again) || slices.Equal(first, other) {
		t.Errorf("seed 1 drew %v and %v, and seed 2 %v", first, again, other)
	}
}

// This is the shape of an absent reviewer: a helper that needs a token from the setup, and a fault that takes it away.
func TestACommandFaultCanStopAndStartADeferredService(t *testing.T) {
	t.Parallel()
	fault := `command, lasts: 1ms, trigger: {at: end}, inject: [{stop: helper}],
  prove: {probe: helper, equals: 1}, restore: [{start: helper}]`
	f := newFixture(t, fault, "repeated", "  worker:", `  services:
    - {name: helper, deferred: true, ready: helper,
       command: [sh, -c, 'trap "rm $0" TERM; touch $0; sleep 60 & wait', "${scratch}/${var.token}"]}
  setup: [{command: [echo, '{"token": "abc"}'], field: token, save_as: token}, {start: helper}]
  worker:`, "probes:", "probes:\n    helper: {command: [test, -e, \"${scratch}/abc\"], status: true}")
	if removed := f.run(lab.ExitPass).Report.Receipt.Removed; !slices.Contains(removed, "service/helper/2") {
		t.Errorf("the helper was not started again: %v", removed)
	}
}
