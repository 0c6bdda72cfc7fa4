package report_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/queue/report/reporttest"
)

func TestNoPointPassesWithoutEvidence(t *testing.T) {
	p := reporttest.Plan(t, "cleanup:", "manual_steps: [{description: Restart it}]\nrecovery_point_seconds: 5\ncleanup:")
	empty := &report.Report{Basis: report.Runtime, Completion: report.Partial}
	onlyAControl := &report.Report{
		Basis:      report.Imported,
		Completion: report.Partial,
		Runs:       []report.Run{{ID: "control", Role: report.Control, Outcome: report.Succeeded, EffectsRead: true}},
	}
	for _, c := range []struct {
		name     string
		evidence *report.Report
		passes   string
	}{
		{"nothing", empty, "recovery/manual_steps"}, // A report of our own format lists the steps that were taken.
		{"only a control", onlyAControl, "control"},
		{"a journal", imported(t, journal), "completion steady_state/shop-up rollback"},
		{"a dry journal", imported(t, journal, `"dry": null`, `"dry": "activities"`), ""},
		{"a Litmus result", imported(t, chaosResult), "completion steady_state/shop-up rollback"},
	} {
		c.evidence.Bind(p)
		if got := strings.Join(pointIDs(report.Assess(c.evidence).With(report.Pass)), " "); got != c.passes {
			t.Errorf("%s passes on %q, want %q", c.name, got, c.passes)
		}
	}
}

func TestAJournalIsHeldToThePlansTimeLimit(t *testing.T) {
	p := reporttest.Plan(t, ", call_budget: 20", "")
	for end, want := range map[string]report.Verdict{
		"2027-01-05T14:00:00": report.Fail,
		"2027-01-05T12:04:00": report.Pass,
		"2027-01-05T11:00:00": report.Inconclusive,
		"":                    report.Inconclusive,
	} {
		r := imported(t, journal, `"deviated": false,`, `"end": "`+end+`",`)
		r.Bind(p)
		if got, _ := report.Assess(r).Point("blast_radius"); got.Verdict != want {
			t.Errorf("with the end %q, got %+v", end, got)
		}
	}
}

func TestAJournalSaysWhetherItsFaultFired(t *testing.T) {
	const output = `{"status": 0, "stdout": "cut"}`
	for _, c := range []struct {
		want  string
		edits []string
	}{
		{"? ? ? pass none", []string{output, `[]`}},
		{"? ? pass pass reported", []string{output, `["shop-1"]`}},
		{"? ? pass pass reported", []string{output, `null`}},
		{"? ? pass pass reported", []string{`"dry": null`, `"dry": "pause"`}},
		{"fail ? ? fail none", []string{`"dry": null`, `"dry": "probes"`, rollback, ""}},
		{"? ? ? ? none", []string{`"dry": null`, `"dry": "actions"`, `"after": ` + met, `"after": ` + unmet}},
	} {
		wantSummary(t, imported(t, journal, c.edits...), c.want, c.edits)
	}
}

func TestALitmusRunFailsOnlyOnWhatItTested(t *testing.T) {
	failed := func(step string, edits ...string) []string {
		return append(edits, "Pass,", "Fail, failStep: '"+step+"',")
	}
	const neverReached = "{PostChaos: Better Luck Next Time, description"
	for _, c := range []struct {
		want  string
		edits []string
	}{
		{"? ? ? ? failed", failed("failed in chaos injection phase", "targets", "absent", "probeStatuses", "absent")},
		{
			"? ? ? ? failed",
			failed("[chaos]: unhealthy helper pod(s)", "targets", "absent", "{verdict: Passed, description", neverReached),
		},
		{"? ? ? ? failed", failed(`{"errorCode":"TARGET_SELECTION_ERROR"}`, "targets", "absent")},
		{"fail ? ? fail failed", failed(`{"errorCode":"CHAOS_INJECT_ERROR"}`, "reverted", "injected")},
		{"? ? ? pass none", failed("[pre-chaos]: failed in AUT status checks", "Passed", "Failed")},
		{"? ? ? ? none", failed("Failed while running probes", "Edge", "SOT", "Passed", "Failed", "targets", "absent")},
		{
			"fail ? fail ? reported",
			failed(`{"errorCode":"STATUS_CHECKS_ERROR","phase":"ChaosInject"}`, "reverted", "targeted"),
		},
		{"fail ? fail ? reported", failed("N/A", "reverted", "targeted", "Passed", "Failed")},
		{"fail ? fail ? reported", failed("[post-chaos]: failed in AUT status checks", "targets", "absent")},
		{"fail ? ? fail reported", []string{"Pass,", "Error, errorOutput: {errorCode: CHAOS_REVERT_ERROR},"}},
		{"fail ? pass fail reported", []string{"reverted", "detached"}},
		{"? ? pass pass reported", []string{"reverted", "re-attached"}},
		{"? ? pass ? reported", []string{"reverted}", "reverted}, {chaosStatus: frozen}"}},
	} {
		wantSummary(t, imported(t, chaosResult, c.edits...), c.want, c.edits)
	}

	const oneOfTwoReverted = `[{"kind": "ChaosResult", "status": {"experimentStatus": {"verdict": "Pass"}}},
		{"kind": "ChaosResult", "status": {"experimentStatus": {"verdict": "Pass"},
		"history": {"targets": [{"chaosStatus": "reverted"}]}}}]`
	wantSummary(t, imported(t, oneOfTwoReverted), "? ? ? ? reported", nil)
}

func wantSummary(t *testing.T, r *report.Report, want string, edits []string) {
	t.Helper()
	a := report.Assess(r)
	if got := strings.ReplaceAll(summary(a), "inconclusive", "?"); got != want {
		t.Errorf("with %q: got %q, want %q: %v", edits, got, want, a.Reasons())
	}
}

func TestAFailureSaysWhatWentWrong(t *testing.T) {
	r := reporttest.DuplicateCharge(reporttest.Plan(t))
	r.Check(plan.Abort, "foreign-write").Readings[0].Value = "3"
	deviated := imported(t, journal, `"after": `+met, `"after": `+unmet)
	got := slices.Concat(report.Assess(r).Reasons(), report.Assess(deviated).Reasons()[:1])
	want := []string{
		"A side effect happened twice: invoice-2 took effect 2 times in fault-1",
		"“The invoice is charged at most once” did not hold: expected at most 1, observed 2 in fault-1",
		"The abort condition “Another tenant is charged” was met: " +
			"observed 3 in fault-1, and the plan says to stop at 1 or more",
		"“shop-up” did not hold: the tool's check was not met",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAnOpenPointDoesNotReadAsAClaim(t *testing.T) {
	r := reporttest.Passing(reporttest.Plan(t))
	for i := range r.Runs {
		r.Runs[i].Injection = ""
	}
	const want = "“The fault was active” is not proven: the fault never fired, so good readings prove nothing"
	if got := report.Assess(r).Reasons(); !slices.Contains(got, want) {
		t.Errorf("got %q", got)
	}
}
