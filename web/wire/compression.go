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

// firstZstdRoom is the room that a zstd body is first given. It is given four times as much each time it does not fit.
const firstZstdRoom = 256 << 10

// inflateZstd inflates a whole zstd body.
//
// To read zstd as it comes takes a window of a size that the sender chooses, which a few bytes can set to gigabytes.
// Read whole into a buffer of a fixed size, it needs no window, and cannot take more memory than was reserved.
func (u upload) inflateZstd(compressed []byte) ([]byte, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	for room := min(firstZstdRoom, u.limit); ; room = min(4*room, u.limit) {
		body, err := u.inflateZstdWithin(decoder, compressed, room)
		switch {
		case !errors.Is(err, zstd.ErrDecoderSizeExceeded):
			return body, err
		case room == u.limit:
			return nil, TooLarge(u.limit)
		}
	}
}

func (u upload) inflateZstdWithin(decoder *zstd.Decoder, compressed []byte, room int64) ([]byte, error) {
	// The decoder finds that a body is too large only after it has copied the buffer into a somewhat larger one.
	const buffers = 3
	reserved, err := u.lane.decoding.reserve(u.request.Context(), holderOf(u.sender), buffers*room)
	if err != nil {
		return nil, err
	}
	defer reserved.release()
	body, err := decoder.DecodeAll(compressed, make([]byte, 0, room))
	switch {
	case errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return nil, err
	case err != nil:
		return nil, Unreadable(err)
	case int64(len(body)) > room: // Each of several frames may fit, where all of them do not.
		return nil, zstd.ErrDecoderSizeExceeded
	default:
		return bytes.Clone(body), nil // The request goes on to hold only the body's own size.
	}
}
