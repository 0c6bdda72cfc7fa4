package main

import (
	"errors"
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

// start runs a program that arguments makes listen at a free address, and waits until it answers at ready.
func (b *bench) start(program, ready string, arguments func(address string) []string) (server, error) {
	listener, err := new(net.ListenConfig).Listen(b.ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return server{}, err
	}
	address := listener.Addr().String()
	command := b.command(program, arguments(address)...)
	if err := errors.Join(listener.Close(), command.Start()); err != nil {
		return server{}, err
	}
	b.cleanUp = append(b.cleanUp, func() {
		_ = command.Process.Signal(syscall.SIGTERM) // it may have ended already
		_ = command.Wait()
	})
	s := server{address, command.Process.Pid}
	for range 600 {
		if _, err = s.once("", "GET", ready, ""); err == nil {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return s, err
}

// command keeps the caller's own settings, such as a real database, out of what is measured.
func (b *bench) command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(b.ctx, program, args...)
	command.Dir = b.dir
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "SLUICE_") })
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
	command.Stdin, command.Stderr = strings.NewReader(password), &complaint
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

func (b *bench) newSluice(database ...string) (s sluice, err error) {
	_, userErr := b.admin(database, "user", "add", "bench", "--role", "admin", "--password-stdin")
	agent, agentErr := b.admin(database, "token", "create", "agent", "--role", "agent")
	person, personErr := b.admin(database, "token", "create", "person", "--user", "bench")
	if err := errors.Join(userErr, agentErr, personErr); err != nil {
		return s, err
	}
	s = sluice{database: database, agent: bearer(agent), person: bearer(person)}
	if s.server, err = b.serve(database); err != nil {
		return s, err
	}
	signedIn, err := s.once("Content-Type: application/x-www-form-urlencoded", "POST", "/login", "username=bench&password="+url.QueryEscape(password))
	cookie, _, _ := strings.Cut(signedIn.header.Get("Set-Cookie"), ";")
	s.browser = "Cookie: " + cookie
	return s, err
}

func (b *bench) serve(database []string) (server, error) {
	return b.start(b.Binary, "/readyz", func(address string) []string { return append([]string{"serve", "--listen", address}, database...) })
}

func bearer(token string) string { return "Authorization: Bearer " + token }
