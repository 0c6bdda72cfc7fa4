// Package intake reads what monitoring systems send: Sluice's own alert format, Alertmanager's
// and Grafana's webhooks, and OTLP/HTTP traces. Its parsers are pure functions of the body.
package intake

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
)

// MaxBody is the size limit of a request in bytes, both as sent and once decompressed.
const MaxBody = 16 << 20

var errTooLarge = problem.New(problem.TooLarge, "too_large", "the body is larger than %d MiB, or inflates to that; send smaller batches", MaxBody>>20)

// ReadBody reads a request's body, inflating gzip. It stops at the first byte past MaxBody.
func ReadBody(r *http.Request) ([]byte, error) {
	if r.ContentLength > MaxBody {
		return nil, errTooLarge
	}
	sent := &io.LimitedReader{R: r.Body, N: MaxBody + 1}
	content, err := decompress(sent, r.Header.Get("Content-Encoding"))
	var body []byte
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(content, MaxBody+1))
	}
	if _, explained := problem.As(err); explained {
		return nil, err
	}
	switch {
	case sent.N == 0 || len(body) > MaxBody:
		return nil, errTooLarge
	case err != nil:
		return nil, malformed("the body could not be read: %v", err)
	default:
		return body, nil
	}
}

func decompress(sent io.Reader, encoding string) (io.Reader, error) {
	switch strings.ToLower(strings.TrimSpace(encoding)) {
	case "", "identity":
		return sent, nil
	case "gzip", "x-gzip":
		return gzip.NewReader(sent)
	default:
		return nil, malformed("the Content-Encoding %.40q is not supported; send gzip or none", encoding)
	}
}

func withoutByteOrderMark(body []byte) []byte { return bytes.TrimPrefix(body, []byte("\ufeff")) }

func malformed(format string, args ...any) error {
	return problem.New(problem.Malformed, "malformed", format, args...)
}
