package lab_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/lab"
	"github.com/sluice-console/sluice/queue/report/plan"
)

func firstPlan(t *testing.T, s lab.Starter) (*plan.Plan, lab.FirstPlan) {
	t.Helper()
	first, err := s.Write()
	if err != nil {
		t.Fatal(err)
	}
	p, err := plan.Parse(first.Source)
	if err != nil {
		t.Fatal(err)
	}
	if warnings, refusals := p.Warnings(), lab.Refusals(p); len(warnings) > 0 || len(refusals) > 0 {
		t.Errorf("%s draws %v and %v", p.ID, warnings, refusals)
	}
	return p, first
}

func TestAStarterWritesAPlanForEveryFaultThatNeedsNoMore(t *testing.T) {
	for _, fault := range plan.Responses() {
		if fault == plan.StaleFallback || fault == plan.Command {
			continue
		}
		p, first := firstPlan(t, lab.Starter{Worker: []string{"work"}, Dependency: "http://localhost:8000", Fault: fault})
		// Nothing in a first plan can see a second charge, so it must not pass where that is the point of the fault.
		answered := slices.ContainsFunc(p.Invariants, func(c plan.Check) bool { return c.Answers == plan.RightsAndBudget })
		open := !answered && p.NotApplicable[plan.RightsAndBudget] == ""
		mayRepeat := fault == plan.DropReply || fault == plan.Redeliver || fault == plan.Kill
		noted := strings.Contains(strings.Join(first.Notes, " "), "happen twice")
		if p.Fault.Response != fault || open != mayRepeat || noted != mayRepeat {
			t.Errorf("%s: the question of rights and budget is open: %t; the notes are %q", fault, open, first.Notes)
		}
	}
}

func TestAFirstPlanWarnsOnceItsCallHasASideEffectThatNothingReads(t *testing.T) {
	_, first := firstPlan(t, lab.Starter{Worker: []string{"pay"}, Dependency: "http://localhost", Fault: plan.Malformed})
	warns := func(uncommented ...string) bool {
		source := string(first.Source)
		for _, field := range uncommented {
			source = strings.Replace(source, "# "+field+":", field+":", 1)
		}
		p, err := plan.Parse([]byte(source))
		if err != nil {
			t.Fatal(err)
		}
		return slices.ContainsFunc(p.Warnings(), func(w plan.Warning) bool { return w.Field == "lab.evidence.effects" })
	}
	if !warns("side_effect") || warns("side_effect", "records", "effects") {
		t.Error("it must warn with no effects to read, and only then")
	}
}

func TestAStarterPutsTheProxyBetweenTheWorkerAndItsDependency(t *testing.T) {
	for _, c := range []struct {
		dependency        string
		fault             plan.Response
		upstream, proxied string
	}{
		{"http://127.0.0.1:8000", plan.Slow, "http://127.0.0.1:8000", "${proxy.my-api}"},
		{"http://[::1]:8000/v1/chat?stream=1", plan.Slow, "http://[::1]:8000", "${proxy.my-api}/v1/chat?stream=1"},
		{"https://staging.example/v1", plan.Slow, "https://staging.example", "${proxy.my-api}/v1"},
		{"http://localhost/v1", plan.Reset, "tcp://localhost:80", "http://${proxy.my-api}/v1"},
		{"postgres://app@localhost:5432/db", plan.Latency, "tcp://localhost:5432", "postgres://app@${proxy.my-api}/db"},
	} {
		worker := []string{"work", "--url=" + c.dependency}
		p, _ := firstPlan(t, lab.Starter{Worker: worker, Dependency: c.dependency, Fault: c.fault, Boundary: "my-api"})
		got := p.Lab.Worker
		if p.Lab.Proxies[0].Upstream != c.upstream || got.Env["MY_API_URL"] != c.proxied ||
			got.Command[1] != "--url="+c.proxied {
			t.Errorf("%s gave %+v and %+v", c.dependency, p.Lab.Proxies, got)
		}
	}
}

func TestAStarterKeepsTheWorkersWords(t *testing.T) {
	words := []string{
		"sh", "-c", "a: b # c", `"q" \ 'r'`, "two\nlines\t", "", "null", "true", "1.10", "[x], {y}", "é\u00a0😀", "a - b",
		"${run}", "http://localhost:80801/", "\nlab: {}",
	}
	s := lab.Starter{Worker: append(words, "${HOME}"), Dependency: "http://localhost:8080", Fault: plan.Slow}
	p, _ := firstPlan(t, s)
	if got := p.Lab.Worker.Command; !slices.Equal(got, append(words, "$${HOME}")) {
		t.Errorf("the command is %q", got)
	}
}

func TestAStarterSaysWhatIsWrong(t *testing.T) {
	for want, spoil := range map[string]func(*lab.Starter){
		"did you mean cut_stream?":   func(s *lab.Starter) { s.Fault = "cut-stream" },
		"needs settings of your own": func(s *lab.Starter) { s.Fault = plan.Command },
		"must be a URL":              func(s *lab.Starter) { s.Dependency = "localhost:8000" },
		"holds credentials":          func(s *lab.Starter) { s.Dependency = "http://me:hunter2@localhost" },
		"needs an http or https":     func(s *lab.Starter) { s.Dependency = "redis://localhost:6379" },
		"needs a port":               func(s *lab.Starter) { s.Dependency, s.Fault = "redis://localhost", plan.Reset },
		"certificate":                func(s *lab.Starter) { s.Dependency, s.Fault = "https://localhost", plan.Reset },
		"the boundary must be":       func(s *lab.Starter) { s.Boundary = "my model" },
		"with no value":              func(s *lab.Starter) { s.Variable = "URL=x" },
		"the worker's command":       func(s *lab.Starter) { s.Worker = nil },
	} {
		s := lab.Starter{Worker: []string{"work"}, Dependency: "http://localhost:8000", Fault: plan.Slow}
		spoil(&s)
		_, err := s.Write()
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
