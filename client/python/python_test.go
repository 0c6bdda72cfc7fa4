// Package python_test runs the Python client's tests against a real server.
package python_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestPython(t *testing.T) {
	testenv.Slow(t, "it runs pytest")
	python := testenv.Setting(t, "SLUICE_TEST_PYTHON", "a Python interpreter that has pytest and langchain")
	control := httptest.NewServer(controls(webtest.SQLite(t)))
	defer control.Close()
	noteSources(t)

	pytest := exec.CommandContext(t.Context(), python, "-m", "pytest", "-q", "--tb=short", "--durations=3")
	pytest.Env = append(os.Environ(),
		"SLUICE_TEST_CONTROL="+control.URL,
		"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1",
		"PYTHONDONTWRITEBYTECODE=1",
		"LANGSMITH_TRACING=false",
	)
	output, err := pytest.CombinedOutput()
	t.Logf("%s", output)
	if err != nil {
		t.Fatal(err)
	}
}

// controls lets a Python test have a project of its own, and move the clock.
func controls(s *webtest.Site) http.Handler {
	var projects atomic.Int64
	mux := http.NewServeMux()
	mux.HandleFunc("POST /projects", func(w http.ResponseWriter, _ *http.Request) {
		project := s.AddProject(fmt.Sprint("p", projects.Add(1)))
		project.Person("dana", policy.Admin)
		s.OK(json.NewEncoder(w).Encode(map[string]string{
			"url":         s.URL,
			"agent_token": project.Token(account.NewToken{Name: "agent", Role: policy.Agent}),
			"admin_token": project.Token(account.NewToken{Name: "dana", Person: "dana"}),
		}))
	})
	mux.HandleFunc("POST /advance/{duration}", func(w http.ResponseWriter, r *http.Request) {
		by, err := time.ParseDuration(r.PathValue("duration"))
		s.OK(err)
		s.Advance(by)
		fmt.Fprint(w, "{}")
	})
	return mux
}

// noteSources looks at each Python file, so that go test does not reuse a result once one has changed.
func noteSources(t *testing.T) {
	for _, pattern := range []string{"src/sluice/*.py", "tests/*.py"} {
		names, _ := filepath.Glob(pattern) // fails only on a bad pattern
		for _, name := range names {
			if _, err := os.Stat(name); err != nil {
				t.Fatal(err)
			}
		}
	}
}
