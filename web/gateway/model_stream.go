package gateway

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tmaxmax/go-sse"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/web/gateway/meter"
)

const (
	// maxEvent is large because the last event of a response repeats all of it, images too.
	maxEvent = 16 << 20
	// keepAliveAfter is how long a caller hears nothing while the vendor sends only comments, which are not events.
	keepAliveAfter = 5 * time.Second
	// drainTime is how long a vendor has to end its answer after the last event, so that the connection can be kept.
	drainTime = 250 * time.Millisecond
)

// relayStream passes on a stream of server-sent events as they come.
//
// A stream that ends without its format's last event was cut, however politely its connection closed. Vendors' clients
// take any clean end for a whole answer, so the caller then gets an error event, and a broken connection after it.
func (c *modelCall) relayStream(ctx context.Context, answer *http.Response, ignoreCaller func() bool) error {
	c.w.Header().Set("X-Accel-Buffering", "no") // Otherwise an nginx in front of Sluice would hold the events back.
	beginAnswer(c.w, answer.StatusCode, answer.Header)
	s := &eventStream{call: c, vendor: answer.Body, unflushed: true}
	last, err := s.passUntilLast()
	if err != nil {
		refusal := c.endUnanswered(ctx, err)
		_ = s.end(errorEvent(refusal)) // The connection is cut next in any case.
		return refusal
	}

	ignoreCaller()
	cause := gate.NoUsage
	if c.tally.Failed() {
		cause = gate.BrokeOff
	}
	c.settle(ctx, cause)
	_ = s.end(last) // If the caller has gone, nobody is left to tell.
	c.patience.Reset(drainTime)
	_, _ = io.Copy(io.Discard, answer.Body)
	return nil
}

// eventStream carries events from a vendor to a caller.
type eventStream struct {
	call   *modelCall
	vendor io.Reader

	// ended is true once the vendor's answer has ended cleanly.
	ended     bool
	lastID    string
	unflushed bool
	flushedAt time.Time
}

// passUntilLast passes on every event but the last, which it returns.
//
// Some servers leave out the blank line after the last event, so one is added. Any other event that needs it may have
// been cut short, and is not passed on.
func (s *eventStream) passUntilLast() (sse.Event, error) {
	stream := io.MultiReader(s, strings.NewReader("\n\n"))
	for event, err := range sse.Read(stream, &sse.ReadConfig{MaxEventSize: maxEvent}) {
		if err != nil {
			return sse.Event{}, err
		}
		switch s.call.tally.Event([]byte(event.Data)) {
		case meter.Last:
			return event, nil
		case meter.Pass:
			if s.ended {
				return sse.Event{}, io.ErrUnexpectedEOF
			}
			if err := s.write(event); err != nil {
				return sse.Event{}, errCallerLeft
			}
		case meter.Hide:
		}
	}
	return sse.Event{}, io.ErrUnexpectedEOF
}

// Read waits for more from the vendor. It first sends the caller what has been written, so no event is delayed, and
// events that arrived together leave together.
//
// The upstream's timeout starts afresh here. So it bounds the vendor's silence, and not the length of the stream.
func (s *eventStream) Read(buffer []byte) (int, error) {
	if !s.unflushed && time.Since(s.flushedAt) > keepAliveAfter {
		_, _ = io.WriteString(s.call.w, ":\n\n") // If this fails, so does the flush.
		s.unflushed = true
	}
	if err := s.flush(); err != nil {
		return 0, errCallerLeft
	}
	s.call.patience.Reset(s.call.link.Timeout.Std())
	defer s.call.patience.Stop()
	count, err := s.vendor.Read(buffer)
	if count > 0 && errors.Is(err, io.EOF) {
		return count, nil // These bytes may hold whole events. The next call reports the end.
	}
	s.ended = errors.Is(err, io.EOF)
	return count, err
}

func (s *eventStream) write(event sse.Event) error {
	// The reader has split the stream at its line breaks, so a type or an ID has none, and these calls cannot panic.
	var message sse.Message
	if event.Type != "" {
		message.Type = sse.Type(event.Type)
	}
	if event.LastEventID != s.lastID {
		message.ID = sse.ID(event.LastEventID)
		s.lastID = event.LastEventID
	}
	message.AppendData(event.Data)
	s.unflushed = true
	_, err := message.WriteTo(s.call.w)
	return err
}

func (s *eventStream) flush() error {
	if !s.unflushed {
		return nil
	}
	s.unflushed = false
	s.flushedAt = time.Now()
	return http.NewResponseController(s.call.w).Flush()
}

func (s *eventStream) end(last sse.Event) error {
	if err := s.write(last); err != nil {
		return err
	}
	return s.flush()
}

// errorEvent words an error so that the clients of both vendors raise it.
func errorEvent(err error) sse.Event {
	detail := map[string]string{"type": "sluice_error", "code": "upstream_failed", "message": err.Error()}
	data, _ := exactjson.Marshal(map[string]any{"type": "error", "error": detail}) // Strings always encode.
	return sse.Event{Type: "error", Data: string(data)}
}
