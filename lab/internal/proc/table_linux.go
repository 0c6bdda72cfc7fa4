package proc

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without it, the start time stands alone
	return strings.TrimSpace(string(id))
})

// lookUp finds a running process. One that has ended and waits to be reaped is not running.
func lookUp(pid int) (entry, bool) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return entry{}, false
	}
	return parseStat(string(stat))
}

func parseStat(stat string) (entry, bool) {
	const state, group, startTime = 0, 2, 19 // counted from after the name, which may hold spaces
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) <= startTime || fields[state] == "Z" || fields[state] == "X" {
		return entry{}, false
	}
	id, err := strconv.Atoi(fields[group])
	return entry{group: id, born: bootID() + "/" + fields[startTime]}, err == nil
}

func groupRuns(group int) bool {
	all, err := os.ReadDir("/proc")
	return err != nil || slices.ContainsFunc(all, func(dir os.DirEntry) bool {
		pid, _ := strconv.Atoi(dir.Name()) // anything else is 0, which is no process
		found, ok := lookUp(pid)
		return ok && found.group == group
	})
}

// A command dies with the runner, so that it cannot make its change after a recovery has undone it.
func confined() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
