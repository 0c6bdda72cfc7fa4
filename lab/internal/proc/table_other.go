//go:build unix && !linux

package proc

import (
	"context"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

// list asks ps for the running processes that the arguments select.
func list(selection ...string) []entry {
	columns := []string{"-o", "pgid=", "-o", "stat=", "-o", "lstart="}
	cmd := exec.CommandContext(context.Background(), "/bin/ps", append(selection, columns...)...)
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC"}
	output, _ := cmd.Output() // ps fails where it finds nothing
	var entries []entry
	for line := range strings.Lines(string(output)) {
		if fields := strings.Fields(line); len(fields) > 2 && !strings.HasPrefix(fields[1], "Z") {
			group, _ := strconv.Atoi(fields[0])
			entries = append(entries, entry{group: group, born: strings.Join(fields[2:], " ")})
		}
	}
	return entries
}

func lookUp(pid int) (entry, bool) {
	if found := list("-p", strconv.Itoa(pid)); len(found) == 1 {
		return found[0], true
	}
	return entry{}, false
}

func groupRuns(group int) bool {
	for _, found := range list("-A") {
		if found.group == group {
			return true
		}
	}
	return false
}

func confined() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
