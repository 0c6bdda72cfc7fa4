//go:build unix

// Package proc starts and ends process groups, and signals only those that it can prove are its own.
package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Supported is nil where the lab can run.
var Supported error

const (
	politeWait = 3 * time.Second
	killWait   = 10 * time.Second
	// gate holds a process until a line arrives on descriptor 3, and ends it if that closes first.
	gate = `read -r go <&3 || exit 125; exec "$@" 3<&-`
)

// Process is a child in a process group of its own.
type Process struct {
	Identity
	gate *os.File
	done chan struct{}
	exit int
}

// Prepare creates a process that does nothing until Release. Its identity can thus be on disk
// before it acts, and if the caller dies in between, it exits by itself.
func Prepare(command, env []string, dir, log string) (*Process, error) {
	output, err := os.OpenFile(log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	waiting, release, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer waiting.Close()
	arguments := append([]string{"-c", gate, "sluice-lab"}, command...)
	cmd := exec.CommandContext(context.Background(), "/bin/sh", arguments...)
	cmd.Dir = dir
	cmd.Env = env
	cmd.Stdout, cmd.Stderr = output, output
	cmd.ExtraFiles = []*os.File{waiting}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, release.Close())
	}
	found, _ := lookUp(cmd.Process.Pid) // it is there: it waits at the gate
	p := &Process{Identity: Identity{PID: cmd.Process.Pid, Born: found.born}, gate: release, done: make(chan struct{})}
	go p.reap(cmd)
	return p, nil
}

func (p *Process) reap(cmd *exec.Cmd) {
	_ = cmd.Wait() // the exit code says all there is
	p.exit = cmd.ProcessState.ExitCode()
	p.signal(syscall.SIGKILL) // whatever it left running goes with it
	close(p.done)
}

// Release lets the process run.
func (p *Process) Release() error {
	_, err := p.gate.WriteString("\n")
	return errors.Join(err, p.gate.Close())
}

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns the exit code, or -1 if a signal ended the process.
func (p *Process) Wait() int {
	<-p.done
	return p.exit
}

// Stop ends the process, whether or not it was released.
func (p *Process) Stop() error {
	_ = p.gate.Close() // Release may have closed it already
	if p.Alive() {
		if err := p.Identity.Stop(); err != nil {
			return err
		}
	}
	p.Wait()
	return p.awaitGroup()
}

// Alive reports whether this very process still runs.
func (id Identity) Alive() bool {
	found, ok := lookUp(id.PID)
	return ok && found.born == id.Born
}

// Kill ends the group with no warning, and reports whether the process was running and is now gone.
func (id Identity) Kill() bool {
	if !id.Alive() {
		return false
	}
	id.signal(syscall.SIGKILL)
	return within(killWait, func() bool { return !id.Alive() })
}

// Stop asks the group to end, and then makes it. Where the leader is gone, nothing proves
// that the rest of the group is ours, so it is reported and left alone.
func (id Identity) Stop() error {
	if found, ok := lookUp(id.PID); ok && found.born != id.Born {
		return nil // the number has gone to another process, so ours has ended, group and all
	}
	if id.Alive() {
		id.signal(syscall.SIGTERM)
		within(politeWait, func() bool { return !id.Alive() })
		id.signal(syscall.SIGKILL)
	}
	return id.awaitGroup()
}

func (id Identity) awaitGroup() error {
	if within(killWait, func() bool { return syscall.Kill(-id.PID, 0) != nil || !groupRuns(id.PID) }) {
		return nil
	}
	return fmt.Errorf("process group %d is still running; look at it, and end it by hand if it is the lab's", id.PID)
}

func (id Identity) signal(signal syscall.Signal) {
	if id.PID > 1 { // 0 and -1 address far more than one group
		_ = syscall.Kill(-id.PID, signal) // the caller looks at what became of it
	}
}

// within polls ok, and reports whether it became true before the limit.
func within(limit time.Duration, ok func() bool) bool {
	for deadline := time.Now().Add(limit); !ok(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Confine puts a short-lived command in its own group, so that Ctrl-C at the terminal
// does not cut a rollback short, and so that a timeout ends its children too.
func Confine(cmd *exec.Cmd) {
	cmd.SysProcAttr = confined()
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// TryLock locks a file until it is closed or the process dies. It reports false if another holds it.
func TryLock(file *os.File) (bool, error) {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}

// Unlock releases the lock that TryLock took, in every process that shares the descriptor.
func Unlock(file *os.File) error { return syscall.Flock(int(file.Fd()), syscall.LOCK_UN) }

// entry is a running process as the system lists it.
type entry struct {
	group int
	born  string
}
