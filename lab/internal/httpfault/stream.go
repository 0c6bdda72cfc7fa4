package httpfault

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"strings"

	"github.com/sluice-console/sluice/queue/report/plan"
)

// eventEndings are the blank lines that end a server-sent event.
var eventEndings = []string{"\n\n", "\r\n\r\n", "\r\r"}

func (i *Injector) cutStream(request *http.Request, forward Forward) (*http.Response, error) {
	response, err := forward(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return response, nil
	}
	events := bufio.NewScanner(response.Body)
	events.Buffer(nil, maxBody)
	events.Split(after("\n"))
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		events.Split(after(eventEndings...))
	}
	quietly := i.fault.Cut == plan.BetweenEvents
	if quietly { // A stated length would give the cut away.
		response.ContentLength = -1
		response.Header.Del("Content-Length")
	}
	response.Body = &cutBody{
		Closer:  response.Body,
		events:  events,
		whole:   i.fault.AfterEvents,
		quietly: quietly,
		cutting: func() { i.prove("stream_cut") },
	}
	return response, nil
}

// after splits a stream after the first of the endings, and keeps them.
func after(endings ...string) bufio.SplitFunc {
	return func(data []byte, atEOF bool) (int, []byte, error) {
		end := len(data) + 1
		for _, ending := range endings {
			if at := bytes.Index(data, []byte(ending)); at >= 0 {
				end = min(end, at+len(ending))
			}
		}
		if end > len(data) && (!atEOF || len(data) == 0) {
			return 0, nil, nil
		}
		end = min(end, len(data))
		return end, data[:end], nil
	}
}

// cutBody passes some whole events, then half of the next, and then breaks.
// A stream that ends first is left alone, so the fault has not fired.
type cutBody struct {
	io.Closer
	events  *bufio.Scanner
	whole   int
	quietly bool // It ends after the whole events, as if that were all.
	pending []byte
	cutting func()
}

func (b *cutBody) Read(into []byte) (int, error) {
	if len(b.pending) == 0 {
		if err := b.next(); err != nil {
			return 0, err
		}
	}
	n := copy(into, b.pending)
	b.pending = b.pending[n:]
	return n, nil
}

func (b *cutBody) next() error {
	if b.whole < 0 && b.quietly {
		return io.EOF
	}
	if b.whole < 0 {
		return errDrop
	}
	if !b.events.Scan() {
		if err := b.events.Err(); err != nil {
			return err
		}
		return io.EOF
	}
	event := b.events.Bytes()
	b.whole--
	if b.whole >= 0 {
		b.pending = event
		return nil
	}
	b.cutting()
	if b.quietly {
		return io.EOF
	}
	b.pending = event[:len(bytes.TrimRight(event, "\r\n"))/2]
	return nil
}
