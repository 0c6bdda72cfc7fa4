package wire

import (
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
)

// While another request waits for its memory, a sender must deliver paceBytes in each paceInterval.
// That is a third of the speed that the largest upload needs in any case.
const (
	paceBytes    = 128 << 10
	paceInterval = 3 * time.Second
)

var errTooSlow = problem.New(problem.Unavailable, "overloaded",
	"the body came too slowly while other requests were waiting; try again").After(time.Second)

// pacedReader reads a body for which memory is reserved. It cuts off a slow sender if that memory is wanted.
type pacedReader struct {
	body     io.Reader
	received atomic.Int64 // since the last check
	finished chan struct{}
	tooSlow  chan bool
}

// keepPace starts to watch a body. The caller must call stop.
func keepPace(w http.ResponseWriter, body io.Reader, reserved *reservation) *pacedReader {
	p := &pacedReader{body: body, finished: make(chan struct{}), tooSlow: make(chan bool)}
	go func() { p.tooSlow <- p.watch(w, reserved) }()
	return p
}

func (p *pacedReader) Read(buffer []byte) (int, error) {
	n, err := p.body.Read(buffer)
	p.received.Add(int64(n))
	return n, err
}

// watch reports whether it has cut the sender off. A deadline in the past ends the read that is blocked.
func (p *pacedReader) watch(w http.ResponseWriter, reserved *reservation) bool {
	for {
		select {
		case <-p.finished:
			return false
		case <-time.After(paceInterval):
		}
		if p.received.Swap(0) < paceBytes && reserved.isWanted() {
			return http.NewResponseController(w).SetReadDeadline(time.Unix(1, 0)) == nil
		}
	}
}

// stop ends the watch, and reports whether the sender was cut off.
func (p *pacedReader) stop() (tooSlow bool) {
	close(p.finished)
	return <-p.tooSlow
}
