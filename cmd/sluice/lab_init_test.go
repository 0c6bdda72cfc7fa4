package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/lab"
	"github.com/sluice-console/sluice/queue/report/reporttest"
)

// newcomerFixture is a folder with a worker that the manual does not know, and a model that streams its reply.
type newcomerFixture struct {
	t          *testing.T
	dir, model string
}

var modelReply = []string{modelEvent("Do "), modelEvent("not "), modelEvent("pay."), "data: [DONE]\n\n"}

func modelEvent(word string) string {
	return fmt.Sprintf(`data: {"choices": [{"delta": {"content": %q}}]}`+"\n\n", word)
}

func newNewcomerFixture(t *testing.T) newcomerFixture {
	t.Parallel()
	testenv.Slow(t, "it runs an experiment")
	testenv.Program(t, "python3")
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range modelReply {
			fmt.Fprint(w, event)
			_ = http.NewResponseController(w).Flush()
		}
	}))
	t.Cleanup(model.Close)
	f := newcomerFixture{t, t.TempDir(), model.URL}
	noError(t, os.CopyFS(f.dir, os.DirFS("testdata/stream")))
	return f
}

// initAsInTheManual types the manual's own line for a cut stream, with the address of this model.
func (f newcomerFixture) initAsInTheManual() {
	f.t.Helper()
	manual := strings.ReplaceAll(string(must(os.ReadFile("../../docs/lab.md"))(f.t)), "\\\n", "")
	line := regexp.MustCompile(`(?m)^sluice lab (init .*--fault cut_stream .*)$`).FindStringSubmatch(manual)
	if line == nil {
		f.t.Fatal("docs/lab.md has no lab init for cut_stream")
	}
	args := strings.Fields(strings.ReplaceAll(line[1], "http://127.0.0.1:8000", f.model))
	labCommandIn(f.t, f.dir, args...).start().endsSaying(0, "sluice lab run plan.yaml")
}

func (f newcomerFixture) read(name string) string {
	return string(must(os.ReadFile(filepath.Join(f.dir, name)))(f.t))
}

func (f newcomerFixture) write(name, text string) {
	noError(f.t, os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o600))
}

func (f newcomerFixture) edit(name, old, replacement string) {
	f.t.Helper()
	text := f.read(name)
	if !strings.Contains(text, old) {
		f.t.Fatalf("%s has no %q", name, old)
	}
	f.write(name, strings.Replace(text, old, replacement, 1))
}

// run wants an exit code and some texts, in which one space stands for any number. It returns all that was said.
func (f newcomerFixture) run(exit int, texts ...string) string {
	f.t.Helper()
	p := labCommandIn(f.t, f.dir, "run", "plan.yaml").start()
	p.endsSaying(exit)
	said := strings.Join(strings.Fields(p.stderr.String()+p.stdout.String()), " ")
	for _, text := range texts {
		if !strings.Contains(said, text) {
			f.t.Errorf("it did not say %q:\n%s%s", text, p.stderr.String(), p.stdout.String())
		}
	}
	return said
}

func TestAStreamingWorkerGoesFromInitToAPassAndItsNaiveTwinFails(t *testing.T) {
	f := newNewcomerFixture(t)
	f.initAsInTheManual()
	said := f.run(lab.ExitPass, "Fault proven", "Detected promptly pass", "Spread stopped pass",
		"Rights and budget protected pass", "Alert quality not applicable")
	if strings.Contains(said, "Warnings") {
		t.Errorf("the first run warns: %s", said)
	}
	f.edit("worker.py", "if finished:", "if text:") // It now takes half a reply for the whole.
	said = f.run(lab.ExitFail, "Fault proven", "Containment fail", "wrong result")
	if strings.Contains(said, "not_applicable") {
		t.Errorf("it answers a failure with advice to set a question aside: %s", said)
	}
}

// A torn event makes the JSON reader fail, and so would save this worker. Only a clean end shows what it lacks.
func TestAFirstPlanFailsAWorkerThatRetriesOnErrorsAndNeverLooksForTheEnd(t *testing.T) {
	f := newNewcomerFixture(t)
	f.initAsInTheManual()
	f.edit("worker.py", "    except (", "            return text, True\n    except (")
	f.run(lab.ExitFail, "Fault proven", "wrong result")
}

