//go:build !unix

package proc

import (
	"errors"
	"os"
	"os/exec"
)

// Supported says why the lab cannot run here. The rest of this file only lets Sluice compile.
var Supported = errors.New("the lab needs Unix process groups; on Windows, run it under WSL")

// Process cannot be made on this system.
type Process struct{ Identity }

// Prepare refuses.
func Prepare(_, _ []string, _, _ string) (*Process, error) { return nil, Supported }

// Release refuses.
func (*Process) Release() error { return Supported }

// Done is never closed.
func (*Process) Done() <-chan struct{} { return nil }

// Wait has nothing to wait for.
func (*Process) Wait() int { return -1 }

// Alive is false.
func (Identity) Alive() bool { return false }

// Kill ends nothing.
func (Identity) Kill() bool { return false }

// Stop refuses.
func (Identity) Stop() error { return Supported }

// Confine leaves the command as it is.
func Confine(*exec.Cmd) {}

// TryLock refuses.
func TryLock(*os.File) (bool, error) { return false, Supported }

// Unlock refuses.
func Unlock(*os.File) error { return Supported }
