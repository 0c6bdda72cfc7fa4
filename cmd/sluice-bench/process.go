package main

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// server is a process that listens on loopback until the part ends.
type server struct {
	address string
	pid     int
}

// start runs a program at a free address, and waits until it answers at the path ready.
// arguments returns the command line that makes the program listen at that address.
func (b *bench) start(program, ready string, arguments func(address string) []string) (server, error) {
	listener, err := new(net.ListenConfig).Listen(b.ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return server{}, err
	}
	address := listener.Addr().String()
	if err := listener.Close(); err != nil {
		return server{}, err
	}
	command := b.command(program, arguments(address)...)
	if err := command.Start(); err != nil {
		return server{}, err
	}
	b.cleanUp = append(b.cleanUp, func() {
		_ = command.Process.Signal(syscall.SIGTERM) // it may have ended already
		_ = command.Wait()
	})
	s := server{address, command.Process.Pid}
	for range 600 {
		_, err = s.once("", "GET", ready, "")
		if err == nil {
			return s, nil
		}
		time.Sleep(50 * time.Millisecond)
	}
	return s, err
}

// command keeps the caller's own settings, such as a real database, out of what is measured.
func (b *bench) command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(b.ctx, program, args...)
	command.Dir = b.dir
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "SLUICE_")
	})
	return command
}

// megabytes is the process's resident memory, on Linux.
func (s server) megabytes() float64 {
	var size, resident float64
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", s.pid))
	_, _ = fmt.Sscan(string(status), &size, &resident) // elsewhere it reads as 0
	return resident * float64(os.Getpagesize()) / 1e6
}

// sluice is a served project, with the header that each of its callers sends.
type sluice struct {
	server
	database               []string
	agent, person, browser string
}

const password = "a benchmark's password"

func (b *bench) admin(database []string, args ...string) (string, error) {
	command := b.command(b.Binary, slices.Concat(args, database)...)
	var complaint strings.Builder
	command.Stdin = strings.NewReader(password)
	command.Stderr = &complaint
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("sluice %s: %w: %s", args[0], err, complaint.String())
	}
	return strings.TrimSpace(string(out)), nil
}

func (b *bench) newSQLite() (sluice, error) {
	dir, err := os.MkdirTemp(b.dir, "data")
	if err != nil {
		return sluice{}, err
	}
	return b.newSluice("--data", dir)
}

func (b *bench) newSluice(database ...string) (sluice, error) { return b.newSluiceWith(database) }

// newSluiceWith is newSluice with more flags for sluice serve.
func (b *bench) newSluiceWith(database []string, flags ...string) (sluice, error) {
	if _, err := b.admin(database, "user", "add", "bench", "--role", "admin", "--password-stdin"); err != nil {
		return sluice{}, err
	}
	agent, err := b.admin(database, "token", "create", "agent", "--role", "agent")
	if err != nil {
		return sluice{}, err
	}
	person, err := b.admin(database, "token", "create", "person", "--user", "bench")
	if err != nil {
		return sluice{}, err
	}
	served, err := b.serve(slices.Concat(database, flags))
	if err != nil {
		return sluice{}, err
	}
	form := "username=bench&password=" + url.QueryEscape(password)
	signedIn, err := served.once("Content-Type: application/x-www-form-urlencoded", "POST", "/login", form)
	if err != nil {
		return sluice{}, err
	}
	cookie, _, _ := strings.Cut(signedIn.header.Get("Set-Cookie"), ";")
	return sluice{
		server:   served,
		database: database,
		agent:    bearer(agent),
		person:   bearer(person),
		browser:  "Cookie: " + cookie,
	}, nil
}

func (b *bench) serve(database []string) (server, error) {
	return b.start(b.Binary, "/readyz", func(address string) []string {
		return append([]string{"serve", "--listen", address}, database...)
	})
}

func bearer(token string) string { return "Authorization: Bearer " + token }