func TestAWorkerThatCallsOnlyAfterTheFaultIsOverIsToldSo(t *testing.T) {
	f := newNewcomerFixture(t)
	labCommandIn(t, f.dir, "init", "--dependency", f.model, "--env", "MODEL_URL", "--fault", "reset",
		"--", "python3", "worker.py").start().endsSaying(0)
	f.edit("plan.yaml", "lasts: 2s", "lasts: 1ms")
	f.edit("worker.py", "for attempt in", "__import__('time').sleep(0.5)  # It is slow to start.\nfor attempt in")
	f.run(lab.ExitInconclusive, "make fault.lasts longer")
}

func TestAFirstPlanCanStartTheManualsStandIn(t *testing.T) {
	f := newNewcomerFixture(t)
	f.initAsInTheManual()
	f.write("stand_in.py", string(must(os.ReadFile("../../docs/examples/lab/stand_in.py"))(t)))
	f.write("reply.txt", strings.Join(modelReply, ""))
	f.edit("plan.yaml", "# services:\n  #", "services:\n  ")
	port := f.model[strings.LastIndex(f.model, ":")+1:]
	f.write("plan.yaml", strings.ReplaceAll(f.read("plan.yaml"), port, "${port.model}"))
	f.run(lab.ExitPass, "service stand-in is up", "Fault proven")
}

func TestAFirstPlanDoesNotPassAWorkerWhoseResultItCannotSee(t *testing.T) {
	f := newNewcomerFixture(t)
	f.initAsInTheManual()
	f.edit("worker.py", `print(json.dumps({"text": text}))`, "pass")
	f.run(lab.ExitInconclusive, "the worker printed nothing", "Containment inconclusive")
}

func TestOneCheckForEveryQuestionPassesWithWarnings(t *testing.T) {
	f := newNewcomerFixture(t)
	f.initAsInTheManual()
	setAside := regexp.MustCompile(`not_applicable:\n(  .*\n)+`).FindString(f.read("plan.yaml"))
	f.edit("plan.yaml", setAside, "expected: []\n")
	f.run(lab.ExitInconclusive, "The plan leaves open: partial_work_kept, cause_explicable, alert_quality.")

	f.edit("plan.yaml", "expected: []", `expected:
  - {id: a, probe: dependency, equals: open, answers: partial_work_kept}
  - {id: b, probe: dependency, equals: open, answers: cause_explicable}
  - {id: c, probe: dependency, equals: open, answers: alert_quality}
  - {id: d, probe: worker, field: output.attempts, equals: 2}`)
	f.edit("worker.py", `{"text": text}`, `{"words": text.split(), "attempts": attempt + 1}`)
	f.edit("plan.yaml", "field: wrong_result\n    equals: false", "field: output.words.#\n    equals: 3")
	f.run(lab.ExitPass, "expected[0] is one check that answers 3 questions",
		"“b” cannot tell a faulted run from the control: it read open in both")
}

func TestPlanCheckSaysEverythingAtOnce(t *testing.T) {
	t.Parallel()
	p := pipelineFixture{t: t, dir: t.TempDir()}
	p.write("bad.yaml", reporttest.PlanYAML(t, "hypothesis:", "hypotesis:", "at_most:", "atmost:", "runs: 2", "runs: 0"))
	all := []string{"bad.yaml: line 4: hypotesis", "did you mean at_most?", "bad.yaml: line 15: blast_radius.max_runs"}
	p.run("plan check bad.yaml", 1, all...)
	p.run("lab run bad.yaml", lab.ExitRefused, all...)
	p.run("plan check bad.yaml --json", 1, `"field": "invariants[0].atmost"`, `"line": 15`)

	const start = "lab init --dependency http://127.0.0.1:8000 --fault slow "
	p.run(start+"-- work ${proxy.dependancy}", 0, "Wrote plan.yaml")
	p.run(start+"-- other", 1, "never replaced")
	p.run("plan check plan.yaml", 0, "did you mean proxy.dependency?", "weakening: not_applicable.alert_quality")
}
