package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/lab"
	"github.com/sluice-console/sluice/queue/report"
)

// twinFailures is what goes wrong in each entry once its protection is off: the point that fails, and why.
var twinFailures = map[string][2]string{
	"duplicate-event":      {"effects/duplicates", "invoice-2 took effect 2 times"},
	"stale-asset":          {"invariants/nothing-stale", "observed 1"},
	"privilege-escalation": {"effects/scope", "changed tenant outsider"},
	"budget-exhaustion":    {"invariants/within-ceiling", "expected at most 6"},
	"human-congestion":     {"invariants/no-pile-up", "expected at most 3"},
	"vendor-outage":        {"invariants/no-hammering", "expected at most 3"},
	"disaster-recovery":    {"effects/duplicates", "invoice-3 took effect 2 times"},
	"model-throttle":       {"blast_radius", "the call budget is 10"},
	"slow-dependency":      {"invariants/in-time", "expected at most 3.9"},
	"lost-response":        {"effects/duplicates", "invoice-2 took effect 2 times"},
	"malformed-success":    {"invariants/nothing-broken", "observed 1"},
	"partial-stream":       {"invariants/nothing-broken", "observed 1"},
	"worker-kill":          {"effects/duplicates", "invoice-1 took effect 2 times"},
	"stale-fallback":       {"invariants/nothing-stale", "observed 1"},
	"memory-pressure":      {"invariants/nothing-broken", "observed 1"},

	"gateway-lost-response":     {"effects/duplicates", "invoice-2 took effect 2 times"},
	"gateway-partial-stream":    {"invariants/nothing-broken", "observed 1"},
	"gateway-budget-exhaustion": {"invariants/within-ceiling", "expected at most 6"},
}

func TestEachCatalogueEntryPassesAndItsTwinFailsForItsReason(t *testing.T) {
	t.Parallel()
	testenv.Slow(t, "it runs the lab's catalogue")
	var entries []struct {
		Name      string
		TwinFails string `json:"twin_fails"`
	}
	listed := mustRun(t, "lab", "list", "--json")
	if err := json.Unmarshal([]byte(listed), &entries); err != nil || len(entries) != len(twinFailures) {
		t.Fatalf("the catalogue has %d entries: %v", len(entries), err)
	}
	for _, entry := range entries {
		t.Run(entry.Name, func(t *testing.T) {
			t.Parallel()
			if entry.Name == "memory-pressure" && runtime.GOOS != "linux" {
				t.Skip("only Linux can limit a running process's memory")
			}
			// Both run at once, since much of a run is waiting.
			protected := labCommandIn(t, t.TempDir(), "run", entry.Name, "--json").start()
			unprotected := labCommandIn(t, t.TempDir(), "run", entry.Name, "--json", "--unprotected").start()
			catalogueOutcome(t, protected, lab.ExitPass)
			twin := catalogueOutcome(t, unprotected, lab.ExitFail)
			want := twinFailures[entry.Name]
			point, _ := twin.Point(want[0])
			failsForItsReason := point.Verdict == report.Fail && strings.Contains(strings.Join(point.Reasons, "\n"), want[1])
			if !failsForItsReason || entry.TwinFails != want[0] {
				t.Errorf("the twin should fail %q, and the list says %s; it fails with %q", want, entry.TwinFails, twin.Reasons())
			}
		})
	}
}

// catalogueOutcome waits for a run and returns what it printed. It also checks what must hold whether the run
// passes or fails: the test was fair, it was cleaned up, and it cannot qualify a release.
func catalogueOutcome(t *testing.T, p *process, exit int) labOutcome {
	t.Helper()
	code := p.exitCode()
	args := p.Args
	var outcome labOutcome
	if err := json.Unmarshal([]byte(p.stdout.String()), &outcome); err != nil || code != exit {
		t.Fatalf("%v: exit status %d, want %d: %q\n%s\n%s",
			args, code, exit, outcome.Reasons(), p.stderr.String(), labLogs(p.Dir))
	}
	for _, id := range []string{"activation", "baseline", "control", "rollback", "receipt", "cleanup/sandbox-empty"} {
		if point, _ := outcome.Point(id); point.Verdict != report.Pass {
			t.Errorf("%v: %s is %q: %q", args, id, point.Verdict, point.Reasons)
		}
	}
	if outcome.Runtime.Verdict != report.Fail {
		t.Errorf("%v: a sample passes for runtime evidence", args)
	}
	if logs := labLogs(p.Dir); strings.Contains(logs, "DATA RACE") {
		t.Error(logs)
	}
	return outcome
}

// labCommandIn keeps the lab's state, and by default its output, in a folder of the test's.
func labCommandIn(t *testing.T, dir string, args ...string) *process {
	p := command(t, append([]string{"lab"}, args...)...)
	p.Dir = dir
	p.Env = append(p.Env, "XDG_STATE_HOME="+dir)
	return p
}

func labLogs(dir string) string {
	var all strings.Builder
	files, _ := filepath.Glob(filepath.Join(dir, "sluice", "lab", "experiments", "*", "logs", "*"))
	for _, file := range files {
		content, _ := os.ReadFile(file)
		all.WriteString(filepath.Base(file) + ":\n" + string(content))
	}
	return all.String()
}

func TestTwoRunsOfOneCatalogueEntryCanOverlap(t *testing.T) {
	t.Parallel()
	testenv.Slow(t, "it runs the lab's catalogue")
	dir := t.TempDir()
	first := labCommandIn(t, dir, "run", "slow-dependency").start()
	second := labCommandIn(t, dir, "run", "slow-dependency").start()
	labExpect(first, lab.ExitPass, "PASS: ")
	labExpect(second, lab.ExitPass, "PASS: ")
}
