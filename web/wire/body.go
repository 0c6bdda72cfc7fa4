package wire

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
)

// Limits on a request's body, after decompression.
const (
	MaxJSON = 1 << 20
	MaxFile = 16 << 20
)

// maxInflation is the most bytes that one byte of gzip can stand for.
const maxInflation = 1032

// ReadBody returns a request's body, inflated if it is gzip. It stops reading at the limit.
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
	compressed, err := isCompressed(u.request)
	if err != nil {
		return nil, err
	}
	sent := http.MaxBytesReader(nil, u.request.Body, u.limit)
	start, err := io.ReadAll(io.LimitReader(sent, smallBody+1))
	if err != nil {
		return nil, Unreadable(err)
	}
	if len(start) <= smallBody && !compressed {
		return start, nil
	}

	reserved, err := u.lane.bodies.reserve(u.request.Context(), holderOf(u.sender), u.largestSize(start, compressed))
	if err != nil {
		// Many clients read no answer until they have sent everything, and would see only a broken connection.
		_, _ = io.Copy(io.Discard, sent)
		return nil, err
	}
	u.exchange.body = reserved
	rest := &pacedReader{Reader: sent, exchange: u.exchange}
	stopWatching := watch(rest.cutOffIfSlow)
	body, err := u.readWhole(io.MultiReader(bytes.NewReader(start), rest), compressed)
	if tooSlow := stopWatching(); tooSlow {
		u.exchange.closeConnection()
		body, err = nil, errTooSlow
	}
	reserved.shrink(int64(len(body)))
	if len(body) <= smallBody {
		reserved.release()
		u.exchange.body = nil
	}
	return body, err
}

func isCompressed(r *http.Request) (bool, error) {
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
		return false, nil
	case "gzip":
		return true, nil
	default:
		return false, problem.New(problem.Malformed, "malformed",
			"Content-Encoding %.20q is not supported; send gzip or none", encoding)
	}
}

// largestSize is the most that a body with this start can come to.
func (u upload) largestSize(start []byte, compressed bool) int64 {
	switch {
	case compressed && len(start) <= smallBody:
		return min(u.limit, int64(len(start))*maxInflation)
	case compressed || u.request.ContentLength <= 0:
		return u.limit
	default:
		return u.request.ContentLength
	}
}

func (u upload) readWhole(sent io.Reader, compressed bool) ([]byte, error) {
	if compressed {
		inflated, err := gzip.NewReader(sent)
		if err != nil {
			return nil, Unreadable(err)
		}
		sent = http.MaxBytesReader(nil, inflated, u.limit)
	}
	var body []byte
	var err error
	if compressed || u.request.ContentLength <= 0 {
		body, err = io.ReadAll(sent)
	} else {
		body = make([]byte, u.request.ContentLength)
		_, err = io.ReadFull(sent, body)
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
