package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/jackc/pgx/v5"
	"github.com/rs/zerolog"

	"github.com/sluice-console/sluice/internal/testenv"
)

// ownPostgres is a server that belongs to one test, which may therefore crash it.
type ownPostgres struct {
	t                 *testing.T
	bin, dir, address string
	owner             *syscall.Credential
	running           *process
}

func startPostgres(t *testing.T) *ownPostgres {
	t.Helper()
	pg := &ownPostgres{t: t, bin: postgresPrograms(t), address: freeAddress(t)}
	dir, err := os.MkdirTemp("", "sluice-postgres-") //nolint:usetesting // another user could not enter t.TempDir
	noError(t, err)
	pg.dir = dir
	t.Cleanup(func() { _ = os.RemoveAll(pg.dir) })
	if os.Geteuid() == 0 {
		pg.handToNobody()
	}
	initdb := pg.run("initdb", "--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-locale")
	if initdb.exitCode() != 0 {
		t.Fatal(initdb.stderr.String())
	}
	pg.start()
	return pg
}

func postgresPrograms(t *testing.T) (folder string) {
	t.Helper()
	var candidates []string
	if path, err := exec.LookPath("postgres"); err == nil {
		path, _ = filepath.EvalSymlinks(path)
		candidates = append(candidates, filepath.Dir(path))
	}
	if named, err := exec.CommandContext(t.Context(), "pg_config", "--bindir").Output(); err == nil {
		candidates = append(candidates, strings.TrimSpace(string(named)))
	}
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	for _, folder := range append(candidates, debian...) {
		if _, err := os.Stat(filepath.Join(folder, "initdb")); err == nil {
			return folder
		}
	}
	testenv.Missing(t, "PostgreSQL's server programs")
	return ""
}

// handToNobody is needed because PostgreSQL does not run as root.
func (pg *ownPostgres) handToNobody() {
	nobody, err := user.Lookup("nobody")
	if err != nil {
		pg.t.Fatal(err)
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	if err := os.Chown(pg.dir, uid, gid); err != nil {
		pg.t.Fatal(err)
	}
	pg.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func (pg *ownPostgres) run(program string, args ...string) *process {
	cmd := exec.Command(filepath.Join(pg.bin, program), append(args, "-D", pg.dir)...)
	p := &process{Cmd: cmd, t: pg.t, ended: make(chan struct{})}
	p.Dir = pg.dir
	p.Env = []string{"LC_ALL=C"}
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	p.SysProcAttr = &syscall.SysProcAttr{Credential: pg.owner, Pdeathsig: syscall.SIGQUIT}
	p.start()
	pg.t.Cleanup(func() { p.signal(syscall.SIGQUIT) }) // on SIGTERM it would wait for its clients
	return p
}

func (pg *ownPostgres) start() {
	pg.t.Helper()
	host, port, _ := net.SplitHostPort(pg.address)
	pg.running = pg.run("postgres", "-h", host, "-p", port, "-c", "unix_socket_directories=", "-c", "shared_buffers=16MB")
	pg.running.says("ready to accept connections")
}

// restart stops the server with a signal, SIGINT for a clean stop or SIGQUIT for a crash, and starts it again.
func (pg *ownPostgres) restart(signal syscall.Signal) {
	pg.t.Helper()
	pg.running.signal(signal)
	pg.start()
}

// sessionsMarked counts the servers that have marked themselves as running. It is 0 while PostgreSQL is away.
func (pg *ownPostgres) sessionsMarked() (count int) {
	conn, err := pgx.Connect(pg.t.Context(), postgresAt(pg.address)[1])
	if err != nil {
		return 0
	}
	defer conn.Close(pg.t.Context())
	const query = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ShareLock' AND granted"
	if err := conn.QueryRow(pg.t.Context(), query).Scan(&count); err != nil {
		return 0
	}
	return count
}

func postgresAt(address string) installation {
	return installation{"--database", "postgres://postgres@" + address + "/sluice?sslmode=disable"}
}

// databaseProxy is a Toxiproxy between one replica and the database.
type databaseProxy struct {
	*toxiproxy.Proxy
	t *testing.T
}

func (pg *ownPostgres) newProxy() databaseProxy {
	api := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	c := databaseProxy{toxiproxy.NewProxy(api, "postgres", "127.0.0.1:0", pg.address), pg.t}
	c.listen()
	pg.t.Cleanup(c.Stop)
	return c
}

func (c databaseProxy) listen() {
	testenv.Eventually(c.t, "the proxy to listen", func() bool { return c.Start() == nil })
}

// cutAfter ends each connection once it has brought so many bytes back. So a statement, even a COMMIT, may be run and
// its answer lost.
func (c databaseProxy) cutAfter(bytes int) (restore func()) {
	const format = `{"name": "fray", "type": "limit_data", "stream": "downstream", "attributes": {"bytes": %d}}`
	toxic := fmt.Sprintf(format, bytes)
	c.Stop() // toxics are changed with no connection open, since that can otherwise hang
	if _, err := c.Toxics.AddToxicJson(strings.NewReader(toxic)); err != nil {
		c.t.Fatal(err)
	}
	c.listen()
	return func() {
		c.Stop()
		c.Toxics.ResetToxics(context.Background())
		c.listen()
	}
}
