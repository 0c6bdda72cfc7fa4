package report_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/reporttest"
)

const (
	met    = `{"steady_state_met": true, "probes": [{"activity": {"name": "shop-up"}, "tolerance_met": true}]}`
	unmet  = `{"steady_state_met": false, "probes": [{"activity": {"name": "shop-up"}, "tolerance_met": false}]}`
	cutOff = `{"activity": {"type": "action", "provider": {"type": "process"}}, "start": "2027-01-05T12:00:01.5",
"status": "succeeded", "output": {"status": 0, "stdout": "cut"}}`
	rollback = `{"activity": {"type": "action", "provider": {"type": "http"}},
"status": "succeeded", "output": {"status": 204}}`
	journal = `{"chaoslib-version": "1.40.0", "node": "a-laptop", "status": "completed", "deviated": false,
"start": "2027-01-05T12:00:00",
"experiment": {"title": "The shop outlives its cache", "dry": null,
"method": [{"name": "cut"}], "rollbacks": [{"ref": "join"}]},
"steady_states": {"before": ` + met + `, "during": [], "after": ` + met + `},
"run": [` + cutOff + `], "rollbacks": [` + rollback + `]}`

	chaosResult = `kind: ChaosResult
metadata: {name: shop-pod-delete, uid: u1}
spec: {experiment: pod-delete}
status:
  experimentStatus: {phase: Completed, verdict: Pass, probeSuccessPercentage: "100"}
  probeStatuses: [{name: shop-up, mode: Edge, status: {verdict: Passed, description: "GET https://shop.internal"}}]
  history: {passedRuns: 1, failedRuns: 7, targets: [{name: shop, chaosStatus: reverted}]}
`
)

func imported(t *testing.T, file string, edits ...string) *report.Report {
	t.Helper()
	document, err := report.Read([]byte(strings.NewReplacer(edits...).Replace(file)))
	if err != nil {
		t.Fatal(err)
	}
	return document.Report
}

func summary(a report.Assessment) string {
	return strings.Join([]string{
		string(a.Verdict),
		string(a.Containment),
		string(a.Recovery),
		string(a.Cleanup),
		string(a.Activation),
	}, " ")
}

func TestImportsSayOnlyWhatTheyShow(t *testing.T) {
	for _, c := range []struct {
		name, file string
		edits      []string
		want       string // overall, containment, recovery, cleanup and activation, with ? for inconclusive
	}{
		{"all green", journal, nil, "? ? pass pass reported"},
		{
			"not quite JSON",
			journal,
			[]string{`"cut"}`, `"NaN", "took": NaN}`, "its cache", "its caf\xe9"},
			"? ? pass pass reported",
		},
		{
			"baseline unmet",
			journal,
			[]string{`"before": ` + met, `"before": ` + unmet, `"after": ` + met, `"after": null`, cutOff, ""},
			"? ? ? ? none",
		},
		{"dry", journal, []string{`"dry": null`, `"dry": "actions"`}, "? ? ? ? none"},
		{"aborted", journal, []string{"completed", "aborted"}, "? ? ? pass reported"},
		{"nothing checked", journal, []string{met, `{"steady_state_met": true, "probes": []}`}, "? ? ? pass reported"},
		{"violated during", journal, []string{`"during": []`, `"during": [` + unmet + `]`}, "fail fail pass pass reported"},
		{"rollback refused", journal, []string{"204", "403"}, "fail ? pass fail reported"},
		{"old deviation", journal, []string{"completed", "failed", "steady_states", "absent"}, "fail ? fail pass reported"},
		{"litmus pass", chaosResult, nil, "? ? pass pass reported"},
		{
			"litmus with no probes",
			chaosResult,
			[]string{"probeStatuses", "absent", "reverted", "targeted"},
			"? ? ? ? reported",
		},
		{"litmus probe failed", chaosResult, []string{"Passed", "Failed"}, "fail ? fail pass reported"},
		{
			"litmus fail",
			chaosResult,
			[]string{"Pass,", "fail, failStep: chaos injection failed,", "experimentStatus", "experimentstatus"},
			"? ? ? pass failed",
		},
		{"litmus not reverted", chaosResult, []string{"reverted", "injected"}, "fail ? pass fail reported"},
		{
			"litmus awaited",
			chaosResult,
			[]string{"Pass,", "Awaited,", `"100"`, "Awaited", "reverted", "injected"},
			"? ? ? ? reported",
		},
		{"litmus list", `{"items": [{"kind": "ChaosResult", "status": {"experimentStatus": {"verdict": "Pass"}}},
			{"kind": "ChaosResult", "status": {"experimentStatus": {"verdict": "Fail"}}}]}`, nil, "fail ? fail ? none"},
	} {
		a := report.Assess(imported(t, c.file, c.edits...))
		if got := strings.ReplaceAll(summary(a), "inconclusive", "?"); got != c.want {
			t.Errorf("%s: got %q, want %q: %v", c.name, got, c.want, a.Reasons())
		}
	}
}

