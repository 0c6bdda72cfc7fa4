package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/sluice-console/sluice/internal/testenv"
)

// TestMain puts this very program on the PATH as sluice, so tests run it as a real process.
func TestMain(m *testing.M) {
	// A developer's own server and database must stay out of reach. The processes that tests start also come
	// through here, under the name sluice, and they keep the settings that the test gave them.
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if isSetting(name) && strings.HasSuffix(os.Args[0], ".test") {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0") // or each process lingers for a second
	testscript.Main(m, map[string]func(){"sluice": main})
}

func isSetting(name string) bool {
	return strings.HasPrefix(name, "SLUICE_") && !strings.HasPrefix(name, "SLUICE_TEST_") && name != "SLUICE_SCREENSHOTS"
}

func TestScripts(t *testing.T) {
	testenv.Slow(t, "it runs the binary many times")
	t.Parallel()
	testscript.Run(t, testscript.Params{Dir: "testdata", RequireExplicitExec: true})
}

// output collects what a process writes, and can be read meanwhile.
type output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}

// process is one run of sluice. It is stopped when the test ends.
type process struct {
	*exec.Cmd
	t              testing.TB
	stdout, stderr output
	ended          chan struct{}
}

// command prepares a process, so that a test can set its Env, Dir or Stdin before start.
func command(t testing.TB, args ...string) *process {
	p := &process{Cmd: exec.Command("sluice", args...), t: t, ended: make(chan struct{})}
	p.Env = os.Environ()
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	return p
}

func (p *process) start() *process {
	p.t.Helper()
	if err := p.Start(); err != nil {
		p.t.Fatal(err)
	}
	go func() {
		defer close(p.ended)
		_ = p.Wait() // tests read the status with exitCode
	}()
	p.t.Cleanup(func() {
		p.signal(syscall.SIGTERM)
		if strings.Contains(p.stderr.String(), "DATA RACE") {
			p.t.Error(p.stderr.String())
		}
	})
	return p
}

// exitCode waits for the process to end.
func (p *process) exitCode() int {
	<-p.ended
	return p.ProcessState.ExitCode()
}

// signal sends a signal, such as os.Kill, and waits for the process to end.
func (p *process) signal(signal os.Signal) int {
	if err := p.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		p.t.Error(err)
	}
	return p.exitCode()
}

// says waits until stderr matches the pattern, and returns the last group of the first match.
func (p *process) says(pattern string) string {
	p.t.Helper()
	wanted := regexp.MustCompile(pattern)
	testenv.Eventually(p.t, "sluice to say "+pattern, func() bool {
		select {
		case <-p.ended:
			return true
		default:
			return wanted.MatchString(p.stderr.String())
		}
	})
	match := wanted.FindStringSubmatch(p.stderr.String())
	if match == nil {
		p.t.Fatalf("sluice ended without saying %s:\n%s", pattern, p.stderr.String())
	}
	return match[len(match)-1]
}

// mustRun runs sluice to a successful end, and returns its stdout.
func mustRun(t testing.TB, args ...string) string {
	t.Helper()
	p := command(t, args...).start()
	if code := p.exitCode(); code != 0 {
		t.Fatalf("sluice %s: exit status %d\n%s", strings.Join(args, " "), code, p.stderr.String())
	}
	return strings.TrimSpace(p.stdout.String())
}

// must fails the test if a call returned an error, and otherwise gives its value: must(os.ReadFile(name))(t).
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		noError(t, err)
		return value
	}
}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// installation is a database, as the flags that name it.
type installation []string

// run is mustRun on this database.
func (i installation) run(t testing.TB, args ...string) string {
	t.Helper()
	return mustRun(t, slices.Concat(args, i)...)
}

// person adds a member and returns their personal token.
func (i installation) person(t testing.TB, name, roles string) string {
	t.Helper()
	i.run(t, "user", "add", name, "--role", roles)
	return i.run(t, "token", "create", name, "--user", name)
}

// serve starts a server on a free port of loopback, unless args name one, and returns its URL.
func (i installation) serve(t testing.TB, args ...string) (server *process, url string) {
	t.Helper()
	server = command(t, slices.Concat([]string{"serve", "--listen", "127.0.0.1:0"}, i, args)...).start()
	return server, server.says(`Sluice is at (\S+)\n`)
}
