package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// NodeModules returns the node_modules folder that holds the vendors' own npm clients.
func NodeModules(t testing.TB) string {
	t.Helper()
	Slow(t, "it runs Node.js")
	return Setting(t, "SLUICE_TEST_NODE_MODULES", "a node_modules folder with the packages that .ci/tools.sh lists")
}

// Node returns a command that runs a script as an ES module, which may import the packages in NodeModules.
// The script finds its arguments from process.argv[2] on. The command is killed when the test ends.
func Node(t testing.TB, script string, args ...string) *exec.Cmd {
	t.Helper()
	modules := NodeModules(t)
	node := Program(t, "node")
	folder := t.TempDir()
	if err := os.Symlink(modules, filepath.Join(folder, "node_modules")); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(folder, "script.mjs")
	if err := os.WriteFile(path, []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	return exec.CommandContext(t.Context(), node, append([]string{path}, args...)...)
}