func TestADeniedFaultCommandIsNeverAPass(t *testing.T) {
	r := imported(t, journal, `"status": 0, "stdout": "cut"`, `"status": 1, "stderr": "forbidden"`)
	a := vouchForAll(r)
	if a.Verdict != report.Inconclusive || a.Recovery == report.Pass || a.Activation != report.ActivationFailed {
		t.Errorf("with every probe green and a reviewer's word: %s", summary(a))
	}
}

func TestASkippedRollbackSaysTheFaultMayStillBeInPlace(t *testing.T) {
	a := report.Assess(imported(t, journal, `"after": `+met, `"after": `+unmet, rollback, ""))
	warns := strings.Contains(strings.Join(a.Reasons(), "\n"), "the fault may still be in place")
	if a.Recovery != report.Fail || a.Cleanup != report.Fail || !a.FaultMayRemain || !warns {
		t.Errorf("%s: %v", summary(a), a.Reasons())
	}
}

func TestNoSecretSurvivesAnImport(t *testing.T) {
	const secret = "hunter2-canary"
	for name, r := range map[string]*report.Report{
		"inline": imported(t, journal, `"dry": null`, `"secrets": {"shop": {"token": "`+secret+`"}}`,
			"its cache", secret, `"stdout": "cut"`, `"stdout": "`+secret+`"`, "shop-up", "up-"+secret, "a-laptop", secret),
		"from the environment": imported(t, journal,
			`"dry": null`, `"configuration": {"token": {"type": "env", "key": "TOKEN"}}`, "its cache", secret),
		"in an address": imported(t, journal, "its cache", "https://shop.internal/?key="+secret),
		"litmus":        imported(t, chaosResult, "shop.internal", secret, "phase: Completed", "failStep: "+secret),
	} {
		assessment, _ := json.Marshal(report.Assess(r))
		if kept := string(r.JSON()) + string(assessment); strings.Contains(kept, secret) {
			t.Errorf("%s: the secret is in %s", name, kept)
		}
	}
}

func TestPeopleCanSettleAnImportAgainstAPlan(t *testing.T) {
	p, r := reporttest.Plan(t), imported(t, journal)
	r.Bind(p)
	if a := vouchForAll(r); a.Verdict != report.Pass || a.Runtime.Verdict != report.Pass || len(r.Departures(p)) > 0 {
		t.Errorf("%s, runtime %s: %v %v", summary(a), a.Runtime.Verdict, a.Reasons(), r.Departures(p))
	}
}

func TestTwoLitmusRunsAreTwoReportsOfOnePlan(t *testing.T) {
	first, second := imported(t, chaosResult), imported(t, chaosResult, "passedRuns: 1", "passedRuns: 2")
	if first.Digest() == second.Digest() || first.Plan != second.Plan {
		t.Errorf("%s and %s", first.JSON(), second.JSON())
	}
}
