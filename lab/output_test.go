package lab_test

import (
	"context"
	"encoding/xml"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/lab"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/dsse"
	"github.com/sluice-console/sluice/queue/report/plan"
)

func newExampleFixture(t *testing.T) *fixture {
	t.Helper()
	return &fixture{t: t, options: optionsFor(t, copyOf(t, "../docs/examples/lab"))}
}

func TestTheExampleGoesFromAPlanToASignedReport(t *testing.T) {
	t.Parallel()
	f := newExampleFixture(t)
	f.options.Release = "v1.2.0"
	f.options.Seed = new(int64(7))
	sent := ""
	f.options.Send = func(_ context.Context, signed []byte) (string, error) {
		sent = string(signed)
		return "http://localhost/reports/1", nil
	}
	result := f.run(lab.ExitPass)
	t.Log("\n" + result.Summary())

	p, err := plan.Parse([]byte(contents(t, result.Out, "chaos_plan.yaml")))
	document, readErr := report.Read([]byte(sent))
	key, keyErr := dsse.ParsePublicKey([]byte(contents(t, result.Out, "signer.pub")))
	if err := errors.Join(err, readErr, keyErr); err != nil {
		t.Fatal(err)
	}
	_, err = document.Envelope.Verify(key)
	got, a := document.Report, report.Assess(document.Report)
	if err != nil || sent != contents(t, result.Out, "report.json") || got.Release != "v1.2.0" || result.URL == "" ||
		a.Verdict != report.Pass || a.Runtime.Verdict != report.Pass || len(got.Departures(p))+len(p.Warnings()) > 0 {
		t.Errorf("signature %v, runtime %v, departures %v, warnings %v", err, a.Runtime, got.Departures(p), p.Warnings())
	}
	for file, want := range map[string]string{
		"invariants.json":             `"invariants/one-charge"`,
		"trace_exports/fault-1.json":  `"status": 0`,
		"trace_exports/control.json":  `"status": 200`,
		"incident_reports/fault-1.md": "reply_dropped × 1",
		"recovery_runbook.md":         "retry with the same key",
	} {
		if !strings.Contains(contents(t, result.Out, file), want) {
			t.Errorf("%s lacks %s", file, want)
		}
	}
	expectRerun(t, result.Out, filepath.Dir(f.options.PlanFile))
}

// expectRerun runs the regression script against a sluice that only prints its arguments.
func expectRerun(t *testing.T, out, workDir string) {
	t.Helper()
	bin := t.TempDir()
	if err := os.Symlink("/bin/echo", filepath.Join(bin, "sluice")); err != nil {
		t.Fatal(err)
	}
	script := exec.CommandContext(t.Context(), filepath.Join(out, "regression_tests", "run.sh"))
	script.Env = []string{"PATH=" + bin + ":" + os.Getenv("PATH")}
	output, err := script.Output()
	words := strings.Fields(string(output))
	if err != nil || len(words) != 7 || contents(t, words[2]) != contents(t, workDir, "plan.yaml") ||
		filepath.Clean(words[4]) != workDir || words[6] != "7" {
		t.Errorf("run.sh calls sluice with %q: %v", output, err)
	}
}

func TestTheExampleFailsWithoutItsIdempotencyKey(t *testing.T) {
	t.Parallel()
	f := newExampleFixture(t)
	edit(t, filepath.Join(filepath.Dir(f.options.PlanFile), "worker.py"), `headers={"Idempotency-Key": invoice},`, "")
	result := f.run(lab.ExitFail)
	t.Log("\n" + result.Summary())
	expectFailure(t, result, "invariants/one-charge")
	var junit struct {
		Failures []struct {
			Message string `xml:"message,attr"`
		} `xml:"testsuite>testcase>failure"`
	}
	err := xml.Unmarshal([]byte(contents(t, result.Out, "junit.xml")), &junit)
	if err != nil || len(junit.Failures) != 2 ||
		!strings.Contains(junit.Failures[0].Message, "took effect 2 times") {
		t.Errorf("JUnit has %+v: %v", junit, err)
	}
}

func TestAPassThatCouldNotBeSentIsNotAPass(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "throttle", "http_429", "fixture_revision: r1", "fixture_revision: r1\n  faulted_runs: 3")
	f.options.Send = func(context.Context, []byte) (string, error) { return "", errors.New("the server is down") }
	result, err := lab.Run(t.Context(), f.options)
	if lab.ExitCode(result, err) != lab.ExitInconclusive || result.Assessment.Verdict != report.Pass ||
		len(result.Report.Runs) != 4 || !exists(filepath.Join(result.Out, "report.json")) {
		t.Errorf("%v\n%s", err, result.Summary())
	}
}

func TestNoSecretReachesTheOutput(t *testing.T) {
	const secret, saved, prompt = "sk-live-canary-1234", "tok-canary-5678", "the canary prompt"
	t.Setenv("LAB_TEST_TOKEN", secret)
	f := newFixture(t, "throttle", "http_429",
		"  worker:", "  setup: [{url: \"http://${var.vendor}/state\", field: token, save_as: token}]\n  worker:",
		"RUN:", "TOKENS: ${env.LAB_TEST_TOKEN} ${var.token}\n      RUN:", "minutes: 1", "minutes: 0.01",
		"expected:", "expected:\n  - {id: a, probe: state, field: key, equals: x}\n"+
			"  - {id: b, probe: state, field: token, equals: x}\n"+
			"  - {id: c, probe: state, field: prompt, equals: x}",
		"evidence:", "evidence:\n    traces: {probe: state, field: traces}\n    incidents: {probe: state, field: incidents}")
	span := map[string]any{
		"spanId":     "00f067aa0ba902b7",
		"name":       secret,
		"attributes": map[string]string{"gen_ai.prompt": prompt},
	}
	for field, value := range map[string]any{
		"key":       secret,
		"token":     saved,
		"prompt":    prompt,
		"traces":    map[string]any{"resourceSpans": []any{map[string]any{"spans": []any{span}}}},
		"incidents": []any{map[string]string{"id": "inc-1", "summary": prompt}},
	} {
		f.vendor.set(field, value)
	}
	var progress strings.Builder
	f.options.Progress = &progress
	result := f.run(lab.ExitFail)
	all := progress.String() + result.Summary() + string(result.Report.JSON())
	err := filepath.WalkDir(result.Out, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all += contents(t, path)
		}
		return err
	})
	keepsIDs := strings.Contains(all, "00f067aa0ba902b7") && strings.Contains(all, "inc-1")
	if err != nil || strings.Contains(all, "canary") || !keepsIDs {
		t.Errorf("%v\n%s", err, all)
	}
}
