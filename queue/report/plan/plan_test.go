package plan_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/queue/report/reporttest"
)

const prose = `experiment_id: vendor-outage
environment: staging
hypothesis: >
  Work waits while the vendor is down.
steady_state: Orders complete
invariants:
  - No order is charged twice
  - 请求不会重复
fault: {boundary: vendor, trigger: the first call, response: HTTP 503 for a minute}
blast_radius: {fixture_tenant: t1, max_runs: 5, max_duration_seconds: 60}
`

func TestAPlanMayBeWrittenInSentences(t *testing.T) {
	p, err := plan.Parse([]byte(prose))
	if err != nil {
		t.Fatal(err)
	}
	if p.ID != "vendor-outage" || p.SteadyState[0].ID != "orders-complete" ||
		p.Invariants[1].ID == "" || p.Fault.Trigger.Description != "the first call" {
		t.Errorf("read as %s", p.JSON())
	}
}

// Approvals are stored by digest, so these values must never change.
func TestDigestsAreStable(t *testing.T) {
	sentences, _ := plan.Parse([]byte(prose))
	for want, p := range map[string]*plan.Plan{
		"sha256:be97db89ce9f914e661f366635511f3ef62ca52d029c689e08dfe85765f9f54d": reporttest.Plan(t),
		"sha256:6bf81a11c594e672d7fd3a7b6857c62f24b4eed1fb10b190d8e68785221f1891": sentences,
	} {
		if p.Digest() != want {
			t.Errorf("%s has the digest %s, want %s", p.ID, p.Digest(), want)
		}
	}
}

func TestTheDigestIgnoresHowAFileWasSaved(t *testing.T) {
	want := reporttest.Plan(t)
	for name, data := range map[string][]byte{
		"windows":       append([]byte("\ufeff"), bytes.ReplaceAll(reporttest.PlanYAML(t), []byte("\n"), []byte("\r\n"))...),
		"comment":       reporttest.PlanYAML(t, "fault:", "# why\nfault:"),
		"experiment_id": reporttest.PlanYAML(t, "id: lost", "schema: sluice.plan/v1\nexperiment_id: lost"),
		"quotes": reporttest.PlanYAML(t, "at_most: 1", `at_most: "1"`,
			"retry_owner: worker", "retry_owner: [worker]", "2s", "2000ms"),
		"json": want.JSON(),
	} {
		if got, err := plan.Parse(data); err != nil || got.Digest() != want.Digest() {
			t.Errorf("%s: another digest, or an error: %v", name, err)
		}
	}
}

func TestErrorsGiveTheLineAndTheMend(t *testing.T) {
	for _, c := range []struct{ old, mistake, want string }{
		{
			"retry_owner: worker",
			"retry_owner: [worker, sdk]",
			"line 29: boundaries[0].retry_owner names more than one owner (worker, sdk)",
		},
		{"retry_owner: worker", "retry_owner: worker and SDK", "keep one"},
		{
			"at_most: 1",
			"atmost: 1",
			"line 8: invariants[0].atmost is not a known field; the fields here are answers, at_least, at_most",
		},
		{"at_most: 1", "at_most: 5%", "line 8: invariants[0].at_most must be a plain number"},
		{"at_most: 1", "at_most: [1]", "line 8: invariants[0].at_most must be a number"},
		{"at_most: 1", "at_most: 1, at_least: 2", "nothing can meet both"},
		{"{attempt: 1}", "{attempt: first}", "line 13: fault.trigger.attempt must be a whole number"},
		{"max_runs: 2", "max_runs: 0", "line 15: blast_radius.max_runs must be between 1 and"},
		{"max_runs: 2", "max_runs: 2, hosts: 'https://example.org'", "with no scheme, port or wildcard"},
		{"2s", "2", "line 28: boundaries[0].request_deadline must be a duration with a unit"},
		{"id: cause", "id: pages", "line 21: expected[2].id repeats"},
		{"answers: alert_quality", "answers: alerts", "must be one of detected_promptly"},
		{"environment: staging", "", "environment is required"},
		{"title:", "experiment_id: other\ntitle:", "line 2: experiment_id differs from id"},
		{"title:", "schema: sluice.plan/v2\ntitle:", "line 2: schema must be one of sluice.plan/v1"},
	} {
		_, err := plan.Parse(reporttest.PlanYAML(t, c.old, c.mistake))
		if !problem.Is(err, problem.Invalid) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gave %v, want %q", c.mistake, err, c.want)
		}
	}
}

const runnable = `id: x
environment: local
hypothesis: h
steady_state: {probe: up, equals: 0}
fault: {boundary: api, response: throttle}
blast_radius: {fixture_tenant: t1, max_runs: 1, max_duration_seconds: 60}
recovery_target_minutes: 1
boundaries: [{dependency: api, retry_owner: worker}]
lab:
  worker: {command: [worker]}
  proxies: [{boundary: api, upstream: "http://127.0.0.1:1"}]
  probes: {up: {command: ["true"], status: true}}
`

