package lab_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/lab"
	"github.com/sluice-console/sluice/lab/internal/tcpfault"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

const runnerVariable = "LAB_TEST_RUNNER"

// runnerSettings are the options of a runner in a process of its own.
type runnerSettings struct {
	PlanFile, Out, State string
	Variables            map[string]string
}

func TestMain(m *testing.M) {
	var s runnerSettings
	if json.Unmarshal([]byte(os.Getenv(runnerVariable)), &s) == nil {
		os.Exit(lab.ExitCode(lab.Run(context.Background(), lab.Options{PlanFile: s.PlanFile, Out: s.Out, State: s.State, Variables: s.Variables})))
	}
	os.Exit(m.Run())
}

// killMidFault starts a real runner, kills it once the fault is in place, and returns the experiment's ID.
func (r *rig) killMidFault(inPlace func() bool) string {
	r.t.Helper()
	o := r.options
	settings, _ := json.Marshal(runnerSettings{o.PlanFile, o.Out, o.State, o.Variables})
	runner := exec.CommandContext(r.t.Context(), os.Args[0])
	runner.Env = append(os.Environ(), runnerVariable+"="+string(settings))
	if err := runner.Start(); err != nil {
		r.t.Fatal(err)
	}
	testenv.Eventually(r.t, "the fault", inPlace)
	found, _ := os.ReadDir(filepath.Join(o.State, "experiments"))
	id := found[0].Name()
	r.t.Cleanup(func() { _, _ = lab.Recover(context.Background(), id, lab.Options{State: o.State}) })
	if recovery, err := lab.Recover(r.t.Context(), id, lab.Options{State: o.State}); recovery.ExitCode() != lab.ExitRefused {
		r.t.Errorf("recovering a live experiment gave %+v, %v", recovery, err)
	}
	if err := runner.Process.Kill(); err != nil {
		r.t.Fatal(err)
	}
	_ = runner.Wait() // it was killed
	return id
}

func (r *rig) recover(id string, want int) *lab.Recovery {
	r.t.Helper()
	recovery, err := lab.Recover(r.t.Context(), id, lab.Options{State: r.options.State, Progress: r.t.Output()})
	if err != nil || recovery.ExitCode() != want {
		r.t.Fatalf("got %+v and %v, want exit code %d", recovery, err, want)
	}
	r.expectNoProcess(id)
	return recovery
}

func TestRecoverRestoresWhatAKilledRunnerLeft(t *testing.T) {
	t.Parallel()
	r := newRig(t, outage, "http_502", "  worker:", "  services: [{name: idle, command: [sleep, \"120\"]}]\n  worker:")
	id := r.killMidFault(r.vendor.sawTrouble)
	if left := r.living(id); !exists(r.vendor.outage) || len(left) != 2 {
		t.Fatalf("the killed runner left the processes %v, and no outage or too few", left)
	}
	r.expectRefusal("sluice lab recover " + id)
	edit(t, r.options.PlanFile, "[rm,", `["false",`) // the journal's own plan is the one that counts

	recovery := r.recover(id, lab.ExitPass)
	result := recovery.Result
	if exists(r.vendor.outage) || !slices.Equal(recovery.Restored, []string{"service/idle/1", "fault-1/fault", "fault-1/worker/1"}) {
		t.Errorf("outage left: %v\n%s", exists(r.vendor.outage), recovery.Summary())
	}
	want := []report.Step{report.Prepared, report.Revalidated, report.MutationAttempted, report.MutationConfirmed, report.RestorationAttempted, report.Restored}
	if got := steps(result, "fault-1/fault"); !slices.Equal(got, want) || result.Assessment.Verdict != report.Inconclusive {
		t.Errorf("journal %v\n%s", got, result.Summary())
	}
	expectStop(t, result, "runner_lost")

	touch(t, r.vendor.outage) // somebody else's, by now
	if again := r.recover(id, lab.ExitPass); len(again.Restored) > 0 || !exists(r.vendor.outage) {
		t.Errorf("a second recovery did something: %s", again.Summary())
	}
}

