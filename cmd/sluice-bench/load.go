package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const connections = 64

// conn is one kept-alive connection. It is far cheaper than http.Client, which matters
// since the load shares its cores with what it measures.
type conn struct {
	net.Conn
	reader *bufio.Reader
}

type answer struct {
	header http.Header
	body   []byte
}

// field is the first string member of that name.
func (a answer) field(name string) string {
	_, rest, _ := bytes.Cut(a.body, []byte(`"`+name+`":"`))
	value, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(value)
}

func (s server) dial() (conn, error) {
	socket, err := net.DialTimeout("tcp", s.address, time.Minute)
	return conn{socket, bufio.NewReader(socket)}, err
}

func (c conn) send(header, method, path, body string) error {
	if header != "" {
		header += "\r\n"
	}
	_ = c.SetDeadline(time.Now().Add(6 * time.Minute)) // if this fails, so does the write
	_, err := fmt.Fprintf(c, "%s %s HTTP/1.1\r\nHost: %s\r\n%sContent-Length: %d\r\n\r\n%s",
		method, path, c.RemoteAddr(), header, len(body), body)
	return err
}

var errRefused = errors.New("refused")

// receive treats any refusal as an error, so that no figure counts one.
func (c conn) receive() (answer, error) {
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return answer{}, err
	}
	if response.StatusCode >= http.StatusBadRequest || strings.HasPrefix(response.Header.Get("Location"), "/login") {
		return answer{}, fmt.Errorf("%w: %s: %.300s", errRefused, response.Status, body)
	}
	return answer{response.Header, body}, nil
}

func (c conn) do(header, method, path, body string) (answer, error) {
	if err := c.send(header, method, path, body); err != nil {
		return answer{}, err
	}
	return c.receive()
}

func (s server) once(header, method, path, body string) (answer, error) {
	c, err := s.dial()
	if err != nil {
		return answer{}, err
	}
	defer c.Close()
	return c.do(header, method, path, body)
}

// work is one unit of load. n is never repeated in a run.
type work func(c conn, n int64) error

var serial atomic.Int64

// drive repeats work on every connection, spread over the servers, while more allows.
func drive(servers []server, more func() bool, do work) (done int64, err error) {
	var count atomic.Int64
	var workers errgroup.Group
	for i := range connections {
		workers.Go(func() error {
			c, err := servers[i%len(servers)].dial()
			if err != nil {
				return err
			}
			defer c.Close()
			for more() {
				if err := do(c, serial.Add(1)); err != nil {
					return err
				}
				count.Add(1)
			}
			return nil
		})
	}
	err = workers.Wait()
	return count.Load(), err
}

// fill does work count times.
func (s server) fill(count int, do work) error {
	var started atomic.Int64
	_, err := drive([]server{s}, func() bool { return started.Add(1) <= int64(count) }, do)
	return err
}

// load is work for some servers.
type load struct {
	do work
	on []server
}

// rates gives each load's median rate a second. The loads take turns, so that noise falls on all alike.
func (b *bench) rates(loads ...load) ([]float64, error) {
	rounds := make([][]float64, len(loads))
	for range 3 {
		for i, l := range loads {
			start := time.Now()
			done, err := drive(l.on, func() bool { return time.Since(start) < b.For }, l.do)
			if err != nil {
				return nil, err
			}
			rounds[i] = append(rounds[i], float64(done)/time.Since(start).Seconds())
		}
	}
	medians := make([]float64, len(loads))
	for i := range loads {
		medians[i] = percentile(rounds[i], 50)
	}
	return medians, nil
}

func percentile[T float64 | time.Duration](values []T, percent int) T {
	slices.Sort(values)
	return values[(len(values)-1)*percent/100]
}

// timed is how long do takes.
func timed(do func() error) (time.Duration, error) {
	start := time.Now()
	err := do()
	return time.Since(start), err
}