func TestAPlanForTheLabMustBeRunnable(t *testing.T) {
	if _, err := plan.Parse([]byte(runnable)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ old, mistake, want string }{
		{"{probe: up, equals: 0}", "All is well", "line 4: steady_state[0] has no probe"},
		{"probe: up, equals: 0", "probe: up", "has no condition"},
		{"probe: up", "probe: down", "must be one of up"},
		{"throttle", "explode", "line 5: fault.response must be one of throttle"},
		{"throttle", "slow", "fault.delay is required for slow"},
		{"throttle", "throttle, headroom_mb: 5", "does not apply to throttle"},
		{"throttle", "reset", "needs a TCP proxy"},
		{"throttle", "stale_fallback", "needs a fallback"},
		{"throttle", "command", "fault.inject is required"},
		{"throttle", "kill, trigger: {attempt: 2}", "set at to before_effect or after_effect"},
		{"throttle", "throttle, trigger: sometimes", "is only a sentence"},
		{"throttle", "kill, service: db", "not among lab.services"},
		{"[worker]", "worker --fast", "line 10: lab.worker.command must be a list"},
		{"lab:", "lab:\n  faulted_runs: 2", "must be between 1 and blast_radius.max_runs"},
		{"max_runs: 1", "max_runs: 1, hosts: example.org", "add lab.evidence.environment"},
	} {
		_, err := plan.Parse([]byte(strings.Replace(runnable, c.old, c.mistake, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gave %v, want %q", c.mistake, err, c.want)
		}
	}
}

func TestWarnings(t *testing.T) {
	if got := reporttest.Plan(t).Warnings(); len(got) > 0 {
		t.Errorf("a complete plan has warnings: %v", got)
	}
	const last = "evidence: the vendor's charge list"
	backup := last + "\n    depends_on: eu-west\n    fallback: backup\n" +
		"  - {name: backup, dependency: other, retry_owner: none, request_deadline: 1s, depends_on: EU-West}"
	for _, c := range []struct{ old, change, want string }{
		{last, backup, "boundaries[0].fallback shares eu-west with its primary"},
		{last, "fallback: acme-pay", "shares acme-pay"},
		{"idempotency_key: invoice ID", "", "a retry may repeat the effect"},
	} {
		got := reporttest.Plan(t, c.old, c.change).Warnings()
		if len(got) != 1 || !strings.Contains(got[0].Detail, c.want) {
			t.Errorf("got %v, want only %q", got, c.want)
		}
	}
}

func TestDiffCallsOutWeakenings(t *testing.T) {
	for _, c := range []struct {
		old, change, field string
		weakens, undoing   bool
	}{
		{"at_most: 1", "at_most: 2", "invariants[one-charge].at_most", true, false},
		{"paid, at_least: 1", "paid, at_least: 0.5", "service_targets[paid].at_least", true, false},
		{"charged, at_least: 1", "charged, at_least: 9", "abort_if[foreign-write].at_least", true, false},
		{"equals: 200", "equals: 503", "steady_state[vendor-up].equals", true, true},
		{"invariants:", "invariants:\n  - Nothing leaks", "invariants[nothing-leaks]", false, true},
		{"max_runs: 2", "max_runs: 10", "blast_radius.max_runs", true, false},
		{", call_budget: 20", "", "blast_radius.call_budget", true, false},
		{"max_runs: 2", "max_runs: 2, hosts: example.org", "blast_radius.hosts", true, false},
		{"minutes: 5", "minutes: 30", "recovery_target_minutes", true, false},
		{"title:", "detection_target_seconds: 90\ntitle:", "detection_target_seconds", true, false},
		{"drop_reply", "slow", "fault.response", true, true},
		{"2s", "1m", "boundaries[payments].request_deadline", true, false},
		{"invoice ID", "none", "boundaries[payments].idempotency_key", true, false},
		{"title: A lost", "title: One lost", "title", false, false},
	} {
		before, after := reporttest.Plan(t), reporttest.Plan(t, c.old, c.change)
		forward, back := plan.Diff(before, after), plan.Diff(after, before)
		if len(forward) != 1 || forward[0].Field != c.field ||
			(forward[0].Weakening != "") != c.weakens || (back[0].Weakening != "") != c.undoing {
			t.Errorf("%q gave %+v, and undoing it %+v", c.change, forward, back)
		}
	}
	edited := reporttest.Plan(t,
		"title: A", "title: One",
		"abort_if:", "abort_if:\n  - Fire",
		"minutes: 5", "minutes: 6",
	)
	changes := plan.Diff(reporttest.Plan(t), edited)
	if len(changes) != 3 || changes[0].Field != "recovery_target_minutes" {
		t.Errorf("the weakening is not first of three: %+v", changes)
	}
}

func TestConditionsCompareNumbersExactly(t *testing.T) {
	holds := func(c plan.Condition, values ...plan.Value) []plan.Value {
		return slices.DeleteFunc(values, func(v plan.Value) bool { return !c.Holds(v) })
	}
	limit := plan.Condition{AtMost: "9007199254740992"}
	if got := holds(limit, "9007199254740993", "9007199254740992.0", "many", ""); len(got) != 1 {
		t.Errorf("at_most holds for %v", got)
	}
	if got := holds(plan.Condition{Equals: "0.80"}, "0.8", "8e-1", "0.81"); len(got) != 2 {
		t.Errorf("equals holds for %v", got)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{prose, runnable, string(reporttest.PlanYAML(f))} {
		f.Add([]byte(seed))
	}
	base := reporttest.Plan(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := plan.Parse(data)
		if problems := plan.Problems(data); (err == nil) != (len(problems) == 0) {
			t.Fatalf("Parse gave %v, and Problems %v", err, problems)
		}
		if err != nil {
			if problem.Code(err) == "" {
				t.Fatalf("not a problem: %v", err)
			}
			return
		}
		again, err := plan.Parse(p.JSON())
		if err != nil || again.Digest() != p.Digest() {
			t.Fatalf("%s does not read back: %v", p.JSON(), err)
		}
		if (len(plan.Diff(base, p)) == 0) != (p.Digest() == base.Digest()) {
			t.Fatalf("the diff and the digest disagree on %s, with warnings %v", p.JSON(), p.Warnings())
		}
	})
}
