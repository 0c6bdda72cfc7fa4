package lab_test

import (
	"context"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/lab"
	"github.com/sluice-console/sluice/lab/internal/journal"
	"github.com/sluice-console/sluice/queue/report"
)

// outage is a command fault that has the vendor refuse charges.
const outage = `command, inject: [{command: [touch, "${var.outage}"]}],
  prove: {id: outage-file, probe: outage, equals: 0},
  restore: [{command: [rm, -f, "${var.outage}"]}]`

// overTCP puts Toxiproxy on the boundary in place of the HTTP proxy.
var overTCP = []string{
	`api, upstream: "http://`, `api, upstream: "tcp://`, "API: ${proxy.api}", "API: http://${proxy.api}",
}

// fixture is a copy of the test plan and worker in a folder of their own, with a vendor to call.
type fixture struct {
	t       *testing.T
	vendor  *vendor
	options lab.Options
}

// newFixture edits the test plan by pairs of old and new text.
func newFixture(t *testing.T, fault, symptom string, edits ...string) *fixture {
	t.Helper()
	dir := copyOf(t, "testdata")
	v := &vendor{
		outage: filepath.Join(dir, "outage"), attempts: map[string]int{}, charges: map[string][]map[string]string{},
		notes: map[string][]string{}, overrides: map[string]any{},
	}
	server := httptest.NewServer(v)
	t.Cleanup(server.Close)
	f := &fixture{t: t, vendor: v, options: optionsFor(t, dir)}
	f.options.Variables = map[string]string{"vendor": server.Listener.Addr().String(), "outage": v.outage}
	edit(t, f.options.PlanFile, append([]string{"FAULT", fault, "SYMPTOM", symptom}, edits...)...)
	return f
}

func copyOf(t *testing.T, folder string) string {
	t.Helper()
	testenv.Slow(t, "it runs an experiment")
	testenv.Program(t, "python3")
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(folder)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func optionsFor(t *testing.T, dir string) lab.Options {
	t.Helper()
	return lab.Options{
		PlanFile: filepath.Join(dir, "plan.yaml"),
		Out:      filepath.Join(dir, "out"),
		State:    filepath.Join(dir, "state"),
		Progress: t.Output(),
	}
}

func contents(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func edit(t *testing.T, path string, edits ...string) {
	t.Helper()
	text := contents(t, path)
	for pair := range slices.Chunk(edits, 2) {
		if !strings.Contains(text, pair[0]) {
			t.Fatalf("%s has no %q", path, pair[0])
		}
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// start runs the experiment in the background. The function that it returns waits for it and checks its exit code.
func (f *fixture) start(ctx context.Context) func(want int) *lab.Result {
	var result *lab.Result
	var err error
	options := f.options
	done := make(chan struct{})
	go func() {
		defer close(done)
		result, err = lab.Run(ctx, options)
	}()
	f.t.Cleanup(func() { <-done })
	return func(want int) *lab.Result {
		f.t.Helper()
		<-done
		if err != nil {
			f.t.Fatal(err)
		}
		if got := lab.ExitCode(result, err); got != want {
			f.t.Fatalf("exit code %d, want %d\n%s", got, want, result.Summary())
		}
		f.expectNoProcess(result.ID)
		return result
	}
}

func (f *fixture) run(want int) *lab.Result {
	f.t.Helper()
	return f.start(f.t.Context())(want)
}

func (f *fixture) expectRefusal(why string) {
	f.t.Helper()
	result, err := lab.Run(f.t.Context(), f.options)
	if lab.ExitCode(result, err) != lab.ExitRefused || !strings.Contains(err.Error(), why) {
		f.t.Fatalf("got %v and %v, want a refusal with %q", result, err, why)
	}
}

// living names the experiment's processes that still run.
func (f *fixture) living(id string) []string {
	f.t.Helper()
	j, err := journal.Open(filepath.Join(f.options.State, "experiments", id))
	if err != nil {
		f.t.Fatal(err)
	}
	defer j.Close()
	var names []string
	for _, change := range j.Changes() {
		if change.Process != nil && change.Process.Alive() {
			names = append(names, change.Name)
		}
	}
	return names
}

func (f *fixture) expectNoProcess(id string) {
	f.t.Helper()
	if names := f.living(id); len(names) > 0 {
		f.t.Errorf("still running: %v", names)
	}
}

func expectFailure(t *testing.T, result *lab.Result, id string) {
	t.Helper()
	if point, _ := result.Assessment.Point(id); point.Verdict != report.Fail {
		t.Errorf("%s does not fail:\n%s", id, result.Summary())
	}
}

func expectStop(t *testing.T, result *lab.Result, reason string) {
	t.Helper()
	if r := result.Report; r.StopReason != reason || r.Completion != report.Partial || result.Assessment.FaultMayRemain {
		t.Errorf("it stopped for %q, want %q and a finished rollback:\n%s", r.StopReason, reason, result.Summary())
	}
}
