package wire

import (
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
)

// While another request waits for its memory, a caller must send or take paceBytes in each paceInterval.
// That is a third of the speed that the largest upload needs in any case.
const (
	paceBytes    = 128 << 10
	paceInterval = 3 * time.Second
)

var errTooSlow = problem.New(problem.Unavailable, "overloaded",
	"the body came too slowly while other requests were waiting; try again").After(time.Second)

// longAgo is a deadline that ends a blocked read or write at once.
var longAgo = time.Unix(1, 0)

// watch calls cutOff after each paceInterval, until it returns true or stop is called.
// stop reports whether it has returned true. The caller must call stop once.
func watch(cutOff func() bool) (stop func() bool) {
	finished := make(chan struct{})
	wasCut := make(chan bool, 1)
	go func() {
		defer close(wasCut)
		for {
			select {
			case <-finished:
				return
			case <-time.After(paceInterval):
			}
			if cutOff() {
				wasCut <- true
				return
			}
		}
	}()
	return func() bool {
		close(finished)
		return <-wasCut
	}
}

// pacedReader reads a body for which memory is reserved.
type pacedReader struct {
	io.Reader
	exchange *Exchange
	received atomic.Int64 // since the last check
}

func (p *pacedReader) Read(buffer []byte) (int, error) {
	n, err := p.Reader.Read(buffer)
	p.received.Add(int64(n))
	return n, err
}

// cutOffIfSlow ends the reading if too little has come since the last call, and the memory is wanted.
func (p *pacedReader) cutOffIfSlow() bool {
	if p.received.Swap(0) >= paceBytes || !p.exchange.body.isWanted() {
		return false
	}
	return http.NewResponseController(p.exchange.response).SetReadDeadline(longAgo) == nil
}

// Pace returns the writer to answer through in place of w.
// It lets the exchange cut off a slow caller whose memory other requests are waiting for.
func (e *Exchange) Pace(w http.ResponseWriter) http.ResponseWriter {
	e.response = w
	return pacedWriter{w, e}
}

type pacedWriter struct {
	http.ResponseWriter
	exchange *Exchange
}

// Unwrap lets an http.ResponseController reach the connection.
func (w pacedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w pacedWriter) Write(data []byte) (int, error) {
	if w.exchange.body == nil && w.exchange.answer == nil {
		return w.ResponseWriter.Write(data)
	}
	written := 0
	for piece := range slices.Chunk(data, paceBytes) {
		stop := watch(w.cutOffIfWanted)
		n, err := w.ResponseWriter.Write(piece)
		stop()
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func (w pacedWriter) cutOffIfWanted() bool {
	if !w.exchange.body.isWanted() && !w.exchange.answer.isWanted() {
		return false
	}
	return http.NewResponseController(w.ResponseWriter).SetWriteDeadline(longAgo) == nil
}
