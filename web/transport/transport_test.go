package transport

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// pipes is a network in memory, on which synctest can move the clock.
type pipes struct {
	accepted chan net.Conn
	once     sync.Once
}

func (p *pipes) Accept() (net.Conn, error) {
	if conn, open := <-p.accepted; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p *pipes) Close() error {
	p.once.Do(func() { close(p.accepted) })
	return nil
}

func (p *pipes) Addr() net.Addr { return &net.TCPAddr{} }

// send serves handler with the default timeouts, and writes request to it.
func send(t *testing.T, handler http.HandlerFunc, request string) net.Conn {
	network := &pipes{accepted: make(chan net.Conn)}
	server := NewServer(handler, Defaults, slog.New(slog.DiscardHandler))
	go func() { _ = server.Serve(Listener(network, Defaults)) }()
	caller, callee := net.Pipe()
	t.Cleanup(func() { _ = errors.Join(caller.Close(), server.Close()) })
	network.accepted <- callee
	if _, err := io.WriteString(caller, request); err != nil {
		t.Fatal(err)
	}
	return caller
}

const (
	get  = "GET / HTTP/1.1\r\nHost: sluice\r\nConnection: close\r\n\r\n"
	post = "POST / HTTP/1.1\r\nHost: sluice\r\nConnection: close\r\nContent-Length: 2\r\n\r\n{}"
)

func TestAnAnswerMayTakeHours(t *testing.T) {
	wait := func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		select {
		case <-time.After(time.Hour):
			fmt.Fprint(w, "the end")
		case <-r.Context().Done():
		}
	}
	export := func(w http.ResponseWriter, _ *http.Request) {
		for range 100 {
			time.Sleep(time.Minute)
			fmt.Fprint(w, strings.Repeat("x", 10_000))
		}
		fmt.Fprint(w, "the end")
	}
	socket := func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		time.Sleep(time.Hour)
		fmt.Fprint(conn, "the end")
		_ = conn.Close()
	}
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		request string
	}{"a wait": {wait, get}, "a wait after a body": {wait, post}, "an export": {export, get}, "a socket": {socket, get}} {
		synctest.Test(t, func(t *testing.T) {
			answer, err := io.ReadAll(send(t, c.handler, c.request))
			if err != nil || !strings.Contains(string(answer), "the end") {
				t.Errorf("%s was cut short: %.200q, %v", name, answer, err)
			}
		})
	}
}

func TestASlowReaderIsServedAndAStalledOneIsDropped(t *testing.T) {
	for pause, want := range map[time.Duration]error{Defaults.Write / 2: nil, 2 * Defaults.Write: os.ErrDeadlineExceeded} {
		synctest.Test(t, func(t *testing.T) {
			sent := make(chan error, 1)
			caller := send(t, func(w http.ResponseWriter, _ *http.Request) {
				_, err := w.Write(make([]byte, 16*piece))
				sent <- err
			}, get)
			for {
				time.Sleep(pause)
				if _, err := caller.Read(make([]byte, piece)); err != nil {
					break
				}
			}
			if err := <-sent; !errors.Is(err, want) {
				t.Errorf("with pauses of %s: got %v, want %v", pause, err, want)
			}
		})
	}
}

func TestAStalledSenderIsDropped(t *testing.T) {
	for request, want := range map[string]time.Duration{
		"GET / HTTP/1.1\r\nHost: slu":            Defaults.Header,
		strings.TrimSuffix(post, "}"):            Defaults.Body,
		"GET / HTTP/1.1\r\nHost: sluice\r\n\r\n": Defaults.Idle,
	} {
		synctest.Test(t, func(t *testing.T) {
			started := time.Now()
			_, _ = io.ReadAll(send(t, func(_ http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
			}, request))
			if held := time.Since(started); held.Truncate(time.Second) != want {
				t.Errorf("%q was held for %s, want %s", request, held, want)
			}
			time.Sleep(time.Second) // the server lingers before it closes
		})
	}
}
