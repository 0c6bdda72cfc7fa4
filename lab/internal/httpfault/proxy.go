// Package httpfault is a reverse proxy that can give chosen calls a faulty answer.
package httpfault

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"time"
)

// maxBody is the most of a request or reply that a fault holds in memory.
const maxBody = 16 << 20

var (
	errDrop       = errors.New("the connection is dropped")
	errOverBudget = errors.New("the call budget is spent")
)

// Forward sends a request to the far side.
type Forward func(*http.Request) (*http.Response, error)

// RoundTrip implements http.RoundTripper.
func (f Forward) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// Interceptor answers a call, forwarding it if it chooses. An error drops the caller's connection.
type Interceptor func(request *http.Request, forward Forward) (*http.Response, error)

// Meter hears of every call.
type Meter interface {
	// Admit counts a call, and reports whether it may go ahead.
	Admit() bool
	// Observe is told how a call ended. The status is 0 where there was no reply.
	Observe(method string, status int, began time.Time)
}

// Proxy stands in front of one dependency, on loopback.
type Proxy struct {
	// URL stands in for the upstream's.
	URL         string
	server      *http.Server
	serving     sync.WaitGroup
	transport   http.RoundTripper
	meter       Meter
	interceptor atomic.Pointer[Interceptor]
}

// Start begins to pass calls to the upstream.
func Start(ctx context.Context, upstream *url.URL, transport http.RoundTripper, meter Meter) (*Proxy, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{URL: "http://" + listener.Addr().String(), transport: transport, meter: meter}
	quiet := log.New(io.Discard, "", 0) // broken connections are the point here
	p.server = &http.Server{ErrorLog: quiet, ReadHeaderTimeout: time.Minute, Handler: &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(upstream)
			r.Out.Header.Del("Accept-Encoding") // a fault must be able to read the reply
		},
		Transport: Forward(p.answer), FlushInterval: -1, ErrorLog: quiet,
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}}
	p.serving.Go(func() { _ = p.server.Serve(listener) }) // it returns when closed
	return p, nil
}

// Intercept sends every call through an interceptor, or through none if it is nil.
func (p *Proxy) Intercept(interceptor Interceptor) { p.interceptor.Store(&interceptor) }

// Close ends the proxy and its connections.
func (p *Proxy) Close() error {
	defer p.serving.Wait()
	return p.server.Close()
}

func (p *Proxy) answer(request *http.Request) (response *http.Response, err error) {
	began := time.Now()
	switch interceptor := p.interceptor.Load(); {
	case !p.meter.Admit():
		err = errOverBudget
	case interceptor != nil && *interceptor != nil:
		response, err = (*interceptor)(request, p.transport.RoundTrip)
	default:
		response, err = p.transport.RoundTrip(request)
	}
	status := 0
	if err == nil {
		status = response.StatusCode
	}
	p.meter.Observe(request.Method, status, began)
	return response, err
}

// exchange forwards a request and reads the whole reply, so that the far side has finished with it.
func exchange(request *http.Request, forward Forward) (*http.Response, []byte, error) {
	response, err := forward(request)
	if err != nil {
		return nil, nil, err
	}
	body, err := readAll(response.Body)
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, body, err
}

func readAll(body io.ReadCloser) ([]byte, error) {
	if body == nil {
		return nil, nil
	}
	defer body.Close()
	return io.ReadAll(http.MaxBytesReader(nil, body, maxBody))
}
