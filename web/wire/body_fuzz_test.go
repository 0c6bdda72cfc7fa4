package wire

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/url"
	"testing"

	"github.com/sluice-console/sluice/internal/problem"
)

func deflated(data []byte) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed) // the level is valid, and a Buffer does not fail
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

// A body is given whole and within the limit, or refused. It is never cut to fit.
func FuzzReadBody(f *testing.F) {
	const limit = 256
	f.Add([]byte("{}"), "")
	f.Add(deflated([]byte("{}")), "GZIP")
	f.Add(deflated(make([]byte, limit+1)), "gzip")
	f.Add(compressors["zstd"]([]byte("{}")), "zstd")
	f.Add(compressors["zstd"](make([]byte, limit+1)), "zstd")
	f.Add(compressors["deflate"](make([]byte, limit+1)), "deflate")
	f.Add([]byte("{}"), "br")
	f.Fuzz(func(t *testing.T, sent []byte, encoding string) {
		read := func(sent []byte, encoding string) ([]byte, error) {
			return ReadBody(&http.Request{
				URL:           &url.URL{},
				ContentLength: -1,
				Header:        http.Header{"Content-Encoding": {encoding}},
				Body:          io.NopCloser(bytes.NewReader(sent)),
			}, limit)
		}
		if body, err := read(sent, encoding); len(body) > limit || (err != nil && (problem.Code(err) == "" || body != nil)) {
			t.Fatalf("%d bytes were read, with the error %v", len(body), err)
		}
		for encoding, encoded := range map[string][]byte{"": sent, "gzip": deflated(sent)} {
			body, err := read(encoded, encoding)
			fits := max(len(sent), len(encoded)) <= limit
			if (fits && !bytes.Equal(body, sent)) || fits == problem.Is(err, problem.TooLarge) {
				t.Fatalf("as %q, %d bytes of %d were read, with the error %v", encoding, len(body), len(sent), err)
			}
		}
	})
}
