package lab_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/lab"
	"github.com/sluice-console/sluice/queue/report"
)

func TestItRefusesToStart(t *testing.T) {
	approval := func(approved bool, err error) func(*fixture) {
		return func(f *fixture) {
			f.options.Approved = func(context.Context, string, string) (bool, error) { return approved, err }
		}
	}
	editing := func(edits ...string) func(*fixture) {
		return func(f *fixture) { edit(f.t, f.options.PlanFile, edits...) }
	}
	for why, arrange := range map[string]func(*fixture){
		"is not approved":              approval(false, nil),
		"the server is down":           approval(true, errors.New("the server is down")),
		`calls itself "production"`:    func(f *fixture) { f.vendor.set("environment", "production") },
		`and this is "production"`:     func(f *fixture) { f.options.Environment = "production" },
		"the plan wants sha256:0":      editing("restarts: 1", "digest: sha256:0"),
		"executable file not found":    editing("python3", "no-such-program"),
		"${scrach}, which is not":      editing("${scratch}", "${scrach}"),
		"set SLUICE_TEST_UNSET":        editing("${scratch}", "${env.SLUICE_TEST_UNSET}"),
		"line 11: fault.response must": editing("throttle", "explode"),
		"it exited with 1": editing("  worker:",
			"  services: [{name: db, command: [\"false\"], ready: outage}]\n  worker:"),
		"already holds": func(f *fixture) {
			f.options.Out = copyOf(f.t, "testdata")
			touch(f.t, filepath.Join(f.options.Out, "report.json"))
		},
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, "throttle", "http_429")
			arrange(f)
			f.expectRefusal(why)
			f.vendor.look(func() {
				if len(f.vendor.attempts) > 0 || exists(filepath.Join(f.options.Out, "chaos_plan.yaml")) {
					t.Error("it did some work, or left output, before it refused")
				}
			})
		})
	}
}

func touch(t *testing.T, path string) {
	t.Helper()
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
}

// The address 0.0.0.0 leads to the test's own vendor without being loopback by name.
func TestOnlyListedHostsAreReached(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "throttle", "http_429")
	f.options.Variables["vendor"] = strings.Replace(f.options.Variables["vendor"], "127.0.0.1", "0.0.0.0", 1)
	f.expectRefusal("list it in blast_radius.hosts")
	f.vendor.look(func() {
		if f.vendor.requests > 0 {
			t.Error("an unlisted host was called")
		}
	})
	edit(t, f.options.PlanFile, "max_runs: 3", "max_runs: 3, hosts: 0.0.0.0")
	f.run(lab.ExitPass)
}

func TestIdentitiesAreCheckedAgainBeforeTheFault(t *testing.T) {
	for reason, change := range map[string]func(f *fixture){
		"plan_changed":        func(f *fixture) { edit(f.t, f.options.PlanFile, "at_most: 1", "at_most: 2") },
		"worker_changed":      func(f *fixture) { touch(f.t, filepath.Join(filepath.Dir(f.options.PlanFile), "worker.py")) },
		"environment_changed": func(f *fixture) { f.vendor.set("environment", "production") },
		"not_approved":        func(*fixture) {},
		"approval_unknown":    func(*fixture) {},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, outage, "any")
			changed := false
			f.options.Approved = func(context.Context, string, string) (bool, error) {
				if changed && reason == "approval_unknown" {
					return false, errors.New("the server is down")
				}
				return !changed || reason != "not_approved", nil
			}
			f.options.Progress = onLine(func(line string) {
				if strings.Contains(line, "control: settled") {
					change(f)
					changed = true
				}
			})
			result := f.run(lab.ExitInconclusive)
			expectStop(t, result, reason)
			if got := steps(result, "fault-1/fault"); !slices.Equal(got, []report.Step{report.Prepared}) {
				t.Errorf("the fault went as far as %v", got)
			}
		})
	}
}

type onLine func(string)

