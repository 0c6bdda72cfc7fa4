package httpfault

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"strings"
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
	response.Body = &cutBody{
		Closer:  response.Body,
		events:  events,
		whole:   i.fault.AfterEvents,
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
	if b.whole < 0 {
		return errDrop
	}
	if !b.events.Scan() {
		if err := b.events.Err(); err != nil {
			return err
		}
		return io.EOF
	}
	b.pending = b.events.Bytes()
	b.whole--
	if b.whole < 0 {
		b.pending = b.pending[:len(bytes.TrimRight(b.pending, "\r\n"))/2]
		b.cutting()
	}
	return nil
}
