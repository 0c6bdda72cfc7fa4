package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web/webtest"
)

// extraFaultRounds bounds the rounds that are added because some kind of answer has not yet been seen.
const extraFaultRounds = 10

func TestThreeReplicasAreLinearizableUnderFaults(t *testing.T) {
	t.Parallel()
	testenv.Slow(t, "it crashes PostgreSQL and replicas under load")
	pg, random := startPostgres(t), seeded(t, 0)
	here := postgresAt(pg.address)
	f := newClusterFixture(t, here, 3)
	proxies := []databaseProxy{pg.newProxy(), pg.newProxy(), pg.newProxy()}
	f.patience = 3 * time.Second
	for i, c := range proxies {
		f.serve(i, postgresAt(c.Listen))
	}
	const between = 40 // calls answered during a fault, and after it
	faults := []func(i int){
		func(i int) {
			f.replicas[i].Load().signal(os.Kill)
			f.awaitAnswers(between)
			f.serve(i, postgresAt(proxies[i].Listen))
		},
		func(i int) {
			proxies[i].Stop()
			f.awaitAnswers(between)
			proxies[i].listen()
		},
		func(i int) {
			defer proxies[i].cutAfter(1000 + random.IntN(8000))()
			f.awaitAnswers(2 * between)
		},
		func(int) { pg.restart(syscall.SIGINT) },
		func(int) { pg.restart(syscall.SIGQUIT) },
	}
	rounds := numberFrom(t, "SLUICE_TEST_FAULT_ROUNDS", 1)
	if rounds > 1 { // PostgreSQL takes half a minute to free a frozen replica's lock, which is too long for every run
		// The host hangs, perhaps with the project's lock, and the load balancer sends its calls to another.
		faults = append(faults, func(i int) {
			frozen := f.replicas[i].Swap(f.replicas[(i+1)%len(proxies)].Load())
			noError(t, frozen.Process.Signal(syscall.SIGSTOP))
			defer f.replicas[i].Store(frozen)
			defer func() { noError(t, frozen.Process.Signal(syscall.SIGCONT)) }()
			f.awaitAnswers(between)
		})
	}
	// Which answers a round meets depends on timing, so rounds go on until each of these has been seen.
	unseen := []string{"proceed", "in_flight", "already_decided", "budget_held", noAnswer}
	for round := 0; round < rounds || len(unseen) > 0; round++ {
		if round == rounds+extraFaultRounds {
			t.Fatalf("in %d rounds no call ended in %q, so the run shows too little", round, unseen)
		}
		stop := f.load(round)
		for _, fault := range random.Perm(len(faults)) {
			f.awaitAnswers(between)
			faults[fault](random.IntN(len(proxies)))
		}
		f.awaitAnswers(between)
		stop()

		answers := f.checkHistories()
		t.Logf("round %d; answers: %v", round+1, answers)
		unseen = slices.DeleteFunc(unseen, func(answer string) bool { return answers[answer] > 0 })
	}
	backup := filepath.Join(t.TempDir(), "backup")
	here.run(t, "backup", backup) // which verifies
	testenv.Eventually(t, "every replica to mark itself as running again", func() bool {
		return pg.sessionsMarked() == len(proxies)
	})
	here.refuses(t, "a server is running", "restore", backup)
}

// limitFiles stands in for a full disk: the process can write no file past that size.
func limitFiles(t *testing.T, p *process, bytes uint64) {
	t.Helper()
	var limit unix.Rlimit
	noError(t, unix.Prlimit(p.Process.Pid, unix.RLIMIT_FSIZE, nil, &limit))
	limit.Cur = min(bytes, limit.Max)
	noError(t, unix.Prlimit(p.Process.Pid, unix.RLIMIT_FSIZE, &limit, nil))
}

// fillDisk asks for one grant after another until the same one is refused twice in a row, and returns how many
// were granted. One refusal is not enough: a checkpoint may make room in SQLite's log, and a retry then fits.
func fillDisk(t *testing.T, begin func(n int) webtest.Response) (granted int) {
	t.Helper()
	const mostCalls = 400
	refusals := 0
	for range mostCalls {
		response := begin(granted)
		if response.Status == http.StatusCreated {
			granted++
			refusals = 0
			continue
		}
		response.Want(http.StatusServiceUnavailable, "storage_unavailable")
		if granted == 0 || response.Header.Get("Retry-After") == "" {
			t.Fatalf("after %d grants the refusal has the headers %v", granted, response.Header)
		}
		refusals++
		if refusals == 2 {
			return granted
		}
	}
	t.Fatalf("the disk was still not full after %d calls", mostCalls)
	return 0
}

func TestAFullDiskIs503AndDamagesNothing(t *testing.T) {
	t.Parallel()
	here := installation(storetest.SQLite(t).Flags())
	token := here.run(t, "token", "create", "agent", "--role", "agent")
	server, url := here.serve(t)
	agent := webtest.NewCaller(t, url, token)
	begin := func(n int) webtest.Response {
		const request = `{"key": "k%d", "lease": "1h", "action": {"name": "pay", "args": %q}}`
		return agent.Post("/api/v1/actions", fmt.Sprintf(request, n, strings.Repeat("x", 50_000)))
	}

	limitFiles(t, server, 2<<20)
	granted := fillDisk(t, begin)
	agent.Get("/api/v1/actions?key=k0").Want(http.StatusOK, "running")
	here.run(t, "verify")

	limitFiles(t, server, unix.RLIM_INFINITY)
	agent.Get("/readyz").Want(http.StatusOK)
	begin(granted).Want(http.StatusCreated) // the same process recovers, and the refusals used nothing up
	limitFiles(t, server, 4096)
	begin(granted + 1).Want(http.StatusServiceUnavailable)
	agent.Get("/readyz").Want(http.StatusServiceUnavailable, "storage_read_only")
	server.signal(os.Kill)

	here.run(t, "verify")
	_, url = here.serve(t)
	agent = webtest.NewCaller(t, url, token)
	for n := range granted + 1 {
		begin(n).Want(http.StatusConflict, "in_flight")
	}
	begin(granted + 1).Want(http.StatusCreated)
}
