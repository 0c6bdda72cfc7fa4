//go:build unix

package gateway

import (
	"os"
	"os/exec"
	"syscall"
)

// startOwnGroup lets a program be ended together with whatever it starts. It also keeps Ctrl-C in the server's
// terminal from ending the program before its calls have finished.
func startOwnGroup(command *exec.Cmd) { command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func signalGroup(leader *os.Process, signal syscall.Signal) {
	_ = syscall.Kill(-leader.Pid, signal) // The group may be gone already.
}
