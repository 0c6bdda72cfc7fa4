package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestThreeReplicasAreLinearizableUnderFaults(t *testing.T) {
	t.Parallel()
	pg, random := startPostgres(t), seeded(t, 0)
	here := postgresAt(pg.address)
	a, cables := newArena(t, here, 3), []cable{pg.cable(), pg.cable(), pg.cable()}
	a.patience = 3 * time.Second
	for i, c := range cables {
		a.serve(i, postgresAt(c.Listen))
	}
	const between = 40 // calls answered during a fault, and after it
	faults := []func(i int){
		func(i int) {
			a.replicas[i].Load().signal(os.Kill)
			a.progresses(between)
			a.serve(i, postgresAt(cables[i].Listen))
		},
		func(i int) {
			cables[i].Stop()
			a.progresses(between)
			cables[i].plugIn()
		},
		func(i int) {
			defer cables[i].fray(1000 + random.IntN(8000))()
			a.progresses(2 * between)
		},
		func(int) { pg.restart(syscall.SIGINT) },
		func(int) { pg.restart(syscall.SIGQUIT) },
	}
	rounds := numberFrom(t, "SLUICE_TEST_FAULT_ROUNDS", 1)
	if rounds > 1 { // PostgreSQL takes half a minute to free a frozen replica's lock, which is too long for every run
		faults = append(faults, func(i int) { // a host that hangs, perhaps with the project's lock, and that the load balancer has dropped
			frozen := a.replicas[i].Swap(a.replicas[(i+1)%len(cables)].Load())
			succeeds(0, frozen.Process.Signal(syscall.SIGSTOP))(t)
			defer a.replicas[i].Store(frozen)
			defer func() { succeeds(0, frozen.Process.Signal(syscall.SIGCONT))(t) }()
			a.progresses(between)
		})
	}
	stop := a.load(0)
	for range rounds {
		for _, fault := range random.Perm(len(faults)) {
			a.progresses(between)
			faults[fault](random.IntN(len(cables)))
		}
	}
	a.progresses(between)
	stop()

	answers := a.judge()
	t.Log("answers:", answers)
	for _, answer := range []string{"proceed", "in_flight", "already_decided", "budget_held", noAnswer} {
		if answers[answer] == 0 {
			t.Errorf("no call ended in %q, so the run shows too little", answer)
		}
	}
	backup := filepath.Join(t.TempDir(), "backup")
	here.run(t, "backup", backup) // which verifies
	testenv.Eventually(t, "every replica to mark itself as running again", func() bool { return pg.sessionsMarked() == len(cables) })
	here.refuses(t, "a server is running", "restore", backup)
}

// limitFiles stands in for a full disk: the process can write no file past that size.
func limitFiles(t *testing.T, p *process, bytes uint64) {
	t.Helper()
	var limit unix.Rlimit
	err := unix.Prlimit(p.Process.Pid, unix.RLIMIT_FSIZE, nil, &limit)
	if limit.Cur = min(bytes, limit.Max); err == nil {
		err = unix.Prlimit(p.Process.Pid, unix.RLIMIT_FSIZE, &limit, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFullDiskIs503AndDamagesNothing(t *testing.T) {
	t.Parallel()
	here := installation(storetest.SQLite(t).Flags())
	token := here.run(t, "token", "create", "agent", "--role", "agent")
	server, url := here.serve(t)
	agent := webtest.NewCaller(t, url, token)
	begin := func(n int) webtest.Response {
		return agent.Post("/api/v1/actions", fmt.Sprintf(`{"key": "k%d", "lease": "1h", "action": {"name": "pay", "args": %q}}`, n, strings.Repeat("x", 50_000)))
	}

	limitFiles(t, server, 2<<20)
	granted := 0
	for granted < 100 && begin(granted).Status == http.StatusCreated {
		granted++
	}
	if refused := begin(granted).Want(http.StatusServiceUnavailable, "storage_unavailable"); granted == 0 || refused.Header.Get("Retry-After") == "" {
		t.Fatalf("after %d grants the refusal has the headers %v", granted, refused.Header)
	}
	agent.Get("/api/v1/actions?key=k0").Want(http.StatusOK, "running")
	here.run(t, "verify")

	limitFiles(t, server, unix.RLIM_INFINITY)
	begin(granted).Want(http.StatusCreated) // the same process recovers, and the refusals used nothing up
	limitFiles(t, server, 4096)
	begin(granted + 1).Want(http.StatusServiceUnavailable)
	server.signal(os.Kill)

	here.run(t, "verify")
	_, url = here.serve(t)
	agent = webtest.NewCaller(t, url, token)
	for n := range granted + 1 {
		begin(n).Want(http.StatusConflict, "in_flight")
	}
	begin(granted + 1).Want(http.StatusCreated)
}
