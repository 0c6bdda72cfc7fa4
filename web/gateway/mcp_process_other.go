//go:build !unix

package gateway

import (
	"os"
	"os/exec"
	"syscall"
)

// These systems have no process groups, so only the program itself is ended.
func startOwnGroup(*exec.Cmd) {}

func signalGroup(leader *os.Process, _ syscall.Signal) { _ = leader.Kill() }
