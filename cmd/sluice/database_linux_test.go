package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/web/webtest"
)

// connect opens a session of the test's own on Sluice's database.
func (pg *ownPostgres) connect() *pgx.Conn {
	pg.t.Helper()
	return must(pgx.Connect(pg.t.Context(), postgresAt(pg.address)[1]))(pg.t)
}

func numbersFrom(t *testing.T, conn *pgx.Conn, query string) []int {
	t.Helper()
	return must(pgx.CollectRows(must(conn.Query(t.Context(), query))(t), pgx.RowTo[int]))(t)
}

const otherSessions = "FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"

// freezeSessions stops every other session's process until the test ends. New connections still work.
func (pg *ownPostgres) freezeSessions(own *pgx.Conn) {
	for _, pid := range numbersFrom(pg.t, own, "SELECT pid "+otherSessions) {
		_ = syscall.Kill(pid, syscall.SIGSTOP) // It may have just ended.
		pg.t.Cleanup(func() { _ = syscall.Kill(pid, syscall.SIGCONT) })
	}
}

// keepBusy reads and writes on many connections at once, which fills a server's pools.
func keepBusy(t *testing.T, url, token string) {
	var callers sync.WaitGroup
	for caller := range 24 {
		callers.Go(func() {
			agent := webtest.NewCaller(t, url, token)
			for n := range 4 {
				review := fmt.Sprintf(`{"key": "%s %d %d", "title": "t"}`, url, caller, n)
				written := agent.Post("/api/v1/reviews", review)
				read := agent.Get("/api/v1/reviews")
				if written.Status != http.StatusCreated || read.Status != http.StatusOK {
					t.Errorf("a write got %d and a read %d", written.Status, read.Status)
				}
			}
		})
	}
	callers.Wait()
}

func awaitReadiness(t *testing.T, url string, status int, code string) {
	t.Helper()
	balancer := webtest.NewCaller(t, url, "")
	testenv.Eventually(t, fmt.Sprint("/readyz to answer ", status, " ", code), func() bool {
		response := balancer.Get("/readyz")
		return response.Status == status && (code == "" || response.Field("code") == code)
	})
}

const countExpired = "SELECT count(*) FROM events WHERE type = 'review.expired'"

func TestDeadlinesGoOnWhenEveryConnectionHangs(t *testing.T) {
	t.Parallel()
	testenv.Slow(t, "it waits for reads from a frozen PostgreSQL to time out")
	pg := startPostgres(t)
	here := postgresAt(pg.address)
	token := here.run(t, "token", "create", "agent", "--role", "agent")
	_, url := here.serve(t)
	keepBusy(t, url, token)
	own := pg.connect()
	webtest.NewCaller(t, url, token).
		Post("/api/v1/reviews", `{"key": "due", "title": "t", "timeout": "5s"}`).Want(http.StatusCreated)

	// A session that froze while it held the project's lock would block every other, so the test takes that first.
	tx := must(own.Begin(t.Context()))(t)
	must(tx.Exec(t.Context(), "SELECT FROM heads FOR UPDATE"))(t)
	pg.freezeSessions(own)
	noError(t, tx.Rollback(t.Context()))

	testenv.Eventually(t, "the deadline to be recorded", func() bool { return numbersFrom(t, own, countExpired)[0] == 1 })
	awaitReadiness(t, url, http.StatusOK, "")
	testenv.Eventually(t, "the server to listen and to mark itself on new connections", func() bool {
		listeners := numbersFrom(t, own, "SELECT pid "+otherSessions+
			" AND query LIKE 'LISTEN%' AND backend_start > (SELECT backend_start FROM pg_stat_get_activity(pg_backend_pid()))")
		return len(listeners) > 0 && pg.sessionsMarked() == 2
	})
}

func TestReadinessFailsWhileTheSweeperIsLockedOut(t *testing.T) {
	t.Parallel()
	testenv.Slow(t, "it waits for the sweeper to count as stuck")
	pg := startPostgres(t)
	here := postgresAt(pg.address)
	token := here.run(t, "token", "create", "agent", "--role", "agent")
	_, url := here.serve(t)
	own := pg.connect()
	webtest.NewCaller(t, url, token).
		Post("/api/v1/reviews", `{"key": "due", "title": "t", "timeout": "5s"}`).Want(http.StatusCreated)

	tx := must(own.Begin(t.Context()))(t)
	must(tx.Exec(t.Context(), "SELECT FROM heads FOR UPDATE"))(t)
	awaitReadiness(t, url, http.StatusServiceUnavailable, "sweeper_stuck")
	noError(t, tx.Rollback(t.Context()))
	awaitReadiness(t, url, http.StatusOK, "")
	testenv.Eventually(t, "the deadline to be recorded", func() bool { return numbersFrom(t, own, countExpired)[0] == 1 })
}

