package proc

import (
	"fmt"
	"strings"
	"testing"
)

// No name that a process gives itself changes whose it is taken to be.
func FuzzStat(f *testing.F) {
	f.Add("worker", uint16(7), uint64(1234))
	f.Add("a) Z 1 1 (b\n", uint16(2), uint64(0))
	f.Fuzz(func(t *testing.T, name string, group uint16, started uint64) {
		for state, runs := range map[string]bool{"S": true, "Z": false} {
			stat := fmt.Sprintf("42 (%s) %s 1 %d %s%d 0 0\n", name, state, group, strings.Repeat("0 ", 16), started)
			want := entry{int(group), fmt.Sprint(bootID(), "/", started)}
			if found, ok := parseStat(stat); ok != runs || (ok && found != want) {
				t.Fatalf("%q reads as %+v, running: %t", stat, found, ok)
			}
		}
	})
}
