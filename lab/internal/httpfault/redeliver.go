package httpfault

import (
	"bytes"
	"io"
	"net/http"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/queue/report/plan"
)

const defaultLateness = duration.Duration(250 * time.Millisecond)

// redeliver sends the far side an exact copy of a request, as a queue or a webhook sender may.
func (i *Injector) redeliver(request *http.Request, forward Forward) (*http.Response, error) {
	body, err := readAll(request.Body)
	if err != nil {
		return nil, err
	}
	original, duplicate := i.withBody(request, body), i.withBody(request, body)
	if i.fault.Redelivery == plan.Concurrent {
		i.working.Go(func() { i.deliver(duplicate, forward) })
		return forward(original)
	}
	response, _, err := exchange(original, forward)
	if err != nil {
		return response, err
	}
	i.working.Go(func() {
		if i.awaitMoment() {
			i.deliver(duplicate, forward)
		}
	})
	return response, nil
}

func (i *Injector) withBody(request *http.Request, body []byte) *http.Request {
	clone := request.Clone(i.life)
	clone.Body = nil
	clone.ContentLength = int64(len(body))
	clone.TransferEncoding = nil
	if len(body) > 0 {
		clone.Body = io.NopCloser(bytes.NewReader(body))
	}
	return clone
}

// awaitMoment waits until the copy is due, and restarts the receiver if the fault asks for that.
// It reports whether the copy should be sent.
func (i *Injector) awaitMoment() bool {
	if !i.pause(i.life, i.fault.Delay.Or(defaultLateness)) {
		return false
	}
	if i.fault.Redelivery == plan.AfterRestart {
		return i.hooks.Restart() == nil
	}
	return true
}

// deliver counts a redelivery only if the far side answered it.
func (i *Injector) deliver(duplicate *http.Request, forward Forward) {
	if !i.hooks.Admit() {
		return
	}
	i.hooks.Fired()
	if response, err := forward(duplicate); err == nil {
		defer response.Body.Close()
		_, _ = io.Copy(io.Discard, response.Body) // only that it has finished matters
		i.prove("redelivered")
	}
}
