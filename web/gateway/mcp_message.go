package gateway

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tmaxmax/go-sse"
)

// All agents share a session with an MCP server, so one overlong message must not end it. Such a message is read to its
// end, but only its outline is kept. If it is a response, an error with codeTooLarge takes its place, whose data is the
// outline of the result. That still says whether a tool succeeded. Any other overlong message is dropped.

const (
	// maxMessage is the most that is kept of one message from an MCP server.
	maxMessage = 16 << 20
	// codeTooLarge is Sluice's own, outside the range that JSON-RPC reserves.
	codeTooLarge = -31413
)

var errMessageTooLarge = fmt.Errorf("it sent a message of more than %d MiB", maxMessage>>20)

// messageBuffer collects one message, of any size, in bounded memory.
type messageBuffer struct {
	whole bytes.Buffer
	// outline takes the place of whole once the message has passed maxMessage.
	outline *outline
}

func (b *messageBuffer) Write(data []byte) (int, error) {
	if b.outline == nil && b.whole.Len()+len(data) > maxMessage {
		b.outline = &outline{}
		b.outline.add(b.whole.Bytes())
		b.whole = bytes.Buffer{}
	}
	if b.outline == nil {
		return b.whole.Write(data)
	}
	b.outline.add(data)
	return len(data), nil
}

// addLine reads one line with its end, and reports whether it was blank.
func (b *messageBuffer) addLine(lines *bufio.Reader) (blank bool, err error) {
	blank = true
	for {
		piece, err := lines.ReadSlice('\n')
		blank = blank && len(bytes.TrimRight(piece, "\r\n")) == 0
		_, _ = b.Write(piece) // It never fails.
		if !errors.Is(err, bufio.ErrBufferFull) {
			return blank, err
		}
	}
}

// message returns the message, or what stands in for an overlong one. It is nil for one that is dropped.
func (b *messageBuffer) message(log *slog.Logger) []byte {
	if b.outline == nil {
		return b.whole.Bytes()
	}
	return standInFor(b.outline.text, log)
}

// event is message for a buffer that holds a server-sent event.
func (b *messageBuffer) event(log *slog.Logger) []byte {
	if b.outline == nil {
		return b.whole.Bytes()
	}
	var data string
	for event := range sse.Read(bytes.NewReader(append(b.outline.text, "\n\n"...)), nil) {
		data += event.Data
	}
	standIn := standInFor([]byte(data), log)
	if standIn == nil {
		return nil
	}
	return fmt.Appendf(nil, "data: %s\n\n", standIn)
}

// standInFor returns nil unless it is given the outline of a response.
func standInFor(outlined []byte, log *slog.Logger) []byte {
	message, _ := jsonrpc.DecodeMessage(outlined) // What cannot be read is no response.
	response, isResponse := message.(*jsonrpc.Response)
	log.Warn("an MCP server sent a message that is too large, so its content was dropped",
		"most_bytes", maxMessage, "is_response", isResponse)
	if !isResponse {
		return nil
	}
	tooLarge := &jsonrpc.Error{Code: codeTooLarge, Message: errMessageTooLarge.Error(), Data: response.Result}
	if response.Error != nil {
		tooLarge.Data = json.RawMessage(`{"isError":true}`)
	}
	standIn, _ := jsonrpc.EncodeMessage(&jsonrpc.Response{ID: response.ID, Error: tooLarge}) // It was read as JSON.
	return standIn
}

// boundedEvents is a stream of server-sent events in which none is longer than maxMessage.
type boundedEvents struct {
	io.Closer
	lines  *bufio.Reader
	log    *slog.Logger
	unread bytes.Reader
	err    error
}

func newBoundedEvents(body io.ReadCloser, log *slog.Logger) *boundedEvents {
	return &boundedEvents{Closer: body, lines: bufio.NewReader(body), log: log}
}

func (e *boundedEvents) Read(buffer []byte) (int, error) {
	for e.unread.Len() == 0 {
		if e.err != nil {
			return 0, e.err
		}
		var next messageBuffer
		for ended := false; !ended && e.err == nil; {
			ended, e.err = next.addLine(e.lines)
		}
		e.unread.Reset(next.event(e.log))
	}
	return e.unread.Read(buffer)
}
