package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/queue/report/plan"
)

// edited returns the runnable plan with pairs of old and new text replaced.
func edited(edits ...string) []byte {
	return []byte(strings.NewReplacer(edits...).Replace(runnable))
}

// wantProblems takes some words from each problem that a file must have, in order.
func wantProblems(t *testing.T, file []byte, want ...string) {
	t.Helper()
	got := plan.Problems(file)
	if len(got) != len(want) {
		t.Errorf("got %d problems, want %d: %+v", len(got), len(want), got)
		return
	}
	for i, problem := range got {
		if !strings.Contains(problem.Detail, want[i]) {
			t.Errorf("problem %d is %q, want %q", i, problem.Detail, want[i])
		}
	}
}

func TestEveryProblemIsReportedAtOnce(t *testing.T) {
	wantProblems(t, edited(
		"environment: local\n", "colour: blue\n",
		"hypothesis:", "hypotesis:",
		"probe: up, equals: 0", "probe: upp, equal: 0, answers: alert-quality",
		"throttle", "trottle",
		"max_runs: 1", "max_runs: many",
		"seconds: 60", "seconds: 0",
		"[worker]", "worker --fast",
		"{boundary: api, upstream", "{boundary: apy, upstream",
	),
		"environment is required",
		"line 2: colour is not a known field; the fields here are abort_if,",
		"line 3: hypotesis is not a known field; did you mean hypothesis?",
		"line 4: steady_state.equal is not a known field; did you mean equals?",
		`not "alert-quality"; did you mean alert_quality?`,
		`line 4: steady_state[0].probe must be one of up, not "upp"; did you mean up?`,
		`not "trottle"; did you mean throttle?`,
		"line 6: blast_radius.max_runs must be a whole number",
		"line 6: blast_radius.max_duration_seconds must be between",
		"line 10: lab.worker.command must be a list",
		"line 11: lab.proxies[0].boundary is \"apy\", which is not among the boundaries; add it there; did you mean api?",
	)
}

func TestOneMistakeIsOneProblem(t *testing.T) {
	for _, c := range []struct{ old, mistake, want string }{
		{"id: x\n", "", "id is required"},
		{"id: x", "id: x\nID: y", "did you mean id?"},
		{"equals: 0", "equals: [0]", "steady_state.equals must be a number"},
		{"equals: 0", "at_least: 1, at_most: 5%", "at_most must be a plain number"},
		{"{boundary: api, response", "{boundary: apy, response", "did you mean api?"},
		{"throttle", "cutstream, after_events: 2", "did you mean cut_stream?"},
		{"blast_radius:", "blast-radius:", "did you mean blast_radius?"},
		{"probes:", "probe:", "did you mean probes?"},
		{"[worker]", "[worker, [a]]", "lab.worker.command[1] must be a string"},
		{"[worker]", "[worker", "check the indentation"},
		{`{command: ["true"], status: true}`, "{worker: true}", "field must be one of exit_code, output"},
		{"lab:", "not_applicable: {alert_quality: }\nlab:", "line 9: not_applicable.alert_quality needs a reason"},
		{"lab:", "not_applicable: {detected: none}\nlab:", "did you mean detected_promptly?"},
		{"equals: 0}", "equals: 0, answers: alert_quality}\nnot_applicable: {alert_quality: no}", "remove one of the two"},
	} {
		t.Run(c.mistake, func(t *testing.T) { wantProblems(t, edited(c.old, c.mistake), c.want) })
	}
	wantProblems(t, []byte(runnable))
	wantProblems(t, []byte("- a list"), "must be an object")
}

func TestAServiceCannotWaitOnTheWorker(t *testing.T) {
	wantProblems(t, edited(
		"probes: {", "services: [{name: db, command: [db], ready: self}]\n  probes: {self: {worker: true}, ",
	), "lab.services[0].ready must name a probe with a command or a url")
}

func TestAPlanFullOfMistakesGivesShortProblems(t *testing.T) {
	checks := "expected:\n"
	for i := range 100 {
		checks += fmt.Sprintf("  - {id: c%d, probe: missing, equals: 1}\n", i)
	}
	longName := strings.Repeat("x", 10_000)
	problems := plan.Problems(edited("lab:", checks+"lab:", "probes: {", "probes: {"+longName+": {url: a}, "))
	if len(problems) != 101 || len(problems[0].Detail) > 200 {
		t.Errorf("it has %d problems, starting with %.300v", len(problems), problems)
	}
}
