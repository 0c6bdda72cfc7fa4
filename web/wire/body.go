package wire

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
)

// Limits on a request's body, after decompression.
const (
	MaxJSON = 1 << 20
	MaxFile = 16 << 20
)

// ReadBody returns a request's body, inflated if it is gzip. It stops reading at the limit.
func ReadBody(r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength > limit {
		return nil, TooLarge(limit)
	}
	var body io.Reader = http.MaxBytesReader(nil, r.Body, limit)
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
	case "gzip":
		inflated, err := gzip.NewReader(body)
		if err != nil {
			return nil, Unreadable(err)
		}
		body = http.MaxBytesReader(nil, inflated, limit)
	default:
		return nil, problem.New(problem.Malformed, "malformed",
			"Content-Encoding %.20q is not supported; send gzip or none", encoding)
	}
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, Unreadable(err)
	}
	return data, nil
}

// Unreadable explains an error from reading a body.
func Unreadable(err error) error {
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return TooLarge(large.Limit)
	}
	return problem.New(problem.Malformed, "malformed", "the body could not be read: %v", err)
}

// TooLarge reports a body past its limit.
func TooLarge(limit int64) error {
	return problem.New(problem.TooLarge, "too_large",
		"the body is larger than %d MiB, which is the most that this call takes", limit>>20)
}
