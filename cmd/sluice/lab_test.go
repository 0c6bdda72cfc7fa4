package main

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/lab"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/web/webtest"
)

// labExample copies the docs' example, and edits its plan by pairs of old and new text.
func labExample(t *testing.T, edits ...string) (dir string) {
	t.Helper()
	testenv.Slow(t, "it runs an experiment")
	testenv.Program(t, "python3")
	dir = t.TempDir()
	noError(t, os.CopyFS(dir, os.DirFS("../../docs/examples/lab")))
	source, err := os.ReadFile(filepath.Join(dir, "plan.yaml"))
	noError(t, err)
	edited := strings.NewReplacer(edits...).Replace(string(source))
	noError(t, os.WriteFile(filepath.Join(dir, "plan.yaml"), []byte(edited), 0o600))
	return dir
}

// labExpect waits for a process, and returns its stdout if it exits as it should and says what it should.
func labExpect(p *process, exit int, words string) string {
	p.t.Helper()
	p.endsSaying(exit, words)
	return p.stdout.String()
}

func TestTheDocsExampleGoesFromAPlanToAReportInTheConsole(t *testing.T) {
	t.Parallel()
	dir := labExample(t)
	sluice := installation{"--data", t.TempDir()}
	_, url := sluice.serve(t)
	reviewerToken := sluice.person(t, "reviewer", "admin")
	runnerToken := sluice.run(t, "token", "create", "nightly", "--role", "lab")
	reviewer := client.New(url, reviewerToken)
	key := filepath.Join(dir, "lab.key")
	mustRun(t, "key", "generate", key)
	mustRun(t, "key", "register", key+".pub", "--url", url, "--token", reviewerToken)
	run := func() *process {
		p := labCommandIn(t, dir, "run", "plan.yaml", "--send", "--sign", key, "--release", "v1", "--json")
		p.Env = append(p.Env, "SLUICE_URL="+url, "SLUICE_TOKEN="+runnerToken)
		return p.start()
	}
	approveTheOnly := func(kind, note string) {
		for review, err := range reviewer.Reviews(t.Context(), client.ReviewFilter{Kind: kind}) {
			noError(t, err)
			ballot := client.Ballot{Choice: "approve", Revision: review.Revision, Note: note}
			_, err = reviewer.Decide(t.Context(), review.ID, ballot)
			noError(t, err)
		}
	}

	labExpect(run(), lab.ExitRefused, "is not approved")
	mustRun(t, "plan", "send", filepath.Join(dir, "plan.yaml"), "--url", url, "--token", runnerToken)
	approveTheOnly("plan", "")
	var outcome labOutcome
	noError(t, json.Unmarshal([]byte(labExpect(run(), lab.ExitPass, "")), &outcome))
	approveTheOnly("report", "I ran regression_tests/run.sh.")

	var sent client.Report
	filter := client.ReportFilter{PlanID: "invoice-lost-reply", Release: "v1"}
	for latest, err := range reviewer.Reports(t.Context(), filter) {
		noError(t, err)
		sent = latest
	}
	if sent.URL != outcome.URL || sent.Verdict != "pass" || sent.Activation != "proven" || !sent.Qualifying {
		t.Errorf("the lab printed %s, and the console has %+v", outcome.URL, sent)
	}

	again := exec.Command(filepath.Join(outcome.Out, "regression_tests", "run.sh"), "--json")
	again.Dir = t.TempDir()
	again.Env = append(os.Environ(), "XDG_STATE_HOME="+dir)
	printed, err := again.Output()
	var repeated labOutcome
	noError(t, err)
	if json.Unmarshal(printed, &repeated) != nil || repeated.Seed != outcome.Seed || repeated.Verdict != report.Pass {
		t.Errorf("run.sh printed %s", printed)
	}
}

func TestLabRunIsInconclusiveIfTheTriggerNeverFires(t *testing.T) {
	t.Parallel()
	dir := labExample(t, "attempt: 1}", "attempt: 9}")
	labExpect(labCommandIn(t, dir, "run", "plan.yaml").start(), lab.ExitInconclusive, "the fault never fired")
}

