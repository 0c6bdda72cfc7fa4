package client_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestTypeScript(t *testing.T) {
	testenv.Slow(t, "it runs Node.js")
	t.Parallel()
	node := testenv.Program(t, "node")
	if _, err := os.Stat("typescript/node_modules"); err != nil {
		testenv.Missing(t, "the frameworks: run npm ci in client/typescript")
	}
	webtest.DependsOn(t, "typescript/dist/*.js", "typescript/test/*.js", "../docs/typescript.md")
	args := append([]string{"--test", "--test-timeout=300000"}, webtest.DependsOn(t, "typescript/test/*.test.js")...)
	tests := exec.CommandContext(t.Context(), node, args...)
	tests.Env = append(os.Environ(), "SLUICE_TEST_CONTROL="+webtest.SQLite(t).ServeControls(), "LANGSMITH_TRACING=false")
	if output, err := tests.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestTheTypeScriptClientInstallsFromItsFolderAndFromAnArchive(t *testing.T) {
	testenv.Slow(t, "it runs npm")
	t.Parallel()
	testenv.Program(t, "npm")
	run := func(dir, program string, args ...string) string {
		command := exec.CommandContext(t.Context(), program, args...)
		command.Dir = dir
		command.Env = append(os.Environ(), "npm_config_offline=true", "npm_config_audit=false", "npm_config_loglevel=error")
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %v\n%s", command.Args, err, output)
		}
		return strings.TrimSpace(string(output))
	}
	// The copy has no node_modules, like a fresh clone.
	folder := t.TempDir()
	run("typescript", "cp", "-R", "package.json", "README.md", "dist", folder)
	archive := filepath.Join(folder, run(folder, "npm", "pack"))
	const useIt = `import { Sluice } from "sluice-client"; import "sluice-client/ai"; import "sluice-client/langchain";
		import "sluice-client/openai-agents"; console.log(Sluice.name)`
	for _, source := range []string{folder, archive} {
		app := t.TempDir()
		run(app, "npm", "install", "--prefix", app, source)
		if got := run(app, "node", "--input-type=module", "--eval", useIt); got != "Sluice" {
			t.Errorf("installed from %s, it printed %q", source, got)
		}
	}
}
