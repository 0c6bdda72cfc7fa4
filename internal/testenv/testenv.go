// Package testenv finds the outside programs that tests need, and skips the tests that cannot or should not run.
package testenv

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// Missing skips the test with a plain message. Where SLUICE_TEST_STRICT is set, as in CI, it fails instead.
func Missing(t testing.TB, need string) {
	t.Helper()
	if os.Getenv("SLUICE_TEST_STRICT") != "" {
		t.Fatalf("this test needs %s", need)
	}
	t.Skipf("this test needs %s", need)
}

// Slow skips the test under go test -short, and names what makes it slow. That skip was asked for,
// so SLUICE_TEST_STRICT does not make it a failure. Call Slow before looking for an outside program,
// so that a short run does not need the program.
func Slow(t testing.TB, why string) {
	t.Helper()
	if testing.Short() {
		t.Skipf("too slow for -short: %s", why)
	}
}

// Program returns the path of the first of these programs that is installed.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(t, strings.Join(names, " or ")+" on the PATH")
	return ""
}

// Setting returns an environment variable that the test cannot do without.
func Setting(t testing.TB, name, meaning string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		Missing(t, name+" set to "+meaning)
	}
	return value
}

// Eventually waits for another goroutine or process to make ok true.
// Its patience only bounds a failure, so a slow machine does not fail a test.
func Eventually(t testing.TB, what string, ok func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !ok(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
