package wire

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/sluice-console/sluice/internal/problem"
)

// compression is how a request's body was compressed.
type compression int

const (
	uncompressed compression = iota
	gzipFormat
	zlibFormat // which HTTP calls deflate
	zstdFormat
)

// maxInflation is the most bytes that one byte of gzip or zlib can stand for. For zstd there is no useful bound.
const maxInflation = 1032

func compressionOf(r *http.Request) (compression, error) {
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
		return uncompressed, nil
	case "gzip", "x-gzip":
		return gzipFormat, nil
	case "deflate", "zlib": // The OpenTelemetry Collector uses both names.
		return zlibFormat, nil
	case "zstd":
		return zstdFormat, nil
	default:
		return uncompressed, problem.New(problem.Malformed, "malformed",
			"Content-Encoding %.20q is not supported; send gzip, deflate, zstd or none", encoding)
	}
}

// inflating reads gzip and zlib as they come, for which they need a window of only 32 KiB.
// It leaves any other body as it is.
func (c compression) inflating(sent io.Reader) (io.Reader, error) {
	switch c {
	case gzipFormat:
		return gzip.NewReader(sent)
	case zlibFormat:
		return zlib.NewReader(sent)
	default:
		return sent, nil
	}
}

// maxZstdWindow is the largest window that RFC 9659 allows zstd in HTTP. The sender chooses the window in a few bytes,
// and the decoder allocates it whole, so without a limit a tiny body could take hundreds of megabytes.
const maxZstdWindow = 8 * mebibyte

// zstdDecoderSize is the most that a decoder holds: its window, and its buffers for a block.
const zstdDecoderSize = maxZstdWindow + 2*mebibyte

// inflateZstd inflates a body that has come whole, so that a slow network does not hold the decoder's memory.
func (u upload) inflateZstd(compressed []byte) ([]byte, error) {
	// The inflated body takes the place of the compressed one in the request's own reservation.
	size := zstdDecoderSize + int64(len(compressed))
	reserved, err := u.lane.decoding.reserve(u.request.Context(), holderOf(u.sender), size)
	if err != nil {
		return nil, err
	}
	defer reserved.release()
	decoder, err := zstd.NewReader(bytes.NewReader(compressed),
		zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return nil, Unreadable(err)
	}
	defer decoder.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, io.NopCloser(decoder), u.limit))
	switch {
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return nil, problem.New(problem.Malformed, "malformed",
			"the body needs a zstd window of more than %d MiB; compress it at a lower level", maxZstdWindow/mebibyte)
	case err != nil:
		return nil, Unreadable(err)
	default:
		return body, nil
	}
}
