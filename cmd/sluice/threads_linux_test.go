package main

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestAServerOnOneCoreRunsTwoThreadsUnlessToldOtherwise(t *testing.T) {
	t.Parallel()
	testenv.Slow(t, "it starts servers")
	taskset := testenv.Program(t, "taskset")
	here := installation(storetest.SQLite(t).Flags())
	token := here.person(t, "dana", "admin")
	for setting, want := range map[string]string{"": "2", "1": "1"} {
		server := command(t, slices.Concat([]string{"serve", "--listen", "127.0.0.1:0"}, here)...)
		server.Path = taskset
		server.Args = slices.Concat([]string{taskset, "--cpu-list", firstCore(t)}, server.Args)
		server.Env = append(server.Env, "GOMAXPROCS="+setting)
		address := server.start().says(`Sluice is at (\S+)\n`)

		metrics := webtest.NewCaller(t, address, token).Get("/metrics").Want(http.StatusOK).Body
		if !strings.Contains(metrics, "\ngo_sched_gomaxprocs_threads "+want+"\n") {
			t.Errorf("with GOMAXPROCS=%q, the server does not run Go code on %s threads", setting, want)
		}
		server.signal(unix.SIGTERM)
	}
}

// firstCore returns the number of a core that this process may use.
func firstCore(t *testing.T) string {
	var allowed unix.CPUSet
	noError(t, unix.SchedGetaffinity(0, &allowed))
	core := 0
	for !allowed.IsSet(core) {
		core++
	}
	return strconv.Itoa(core)
}
