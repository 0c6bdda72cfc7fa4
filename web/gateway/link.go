package gateway

import (
	"compress/gzip"
	"compress/zlib"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/sluice-console/sluice/web/gateway/upstream"
)

const (
	connectTimeout      = 10 * time.Second
	idleTimeout         = 30 * time.Second
	mostIdleConnections = 256
	maxAnswerHeader     = 64 << 10
)

// link is an upstream in use: its settings, its connections and what is known of its health.
type link struct {
	*upstream.Upstream
	// address is where agents reach the upstream through the gateway.
	address string
	handler handler
	secrets secrets
	health  health
	// requests counts the requests that are being served.
	requests sync.WaitGroup

	kept, fresh *http.Transport
}

func newLink(u *upstream.Upstream, now func() time.Time) *link {
	l := &link{Upstream: u, secrets: newSecrets(u.Secrets()), kept: newTransport(), fresh: newTransport()}
	l.health.now = now
	l.fresh.DisableKeepAlives = true
	return l
}

// newTransport speaks only HTTP/1.1, because Go's HTTP/2 sends a request again after some errors of the peer.
func newTransport() *http.Transport {
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &http.Transport{
		Protocols:              &protocols,
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout:    connectTimeout,
		IdleConnTimeout:        idleTimeout,
		MaxIdleConnsPerHost:    mostIdleConnections,
		MaxResponseHeaderBytes: maxAnswerHeader,
		DisableCompression:     true,
	}
}

// retire frees the link once its last request has ended.
func (l *link) retire() {
	l.requests.Wait()
	l.handler.close()
	l.kept.CloseIdleConnections()
}

// RoundTrip sends a request with the upstream's credentials, on a kept connection. It follows no redirect, and sets
// no timeout. The answer is not compressed, and has no secret in its header or its body. An error is a *sendError.
//
// A request with a body is never sent twice. One without may be, if a kept connection dies, so it must be harmless.
func (l *link) RoundTrip(r *http.Request) (*http.Response, error) { return l.send(l.kept, r) }

// sendOnce is RoundTrip for a request that has an effect. It opens a connection for that request alone, for two
// reasons. Go sends a request again only on a connection that was used before. And a kept connection that the vendor
// has just closed would make an unknown outcome of a call that never arrived.
func (l *link) sendOnce(r *http.Request) (*http.Response, error) { return l.send(l.fresh, r) }

func (l *link) send(transport *http.Transport, r *http.Request) (*http.Response, error) {
	var connected atomic.Bool
	watch := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	r = r.WithContext(httptrace.WithClientTrace(r.Context(), watch))
	r.GetBody = nil
	r.Header = l.withCredentials(r.Header)

	answer, err := transport.RoundTrip(r)
	if err != nil {
		failure := &sendError{cause: err, connected: connected.Load()}
		if !errors.Is(err, context.Canceled) {
			l.health.noteFailure(failure.Error())
		}
		return nil, failure
	}
	l.health.noteStatus(answer.StatusCode)
	l.rewriteAddresses(answer)
	l.clean(answer)
	return answer, nil
}

func (l *link) withCredentials(given http.Header) http.Header {
	header := http.Header{"User-Agent": {"Sluice"}}
	for name, values := range given {
		header[name] = values
	}
	for name, value := range l.Headers {
		header.Set(name, value)
	}
	header.Set("Accept-Encoding", "identity")
	return header
}

// clean inflates an answer, and hides the secrets in it.
func (l *link) clean(answer *http.Response) {
	encoding := strings.Join(answer.Header.Values("Content-Encoding"), ",")
	answer.Header.Del("Content-Encoding")
	answer.Header.Del("Content-Length")
	answer.ContentLength = -1
	answer.Status = http.StatusText(answer.StatusCode)
	l.secrets.hideInHeader(answer.Header)
	if answer.Body == http.NoBody {
		return
	}
	answer.Body = struct {
		io.Reader
		io.Closer
	}{l.secrets.hideInStream(inflate(answer.Body, encoding)), answer.Body}
}

var errUnknownEncoding = errors.New("the answer is compressed in a way that the gateway cannot read")

// inflate reads a body that the vendor has compressed although it was asked not to. One in an unknown encoding
// cannot be searched for secrets, so reading it fails.
func inflate(body io.Reader, encoding string) io.Reader {
	var err error
	switch strings.ToLower(encoding) {
	case "", "identity":
	case "gzip", "x-gzip":
		body, err = gzip.NewReader(body)
	case "deflate":
		body, err = zlib.NewReader(body)
	default:
		err = errUnknownEncoding
	}
	if err != nil {
		return failingReader{err}
	}
	return body
}

type failingReader struct{ err error }

func (f failingReader) Read([]byte) (int, error) { return 0, f.err }

// sendError says why a request got no answer. Its text is safe to show and to store.
type sendError struct {
	cause     error
	connected bool
}

func (e *sendError) Unwrap() error { return e.cause }

func (e *sendError) Error() string {
	if e.connected {
		return describeFailure(e.cause)
	}
	return fmt.Sprintf("no connection was made (%s)", describeFailure(e.cause))
}

// surelyNotSent reports whether an error of a link means that the vendor cannot have seen the request.
func surelyNotSent(err error) bool {
	failure, ok := errors.AsType[*sendError](err)
	return ok && !failure.connected
}

// describeFailure words an error from sending a request or reading its answer. It never uses the error's own text,
// which may quote the URL or what the vendor sent.
func describeFailure(err error) string {
	_, badName := errors.AsType[*net.DNSError](err)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		return "the call was cut off"
	case badName:
		return "the host's name was not found"
	case badCertificate:
		return "the host's certificate is not trusted"
	case isNetwork && network.Timeout():
		return "it did not answer in time"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "nothing listens at the address"
	case errors.Is(err, errUnknownEncoding):
		return errUnknownEncoding.Error()
	default:
		return "the connection broke"
	}
}
