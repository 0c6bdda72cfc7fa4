package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/testenv"
)

// manualShell is one bash that is given commands a block at a time, so that variables last from block to block.
// testdata/manual.bash sets it up. When the test ends, the shell is killed with all that it started.
type manualShell struct {
	t       *testing.T
	address string // where "sluice serve" listens
	files   string // the folder of the current block, the output and the failures
	input   io.Writer
	done    chan struct{} // It gets a value when a block ends.
	ended   chan struct{}

	running string // the latest block
	offset  int    // where that block's output starts
}

func startManualShell(t *testing.T, dir string) *manualShell {
	t.Helper()
	testenv.Slow(t, "it runs the manual's commands")
	testenv.Program(t, "curl")
	testenv.Program(t, "jq")
	s := &manualShell{t: t, files: t.TempDir(), done: make(chan struct{}, 1), ended: make(chan struct{})}
	s.address = freeAddress(t)

	printed := must(os.Create(filepath.Join(s.files, "output")))(t)
	defer printed.Close()
	bash := exec.Command(testenv.Program(t, "bash"))
	bash.Dir, bash.Stderr = dir, printed
	bash.Env = append(os.Environ(), "MANUAL="+s.files, "MANUAL_ADDRESS="+s.address)
	bash.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	s.input = must(bash.StdinPipe())(t)
	ends := bufio.NewScanner(must(bash.StdoutPipe())(t))
	noError(t, bash.Start())
	go func() {
		for ends.Scan() {
			s.done <- struct{}{}
		}
	}()
	go func() {
		defer close(s.ended)
		_ = bash.Wait() // A shell that ends early is reported by mustBeAlive.
	}()
	t.Cleanup(func() {
		_ = syscall.Kill(-bash.Process.Pid, syscall.SIGKILL) // The group may have ended already.
		<-s.ended
	})
	must(s.input.Write(must(os.ReadFile("testdata/manual.bash"))(t)))(t)
	return s
}

// freeAddress returns an address on loopback at which nothing listens.
func freeAddress(t *testing.T) string {
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	noError(t, listener.Close())
	return listener.Addr().String()
}

// start begins to run commands. Waiting for them fails the test if one failed, or with wantFailure if none did.
func (s *manualShell) start(commands string, wantFailure bool) (wait func() manualOutput) {
	s.t.Helper()
	s.running, s.offset = commands, len(s.read("output"))
	noError(s.t, os.WriteFile(filepath.Join(s.files, "block"), []byte(commands), 0o600))
	noError(s.t, os.WriteFile(filepath.Join(s.files, "failures"), nil, 0o600))
	line := `source "$MANUAL/block" </dev/null >&2`
	if wantFailure {
		line += ` || echo "exit status $?" >>"$MANUAL/failures"`
	}
	must(fmt.Fprintln(s.input, line+"; echo"))(s.t)
	return func() manualOutput {
		s.t.Helper()
		select {
		case <-s.done:
		case <-s.ended:
			s.fail("a command failed")
		case <-time.After(2 * time.Minute): // This only bounds a failure.
			s.fail("a command did not end")
		}
		switch failed := s.read("failures") != ""; {
		case failed && !wantFailure:
			s.fail("a command failed")
		case !failed && wantFailure:
			s.fail("no command was refused")
		}
		return manualOutput{s.t, s.read("output")[s.offset:]}
	}
}

// await waits for a program in the background to print something like the pattern, and returns that text.
func (s *manualShell) await(pattern string) (found string) {
	s.t.Helper()
	wanted := regexp.MustCompile(pattern)
	testenv.Eventually(s.t, "a program to print "+pattern, func() bool {
		found = wanted.FindString(s.read("output"))
		return found != ""
	})
	return found
}

func (s *manualShell) mustBeAlive() {
	s.t.Helper()
	select {
	case <-s.ended:
		s.fail("a command failed")
	default:
	}
}

func (s *manualShell) fail(what string) {
	s.t.Helper()
	first, _, _ := strings.Cut(s.read("failures"), "\n")
	printed := s.read("output")[s.offset:]
	s.t.Fatalf("%s: %s\n--- in this block:\n%s\n--- which printed:\n%s", what, first, s.running, printed)
}

func (s *manualShell) read(name string) string {
	return string(must(os.ReadFile(filepath.Join(s.files, name)))(s.t))
}

func TestTheManualsShellSeesFailuresThatBashPassesOver(t *testing.T) {
	t.Parallel()
	shell := startManualShell(t, t.TempDir())
	shell.start("sluice serve; kept=yes", false)()
	for _, commands := range []string{
		`curl "http://$MANUAL_ADDRESS/api/v1/reviews" | cat; true`,
		`export TOKEN=$(sluice token create)`,
		`sluice policy check missing.yaml && echo valid; true`,
	} {
		shell.start(commands, true)()
	}
	shell.start("echo $kept", false)().prints("yes")
}