func TestReadinessFailsWhilePostgresIsReadOnly(t *testing.T) {
	t.Parallel()
	testenv.Slow(t, "it starts PostgreSQL")
	pg := startPostgres(t)
	here := postgresAt(pg.address)
	token := here.run(t, "token", "create", "agent", "--role", "agent")
	_, url := here.serve(t)
	awaitReadiness(t, url, http.StatusOK, "")
	own := pg.connect()
	setReadOnly := func(value string) {
		must(own.Exec(t.Context(), "ALTER SYSTEM SET default_transaction_read_only = "+value))(t)
		must(own.Exec(t.Context(), "SELECT pg_reload_conf()"))(t)
	}

	setReadOnly("on")
	awaitReadiness(t, url, http.StatusServiceUnavailable, "storage_read_only")
	setReadOnly("off")
	awaitReadiness(t, url, http.StatusOK, "")
	webtest.NewCaller(t, url, token).Post("/api/v1/reviews", `{"key": "k", "title": "t"}`).Want(http.StatusCreated)
}

// startPgBouncer puts a PgBouncer before the server, with its defaults but for settings, and returns its address.
func (pg *ownPostgres) startPgBouncer(settings string) string {
	t := pg.t
	t.Helper()
	program := testenv.Program(t, "pgbouncer", "/usr/sbin/pgbouncer")
	address := freeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	_, serverPort, _ := net.SplitHostPort(pg.address)
	const format = `[databases]
sluice = host=127.0.0.1 port=%s user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
%s
`
	file := filepath.Join(pg.dir, "pgbouncer-"+port+".ini")
	noError(t, os.WriteFile(file, fmt.Appendf(nil, format, serverPort, port, settings), 0o644))
	p := &process{Cmd: exec.Command(program, file), t: t, ended: make(chan struct{})}
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	p.SysProcAttr = &syscall.SysProcAttr{Credential: pg.owner, Pdeathsig: syscall.SIGKILL}
	p.start()
	t.Cleanup(func() { p.signal(os.Kill) }) // On SIGTERM a newer PgBouncer would wait for its clients.
	p.says("process up")
	return address
}

func TestTwoReplicasFitADefaultPgBouncer(t *testing.T) {
	t.Parallel()
	testenv.Slow(t, "it starts PostgreSQL and PgBouncer, and waits for idle connections to close")
	pg := startPostgres(t)
	token := postgresAt(pg.address).run(t, "token", "create", "agent", "--role", "agent")
	pooled := postgresAt(pg.startPgBouncer(""))
	_, first := pooled.serve(t)
	_, second := pooled.serve(t)
	keepBusy(t, first, token)
	keepBusy(t, second, token)

	pooled.run(t, "backup", filepath.Join(t.TempDir(), "backup"))
	own := pg.connect()
	if opened := numbersFrom(t, own, "SELECT count(*) "+otherSessions)[0]; opened >= 20 {
		t.Errorf("two replicas and a backup took %d connections, and PgBouncer has 20", opened)
	}
	// PgBouncer resets a session when its client leaves. A replica keeps its two dedicated connections,
	// and the few that its background work uses.
	testenv.Eventually(t, "idle connections to be given back", func() bool {
		return numbersFrom(t, own, "SELECT count(*) "+otherSessions+" AND query <> 'DISCARD ALL'")[0] <= 8
	})
}

func TestServingBehindATransactionPoolerIsRefused(t *testing.T) {
	t.Parallel()
	testenv.Slow(t, "it starts PostgreSQL and PgBouncer")
	pg := startPostgres(t)
	postgresAt(pg.address).run(t, "verify") // This creates the database.
	for _, settings := range []string{
		"pool_mode = transaction",
		"pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 5",
		"pool_mode = transaction\ndefault_pool_size = 1",
		"pool_mode = statement",
	} {
		pooled := postgresAt(pg.startPgBouncer(settings))
		pooled.refuses(t, "set pool_mode = session", "serve", "--listen", "127.0.0.1:0")
	}
}

func TestTheFlagBoundsTheConnectionsToPostgres(t *testing.T) {
	t.Parallel()
	testenv.Slow(t, "it starts PostgreSQL")
	pg := startPostgres(t)
	here := postgresAt(pg.address)
	token := here.run(t, "token", "create", "agent", "--role", "agent")
	here.refuses(t, "must be at least 6", "serve", "--listen", "127.0.0.1:0", "--database-connections", "5")

	_, url := here.serve(t, "--database-connections", "6")
	keepBusy(t, url, token)
	if opened := numbersFrom(t, pg.connect(), "SELECT count(*) "+otherSessions)[0]; opened > 6 {
		t.Errorf("the server opened %d connections", opened)
	}
}
