package proc

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// CanLimitMemory is nil where a running process's memory can be limited.
var CanLimitMemory error

var errEnded = errors.New("the process has ended")

// Memory returns the bytes of data that the process has now, and its limit on them.
func (id Identity) Memory() (used, limit uint64, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", id.PID))
	if err != nil || !id.Alive() {
		return 0, 0, errEnded
	}
	_, data, _ := strings.Cut(string(status), "VmData:")
	if _, err := fmt.Sscan(data, &used); err != nil {
		return 0, 0, fmt.Errorf("read the process's memory: %w", err)
	}
	var limits unix.Rlimit
	err = unix.Prlimit(id.PID, unix.RLIMIT_DATA, nil, &limits)
	return used << 10, limits.Cur, err
}

// LimitMemory makes allocations fail beyond a number of bytes. It moves only the soft limit, so it can be undone.
func (id Identity) LimitMemory(limit uint64) error {
	var limits unix.Rlimit
	if !id.Alive() {
		return errEnded
	}
	if err := unix.Prlimit(id.PID, unix.RLIMIT_DATA, nil, &limits); err != nil {
		return err
	}
	limits.Cur = min(limit, limits.Max)
	return unix.Prlimit(id.PID, unix.RLIMIT_DATA, &limits, nil)
}
