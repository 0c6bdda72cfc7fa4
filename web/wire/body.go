package wire

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
)

// Limits on a request's body, after decompression.
const (
	MaxJSON = 1 << 20
	MaxFile = 16 << 20
)

// ReadBody returns a request's body, inflated if it is compressed. It stops reading at the limit.
//
// It reserves memory for the body and for decoding it, which the request holds until it is answered.
// If none is free it waits, and then refuses with 503. Call it once for a request, after Authenticate.
func ReadBody(r *http.Request, limit int64) ([]byte, error) {
	return ReadCountedBody(r, limit, countTextItems)
}

// ReadCountedBody is ReadBody for a format that has its own way to count items.
func ReadCountedBody(r *http.Request, limit int64, count ItemCounter) ([]byte, error) {
	return newUpload(r, exchangeOf(r.Context()).Actor, limit).read(count)
}

// upload is a request's body on its way into memory.
type upload struct {
	request  *http.Request
	exchange *Exchange
	sender   policy.Actor // zero for a stranger
	lane     lane
	limit    int64
}

func newUpload(r *http.Request, sender policy.Actor, limit int64) upload {
	exchange := exchangeOf(r.Context())
	return upload{request: r, exchange: exchange, sender: sender, lane: exchange.memory.laneFor(r, sender), limit: limit}
}

func (u upload) read(count ItemCounter) ([]byte, error) {
	body, err := u.receive()
	if err != nil {
		return nil, err
	}
	items, err := count(body)
	if err != nil {
		return nil, err
	}
	// A decision, a halt or a sign-in never waits, not even for the same person's uploads.
	hasMachineToken := u.sender.TokenID != "" && !u.sender.IsPerson()
	if len(body) <= smallBody && !hasMachineToken {
		return body, nil
	}
	u.exchange.decoding, err = u.lane.decoding.reserve(u.request.Context(), holderOf(u.sender), decodingCost(body, items))
	if err != nil {
		return nil, err
	}
	return body, nil
}

// receive reads the start of the body before it reserves anything. Most bodies end there,
// and a sender of nothing but a header holds no memory.
func (u upload) receive() ([]byte, error) {
	if u.request.ContentLength > u.limit {
		return nil, TooLarge(u.limit)
	}
	format, err := compressionOf(u.request)
	if err != nil {
		return nil, err
	}
	sent := http.MaxBytesReader(nil, u.request.Body, u.limit)
	start, err := io.ReadAll(io.LimitReader(sent, smallBody+1))
	if err != nil {
		return nil, Unreadable(err)
	}
	if len(start) <= smallBody && format == uncompressed {
		return start, nil
	}

	reserved, err := u.lane.bodies.reserve(u.request.Context(), holderOf(u.sender), u.largestSize(start, format))
	if err != nil {
		// Many clients read no answer until they have sent everything, and would see only a broken connection.
		_, _ = io.Copy(io.Discard, sent)
		return nil, err
	}
	u.exchange.body = reserved
	rest := &pacedReader{Reader: sent, exchange: u.exchange}
	stopWatching := watch(rest.cutOffIfSlow)
	body, err := u.readWhole(io.MultiReader(bytes.NewReader(start), rest), format)
	if tooSlow := stopWatching(); tooSlow {
		u.exchange.closeConnection()
		body, err = nil, errTooSlow
	}
	if err == nil && format == zstdFormat {
		body, err = u.inflateZstd(body)
	}
	reserved.shrink(int64(len(body)))
	if len(body) <= smallBody {
		reserved.release()
		u.exchange.body = nil
	}
	return body, err
}

// largestSize is the most that a body with this start can come to.
func (u upload) largestSize(start []byte, format compression) int64 {
	switch {
	case (format == gzipFormat || format == zlibFormat) && len(start) <= smallBody:
		return min(u.limit, int64(len(start))*maxInflation)
	case format != uncompressed || u.request.ContentLength <= 0:
		return u.limit
	default:
		return u.request.ContentLength
	}
}

// readWhole reads a body to its end. One in zstd is still compressed then.
func (u upload) readWhole(sent io.Reader, format compression) ([]byte, error) {
	content, err := format.inflating(sent)
	if err != nil {
		return nil, Unreadable(err)
	}
	var body []byte
	if format != uncompressed || u.request.ContentLength <= 0 {
		body, err = io.ReadAll(http.MaxBytesReader(nil, io.NopCloser(content), u.limit))
	} else {
		body = make([]byte, u.request.ContentLength)
		_, err = io.ReadFull(content, body)
	}
	if err != nil {
		return nil, Unreadable(err)
	}
	return body, nil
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