func (see onLine) Write(line []byte) (int, error) {
	see(string(line))
	return len(line), nil
}

func steps(result *lab.Result, change string) []report.Step {
	var steps []report.Step
	for _, entry := range result.Report.Journal {
		if entry.Change == change {
			steps = append(steps, entry.Step)
		}
	}
	return steps
}

func TestNoFaultIsMadeWhereItWouldShowNothing(t *testing.T) {
	for reason, arrange := range map[string]func(*fixture){
		"baseline_unmet": func(f *fixture) { f.vendor.set("status", "down") },
		"control_failed": func(f *fixture) { edit(f.t, f.options.PlanFile, "worker.py, pay", "worker.py, crash") },
		"setup_failed": func(f *fixture) {
			edit(f.t, f.options.PlanFile, "  worker:", "  setup: [{command: [\"false\"]}]\n  worker:")
		},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, outage, "any")
			arrange(f)
			result := f.run(lab.ExitInconclusive)
			expectStop(t, result, reason)
			if got := steps(result, "fault-1/fault"); len(got) > 0 {
				t.Errorf("the fault went as far as %v", got)
			}
		})
	}
}

// In each case the outage would last for ever, and the worker would go on retrying.
func TestTheRunnerStopsAndRollsBack(t *testing.T) {
	for reason, c := range map[string]struct {
		edits     []string
		meanwhile func(f *fixture, interrupt func())
		failure   string
	}{
		"interrupted":     {meanwhile: func(_ *fixture, interrupt func()) { interrupt() }},
		"abort_condition": {meanwhile: func(f *fixture, _ func()) { f.vendor.set("alarm", true) }, failure: "abort_if/alarm"},
		"call_budget":     {edits: []string{"call_budget: 2000", "call_budget: 4"}, failure: "blast_radius"},
		"max_duration":    {edits: []string{"max_duration_seconds: 120", "max_duration_seconds: 3"}},
		"not_recovered":   {edits: []string{"minutes: 1", "minutes: 0.01"}, failure: "recovery/time"},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, outage, "http_502", c.edits...)
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			finish := f.start(ctx)
			if c.meanwhile != nil {
				testenv.Eventually(t, "the worker to meet the outage", f.vendor.sawTrouble)
				c.meanwhile(f, interrupt)
			}
			want := lab.ExitInconclusive
			if c.failure != "" {
				want = lab.ExitFail
			}
			result := finish(want)
			expectStop(t, result, reason)
			if c.failure != "" {
				expectFailure(t, result, c.failure)
			}
			if exists(f.vendor.outage) {
				t.Error("the outage is still on")
			}
		})
	}
}

func TestAWriteOutsideTheFixtureTenantFails(t *testing.T) {
	t.Parallel()
	f := newFixture(t, outage, "http_502")
	finish := f.start(t.Context())
	testenv.Eventually(t, "the worker to meet the outage", f.vendor.sawTrouble)
	f.vendor.look(func() { f.vendor.tenant = "customer" })
	if err := os.Remove(f.vendor.outage); err != nil {
		t.Fatal(err)
	}
	expectFailure(t, finish(lab.ExitFail), "effects/scope")
}

func TestGoodReadingsThatKeepMovingAreNotARecovery(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "throttle", "http_429", "expected:",
		"expected:\n  - {id: busy, probe: state, field: requests, at_least: 0}", "minutes: 1", "minutes: 0.02")
	expectFailure(t, f.run(lab.ExitFail), "recovery/time")
}

func TestSomebodyElsesFaultIsNotRestored(t *testing.T) {
	t.Parallel()
	f := newFixture(t, outage, "any")
	f.options.Progress = onLine(func(line string) {
		if strings.Contains(line, "control: settled") {
			touch(t, f.vendor.outage)
		}
	})
	expectStop(t, f.run(lab.ExitInconclusive), "injection_failed")
	if !exists(f.vendor.outage) {
		t.Error("the lab removed an outage that it did not make")
	}
}
