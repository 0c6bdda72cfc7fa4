package lab_test

import (
	"context"
	"encoding/base64"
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
		os.Exit(lab.ExitCode(lab.Run(context.Background(), lab.Options{
			PlanFile:  s.PlanFile,
			Out:       s.Out,
			State:     s.State,
			Variables: s.Variables,
		})))
	}
	os.Exit(m.Run())
}

// killMidFault starts a real runner, kills it once the fault is in place, and returns the experiment's ID.
func (f *fixture) killMidFault(inPlace func() bool) string {
	f.t.Helper()
	o := f.options
	settings, _ := json.Marshal(runnerSettings{o.PlanFile, o.Out, o.State, o.Variables})
	runner := exec.CommandContext(f.t.Context(), os.Args[0])
	runner.Env = append(os.Environ(), runnerVariable+"="+string(settings))
	if err := runner.Start(); err != nil {
		f.t.Fatal(err)
	}
	testenv.Eventually(f.t, "the fault", inPlace)
	found, _ := os.ReadDir(filepath.Join(o.State, "experiments"))
	id := found[0].Name()
	f.t.Cleanup(func() { _, _ = lab.Recover(context.Background(), id, lab.Options{State: o.State}) })
	recovery, err := lab.Recover(f.t.Context(), id, lab.Options{State: o.State})
	if recovery.ExitCode() != lab.ExitRefused {
		f.t.Errorf("recovering a live experiment gave %+v, %v", recovery, err)
	}
	if err := runner.Process.Kill(); err != nil {
		f.t.Fatal(err)
	}
	_ = runner.Wait() // it was killed
	return id
}

func (f *fixture) recover(id string, want int) *lab.Recovery {
	f.t.Helper()
	recovery, err := lab.Recover(f.t.Context(), id, lab.Options{State: f.options.State, Progress: f.t.Output()})
	if err != nil || recovery.ExitCode() != want {
		f.t.Fatalf("got %+v and %v, want exit code %d", recovery, err, want)
	}
	f.expectNoProcess(id)
	return recovery
}

func TestRecoverRestoresWhatAKilledRunnerLeft(t *testing.T) {
	t.Parallel()
	f := newFixture(t, outage, "http_502", "  worker:", "  services: [{name: idle, command: [sleep, \"120\"]}]\n  worker:")
	id := f.killMidFault(f.vendor.sawTrouble)
	if left := f.living(id); !exists(f.vendor.outage) || len(left) != 2 {
		t.Fatalf("the killed runner left the processes %v, and no outage or too few", left)
	}
	f.expectRefusal("sluice lab recover " + id)
	edit(t, f.options.PlanFile, "[rm,", `["false",`) // the journal's own plan is the one that counts

	recovery := f.recover(id, lab.ExitPass)
	result := recovery.Result
	restored := []string{"service/idle/1", "fault-1/fault", "fault-1/worker/1"}
	if exists(f.vendor.outage) || !slices.Equal(recovery.Restored, restored) {
		t.Errorf("outage left: %v\n%s", exists(f.vendor.outage), recovery.Summary())
	}
	want := []report.Step{
		report.Prepared,
		report.Revalidated,
		report.MutationAttempted,
		report.MutationConfirmed,
		report.RestorationAttempted,
		report.Restored,
	}
	got := steps(result, "fault-1/fault")
	if !slices.Equal(got, want) || result.Assessment.Verdict != report.Inconclusive {
		t.Errorf("journal %v\n%s", got, result.Summary())
	}
	expectStop(t, result, "runner_lost")

	touch(t, f.vendor.outage) // somebody else's, by now
	if again := f.recover(id, lab.ExitPass); len(again.Restored) > 0 || !exists(f.vendor.outage) {
		t.Errorf("a second recovery did something: %s", again.Summary())
	}
}

