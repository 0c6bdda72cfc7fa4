// Package transport carries HTTP over TCP or TLS, with timeouts on callers who stall
// and none on how long an answer takes: waits, sockets and exports last as long as they need.
package transport

import (
	"log/slog"
	"net"
	"net/http"
	"slices"
	"time"
)

// Timeouts say how long a caller may stall.
type Timeouts struct {
	Header time.Duration // to finish the TLS handshake, and to send a request's header
	Body   time.Duration // to send the whole request
	Write  time.Duration // to take the next piece of an answer
	Idle   time.Duration // to send another request
}

// Defaults lets the largest upload through at a little over a megabit a second.
var Defaults = Timeouts{Header: 10 * time.Second, Body: 2 * time.Minute, Write: 30 * time.Second, Idle: 2 * time.Minute}

const (
	maxHeader = 64 << 10
	// piece is how much of an answer a caller must take within the Write timeout.
	piece = 64 << 10
)

// NewServer returns a server to run on a listener from Listener.
func NewServer(handler http.Handler, timeouts Timeouts, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: timeouts.Header,
		ReadTimeout:       timeouts.Body, // lifted once the body has been read, so it does not end a wait
		IdleTimeout:       timeouts.Idle,
		MaxHeaderBytes:    maxHeader,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
}

// Listener applies the Write timeout. http.Server's own would count from the start of the request.
func Listener(inner net.Listener, timeouts Timeouts) net.Listener {
	return listener{inner, timeouts.Write}
}

type listener struct {
	net.Listener
	writeTimeout time.Duration
}

func (l listener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return conn{accepted, l.writeTimeout}, nil
}

type conn struct {
	net.Conn
	writeTimeout time.Duration
}

// Write gives each piece of the data its own deadline, so a slow reader is served and a stalled one is dropped.
func (c conn) Write(data []byte) (int, error) {
	written := 0
	for chunk := range slices.Chunk(data, piece) {
		if err := c.SetWriteDeadline(time.Now().Add(c.writeTimeout)); err != nil {
			return written, err
		}
		n, err := c.Conn.Write(chunk)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// CloseWrite is how net/http gets a refusal to a caller who is still sending.
func (c conn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}
