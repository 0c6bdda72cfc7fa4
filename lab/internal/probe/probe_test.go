package probe_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/lab/internal/probe"
	"github.com/sluice-console/sluice/queue/report/plan"
)

func TestAProbeGivesItsValueOrSaysWhyNot(t *testing.T) {
	t.Setenv("RUNNER_TOKEN", "secret")
	server := httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusFound))
	defer server.Close()
	caller := probe.Caller{
		Variables: probe.NewVariables(map[string]string{"var.odd": "$(id); ${run}"}),
		Own:       map[string]string{"run": "r1"},
	}
	command := func(words ...string) plan.Probe { return plan.Probe{Call: plan.Call{Command: words}} }
	slow := command("sh", "-c", "sleep 60 & wait")
	slow.Timeout, slow.Status = duration.Duration(50*time.Millisecond), true
	for _, c := range []struct {
		probe       plan.Probe
		field, want string
	}{
		{command("echo", `{"items": [{"n": 9007199254740993}]}`), "items.0.n", "9007199254740993"},
		{command("echo", `{"items": []}`), "items.#", "0"},
		{command("echo", `{"items": []}`), "total", `has no field "total"`},
		{command("echo", `{"items": []}`), "items", "not a single value"},
		{command("echo", "${var.odd}", "$${run}", "${run}"), "", "$(id); ${run} ${run} r1"},
		{command("printenv", "RUNNER_TOKEN"), "", "exited with 1"},
		{command("head", "-c", "5000000", "/dev/zero"), "", "longer than 4 MiB"},
		{slow, "", "deadline exceeded"},
		{plan.Probe{Call: plan.Call{URL: server.URL}}, "", "HTTP 302"},
		{plan.Probe{Call: plan.Call{URL: server.URL}, Status: true}, "", "302"},
	} {
		round := caller.Round(map[string]plan.Probe{"p": c.probe})
		got, err := round.Text(t.Context(), plan.Source{Probe: "p", Field: c.field})
		if got != c.want && (err == nil || !strings.HasSuffix(err.Error(), c.want)) {
			t.Errorf("%+v gave %.80q and %v, want %q", c.probe, got, err, c.want)
		}
	}
}

func TestLoopbackIsToldByTheNameAlone(t *testing.T) {
	for host, want := range map[string]bool{
		"127.0.0.1": true, "127.8.0.1": true, "::1": true, "LocalHost": true,
		"": false, "0.0.0.0": false, "localhost.invalid": false, "127.0.0.1.invalid": false,
	} {
		if probe.IsLoopback(host) != want {
			t.Errorf("%q: want %v", host, want)
		}
	}
}
