package wire

import (
	"bytes"
	"math"
	"net/http"
	"time"

	"github.com/sluice-console/sluice/policy"
)

const (
	mebibyte = 1 << 20

	// smallBody is the largest body that is read without a reservation.
	// It is of the order of what an open connection costs anyway.
	smallBody = 16 << 10
	// maxMemoryWait is how long a request waits for each reservation before it gets 503.
	maxMemoryWait = 15 * time.Second

	// turnsPerToken is how many of a machine token's commands are handled at once in each lane.
	// The rest wait unread, where they take far less memory than they would while waiting for the writer.
	turnsPerToken = 512

	// A body is copied as it is decoded, checked, stored and echoed. Each item in it also becomes a Go value.
	copiesOfBody = 4
	bytesPerItem = 128
)

// lane is the memory for one class of requests.
//
// A request takes a turn, reserves from bodies before its body is read, and then from decoding before the body is
// decoded. It always goes in that order, so requests cannot deadlock. Decoding is reserved only after the whole body
// has come, and is released as the answer begins, so a slow network does not hold it.
type lane struct {
	turns    *allowance // counts the requests of machines, not bytes
	bodies   *allowance // request bodies, inflated
	decoding *allowance // an estimate of what a command makes of them
	answers  *allowance // large files and pages that a GET reads, by their stored size
}

// memory bounds the bytes in flight in one process. The lanes share nothing, so a full one delays no other.
type memory struct {
	people lane
	urgent lane // results, heartbeats and halts from machines, which are all POSTs and wait as long as it takes
	others lane // the rest of what machines send, and strangers' forms
}

func newMemory() *memory {
	return &memory{
		people: lane{
			bodies:   newAllowance(48*mebibyte, 16*mebibyte, maxMemoryWait),
			decoding: newAllowance(48*mebibyte, 32*mebibyte, maxMemoryWait),
			answers:  newAllowance(48*mebibyte, 32*mebibyte, maxMemoryWait),
		},
		urgent: lane{
			turns:    newAllowance(math.MaxInt32, turnsPerToken, 0),
			bodies:   newAllowance(16*mebibyte, 4*mebibyte, 0),
			decoding: newAllowance(24*mebibyte, 8*mebibyte, 0),
		},
		others: lane{
			turns:    newAllowance(math.MaxInt32, turnsPerToken, 0),
			bodies:   newAllowance(96*mebibyte, 32*mebibyte, maxMemoryWait),
			decoding: newAllowance(96*mebibyte, 64*mebibyte, maxMemoryWait),
			answers:  newAllowance(48*mebibyte, 32*mebibyte, maxMemoryWait),
		},
	}
}

// laneFor picks the lane of a request. The zero sender is a stranger.
func (m *memory) laneFor(r *http.Request, sender policy.Actor) lane {
	switch {
	case sender.IsPerson():
		return m.people
	case isUrgent(r):
		return m.urgent
	default:
		return m.others
	}
}

// isUrgent is true of a result, a heartbeat and a halt.
func isUrgent(r *http.Request) bool {
	return reportsAnAttempt(r) || (r.Method == http.MethodPost && r.URL.Path == "/api/v1/halts")
}

// takeTurn waits until fewer than turnsPerToken of the sender's commands are being handled. It refuses none.
// People take no turns, and nor do reads and waits, which have their own limits.
func (e *Exchange) takeTurn(r *http.Request) (err error) {
	if e.Actor.IsPerson() || e.Waits || r.Method == http.MethodGet {
		return nil
	}
	e.turn, err = e.memory.laneFor(r, e.Actor).turns.reserve(r.Context(), holderOf(e.Actor), 1)
	return err
}

// ItemCounter says how many values a body will decode into, without decoding it. It may refuse the body.
type ItemCounter func(body []byte) (int, error)

// countTextItems is the ItemCounter for JSON, YAML, CSV and forms. It counts the characters that part values,
// inside strings too, so it errs on the high side.
func countTextItems(body []byte) (int, error) {
	items := 0
	for _, mark := range []byte(",;&\n{[") {
		items += bytes.Count(body, []byte{mark})
	}
	return items, nil
}

func decodingCost(body []byte, items int) int64 {
	return int64(len(body))*copiesOfBody + int64(items)*bytesPerItem
}
