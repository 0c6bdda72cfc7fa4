// Package python_test runs the Python client's tests against a real server.
package python_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestPython(t *testing.T) {
	testenv.Slow(t, "it runs pytest")
	python := testenv.Setting(t, "SLUICE_TEST_PYTHON", "a Python interpreter that has pytest and langchain")
	webtest.DependsOn(t, "src/sluice/*.py", "tests/*.py")

	pytest := exec.CommandContext(t.Context(), python, "-m", "pytest", "-q", "--tb=short", "--durations=3")
	pytest.Env = append(os.Environ(),
		"SLUICE_TEST_CONTROL="+webtest.SQLite(t).ServeControls(),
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