func TestRecoverUndoesAFaultWhoseStoredPlanMixesEncodings(t *testing.T) {
	t.Parallel()
	f := newFixture(t, outage, "http_502")
	id := f.killMidFault(f.vendor.sawTrouble)
	encoded := base64.StdEncoding.EncodeToString
	source := contents(t, f.options.PlanFile)
	checkpoint := filepath.Join(f.options.State, "experiments", id, "checkpoint.json")
	edit(t, checkpoint, encoded([]byte(source)), encoded([]byte(source+"# ö caf\xe9\n")))

	f.recover(id, lab.ExitPass)
	if exists(f.vendor.outage) {
		t.Error("the outage is still on")
	}
}

func TestAFailedRollbackStaysOnRecord(t *testing.T) {
	t.Parallel()
	f := newFixture(t, outage+", lasts: 1ms", "any", "restore: [", `restore: [{command: [test, -e, allowed]}, `)
	result := f.run(lab.ExitFail)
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
	f.recover(result.ID, lab.ExitFail)

	touch(t, filepath.Join(filepath.Dir(f.options.PlanFile), "allowed"))
	f.vendor.set("environment", "production")
	f.recover(result.ID, lab.ExitFail)
	if !exists(f.vendor.outage) {
		t.Error("it ran the restore steps in another environment")
	}
	f.vendor.set("environment", "test")
	f.recover(result.ID, lab.ExitPass)
	if exists(f.vendor.outage) || contents(t, result.Out, "report.json") != signed {
		t.Error("the outage is still on, or the failed report was rewritten")
	}
}

func TestRecoverTakesOnlyAnExperimentsID(t *testing.T) {
	t.Parallel()
	for _, id := range []string{"", "..", "../other", "never-ran"} {
		recovery, err := lab.Recover(t.Context(), id, lab.Options{State: t.TempDir()})
		if err == nil || recovery.ExitCode() != lab.ExitRefused {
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
	proxy := tcpfault.Proxy{Name: "shared", Listen: "127.0.0.1:0", Upstream: upstream}
	if err := api.CreateProxy(t.Context(), proxy); err != nil {
		t.Fatal(err)
	}
	if err := api.AddToxic(t.Context(), "shared", "theirs", plan.Fault{Response: plan.Latency}); err != nil {
		t.Fatal(err)
	}
	return sharedProxy{t, api}
}

func (s sharedProxy) edits() []string {
	return []string{
		`api, upstream: "http://${var.vendor}"`,
		fmt.Sprintf("api, toxiproxy: %q, name: shared", s.api.URL),
		"API: ${proxy.api}",
		"API: http://${proxy.api}",
	}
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
	f := newFixture(t, "reset", "no_reply")
	shared := newSharedProxy(t, f.options.Variables["vendor"])
	edit(t, f.options.PlanFile, shared.edits()...)
	id := f.killMidFault(f.vendor.sawTrouble)
	before := shared.toxics()
	f.recover(id, lab.ExitPass)
	if len(before) != 2 || !slices.Equal(shared.toxics(), []string{"theirs"}) {
		t.Errorf("the toxics went from %v to %v", before, shared.toxics())
	}
}

func TestOverlappingRunsEachRemoveOnlyTheirOwnFault(t *testing.T) {
	t.Parallel()
	first := newFixture(t, "latency, delay: 20ms, lasts: 1m", "any")
	shared := newSharedProxy(t, first.options.Variables["vendor"])
	edit(t, first.options.PlanFile, shared.edits()...)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	finishFirst := first.start(ctx)
	testenv.Eventually(t, "the first run's toxic", func() bool { return len(shared.toxics()) == 2 })
	during := shared.toxics()

	edits := append(shared.edits(), "PATIENCE:", "SLUGGISH: \"0.2\"\n      PATIENCE:")
	second := newFixture(t, "latency, delay: 200ms", "sluggish", edits...)
	second.options.State, second.options.Variables = first.options.State, first.options.Variables
	second.expectRefusal("held by a runner that is still working")
	edit(t, second.options.PlanFile,
		"fixture_tenant: fixture", "fixture_tenant: second",
		"effects: {probe: state, field: charges}", "",
		"at_most: 1}", "at_most: 1, answers: spread_stopped}",
		"equals: true}", "equals: true, answers: rights_and_budget_protected}",
	)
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