func TestAFailedRollbackStaysOnRecord(t *testing.T) {
	t.Parallel()
	r := newRig(t, outage+", lasts: 1ms", "any", "restore: [", `restore: [{command: [test, -e, allowed]}, `)
	result := r.run(lab.ExitFail)
	expectFailure(t, result, "rollback")
	if result.Report.StopReason != "restore_failed" {
		t.Errorf("it went on under a fault that it could not undo, until %q", result.Report.StopReason)
	}
	signed := contents(t, result.Out, "report.json")
	for _, text := range []string{result.Summary(), contents(t, result.Out, "recovery_runbook.md")} {
		if !strings.Contains(text, "may still be in place") || !strings.Contains(text, "sluice lab recover "+result.ID) {
			t.Errorf("no word of the fault that remains in:\n%s", text)
		}
	}
	r.recover(result.ID, lab.ExitFail)

	touch(t, filepath.Join(filepath.Dir(r.options.PlanFile), "allowed"))
	r.vendor.set("environment", "production")
	if r.recover(result.ID, lab.ExitFail); !exists(r.vendor.outage) {
		t.Error("it ran the restore steps in another environment")
	}
	r.vendor.set("environment", "test")
	if r.recover(result.ID, lab.ExitPass); exists(r.vendor.outage) || contents(t, result.Out, "report.json") != signed {
		t.Error("the outage is still on, or the failed report was rewritten")
	}
}

func TestRecoverTakesOnlyAnExperimentsID(t *testing.T) {
	t.Parallel()
	for _, id := range []string{"", "..", "../other", "never-ran"} {
		if recovery, err := lab.Recover(t.Context(), id, lab.Options{State: t.TempDir()}); err == nil || recovery.ExitCode() != lab.ExitRefused {
			t.Errorf("%q gave %+v, %v", id, recovery, err)
		}
	}
}

// sharedProxy is a Toxiproxy outside the runner, whose one proxy already has somebody else's toxic.
type sharedProxy struct {
	t   *testing.T
	api tcpfault.Toxiproxy
}

func newSharedProxy(t *testing.T, upstream string) sharedProxy {
	t.Helper()
	server, err := tcpfault.Embed(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	api := tcpfault.Toxiproxy{URL: server.URL, Transport: http.DefaultTransport}
	if err := api.CreateProxy(t.Context(), tcpfault.Proxy{Name: "shared", Listen: "127.0.0.1:0", Upstream: upstream}); err != nil {
		t.Fatal(err)
	}
	if err := api.AddToxic(t.Context(), "shared", "theirs", plan.Fault{Response: plan.Latency}); err != nil {
		t.Fatal(err)
	}
	return sharedProxy{t, api}
}

func (s sharedProxy) edits() []string {
	return []string{`api, upstream: "http://${var.vendor}"`, fmt.Sprintf("api, toxiproxy: %q, name: shared", s.api.URL), "API: ${proxy.api}", "API: http://${proxy.api}"}
}

func (s sharedProxy) toxics() []string {
	proxy, err := s.api.Proxy(s.t.Context(), "shared")
	if err != nil {
		s.t.Fatal(err)
	}
	var names []string
	for _, toxic := range proxy.Toxics {
		names = append(names, toxic.Name)
	}
	return names
}

func TestRecoverRemovesOnlyItsOwnToxic(t *testing.T) {
	t.Parallel()
	r := newRig(t, "reset", "no_reply")
	shared := newSharedProxy(t, r.options.Variables["vendor"])
	edit(t, r.options.PlanFile, shared.edits()...)
	id := r.killMidFault(r.vendor.sawTrouble)
	before := shared.toxics()
	if r.recover(id, lab.ExitPass); len(before) != 2 || !slices.Equal(shared.toxics(), []string{"theirs"}) {
		t.Errorf("the toxics went from %v to %v", before, shared.toxics())
	}
}

func TestOverlappingRunsEachRemoveOnlyTheirOwnFault(t *testing.T) {
	t.Parallel()
	first := newRig(t, "latency, delay: 20ms, lasts: 1m", "any")
	shared := newSharedProxy(t, first.options.Variables["vendor"])
	edit(t, first.options.PlanFile, shared.edits()...)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	finishFirst := first.start(ctx)
	testenv.Eventually(t, "the first run's toxic", func() bool { return len(shared.toxics()) == 2 })
	during := shared.toxics()

	second := newRig(t, "latency, delay: 200ms", "sluggish", append(shared.edits(), "PATIENCE:", "SLUGGISH: \"0.2\"\n      PATIENCE:")...)
	second.options.State, second.options.Variables = first.options.State, first.options.Variables
	second.expectRefusal("held by a runner that is still working")
	edit(t, second.options.PlanFile, "fixture_tenant: fixture", "fixture_tenant: second", "effects: {probe: state, field: charges}", "",
		"at_most: 1}", "at_most: 1, answers: spread_stopped}", "equals: true}", "equals: true, answers: rights_and_budget_protected}")
	second.run(lab.ExitPass)
	if after := shared.toxics(); !slices.Equal(after, during) {
		t.Errorf("the second run changed the toxics from %v to %v", during, after)
	}
	interrupt()
	finishFirst(lab.ExitInconclusive)
	if after := shared.toxics(); !slices.Equal(after, []string{"theirs"}) {
		t.Errorf("the first run left %v", after)
	}
}