func TestLabRefusesToStart(t *testing.T) {
	t.Parallel()
	dir := labExample(t)
	for args, why := range map[string]string{
		"run no-such-entry":                     "see sluice lab list",
		"run plan.yaml --unprotected":           "only for the catalogue",
		"run worker.py":                         "worker.py",
		"run plan.yaml --environment prod":      `is for the environment "local"`,
		"run lost-response --send":              "set SLUICE_TOKEN",
		"run lost-response --sign plan.yaml":    "Ed25519",
		"recover lost-response-20270105-120000": "there is no experiment",
	} {
		if printed := labExpect(labCommandIn(t, dir, strings.Fields(args)...).start(), lab.ExitRefused, why); printed != "" {
			t.Errorf("%s printed %q", args, printed)
		}
	}
}

// stalledLab starts the example with a reply that is held for an hour, and returns once that fault is active.
func stalledLab(t *testing.T) (runner *process, id, vendor string) {
	t.Helper()
	dir := labExample(t, "response: drop_reply", "response: slow\n  delay: 1h",
		"  teardown:", "  setup: [{command: [tee, port], body: \"${port.vendor}\"}]\n  teardown:")
	runner = labCommandIn(t, dir, "run", "plan.yaml", "--out", "out").start()
	runner.says("slow at payments is active")
	port, err := os.ReadFile(filepath.Join(dir, "port"))
	noError(t, err)
	return runner, runner.says(`experiment (\S+),`), "http://127.0.0.1:" + string(port) + "/charges"
}

func labAnswers(url string) bool {
	response, err := webtest.Client.Get(url)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return strings.Contains(string(body), `"environment": "local"`)
}

func TestLabRollsBackOnASignal(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		runner, _, vendor := stalledLab(t)
		runner.signal(signal)
		labExpect(runner, lab.ExitInconclusive, "0 remaining")
		if labAnswers(vendor) {
			t.Errorf("the vendor still runs after %v", signal)
		}
	}
}

func TestLabRecoverRestoresWhatAKilledRunnerLeft(t *testing.T) {
	t.Parallel()
	runner, id, vendor := stalledLab(t)
	in := func(args ...string) *process { return labCommandIn(t, runner.Dir, args...).start() }
	runner.signal(os.Kill)
	if !labAnswers(vendor) {
		t.Error("nothing was left to recover")
	}
	refused := in("run", "plan.yaml")
	refused.exitCode()
	labExpect(in("recover", id), lab.ExitPass, "Undone: ")
	labExpect(refused, lab.ExitRefused, "sluice lab recover "+id)
	if labAnswers(vendor) {
		t.Error("the vendor still runs")
	}
	labExpect(in("recover", id), lab.ExitPass, "Nothing was left")
}

func TestTheDemoHoldsAPassingAndAFailingExperiment(t *testing.T) {
	t.Parallel()
	scratch := t.TempDir()
	demo := demoCommand(t)
	demo.Dir = scratch
	demo.Env = append(demo.Env, "TMPDIR="+scratch, "HOME="+scratch, "XDG_STATE_HOME="+scratch)
	link := demo.start().says(`(http\S+/enter/\w+)`)
	demo.says(`lab: .* twice: pass`)
	failed := demo.says(`lab: .*\(protection off\): fail\. (\S+)\n`)

	console, _, _ := strings.Cut(link, "/enter/")
	b := webtest.NewBrowser(t, console)
	b.Open(link)
	b.Open("/experiments")
	b.Inspect("demo-experiments")
	b.Until(`["A lost reply does not pay an invoice twice", "(protection off)"]
		.every(text => document.body.innerText.includes(text))`)
	b.Open(failed)
	b.Until(`document.body.innerText.includes("invoice-2 took effect 2 times")`)
	b.Inspect("demo-failed-experiment")

	demo.signal(syscall.SIGINT)
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("the demo left %v behind", left)
	}
}
