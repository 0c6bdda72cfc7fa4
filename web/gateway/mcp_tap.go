package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// watchedCall is what a tap has seen of one call of a tool.
type watchedCall struct {
	hasEffect   bool
	beforeWrite func()

	// The SDK writes in the caller's goroutine, so these need no lock.
	id       jsonrpc.ID
	written  bool
	writeErr error

	response atomic.Pointer[jsonrpc.Response]
}

type watchedCallKey struct{}

func (w *watchedCall) attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, watchedCallKey{}, w)
}

func watchedCallOf(ctx context.Context) (watched *watchedCall, found bool) {
	watched, found = ctx.Value(watchedCallKey{}).(*watchedCall)
	return watched, found
}

// tap sits between the SDK's client and its connection, and gives three things that the client does not.
// It knows whether a call was written, which tells a failure from an unknown outcome. It lets a call be written only
// once, whatever the SDK does. And it keeps the response's own bytes.
type tap struct {
	sdk.Connection
	transport sdk.Transport
	calls     sync.Map // The key is a jsonrpc.ID, and the value a *watchedCall.

	// heard counts the messages that the server has sent.
	heard atomic.Int64

	// ended is closed once nothing more can be read.
	ended chan struct{}
	end   func()
}

func newTap(transport sdk.Transport) *tap {
	ended := make(chan struct{})
	return &tap{transport: transport, ended: ended, end: sync.OnceFunc(func() { close(ended) })}
}

func (t *tap) Connect(ctx context.Context) (connection sdk.Connection, err error) {
	t.Connection, err = t.transport.Connect(ctx)
	return t, err
}

func (t *tap) Write(ctx context.Context, message jsonrpc.Message) error {
	outbound, isRequest := message.(*jsonrpc.Request)
	watched, found := watchedCallOf(ctx)
	if !isRequest || !found || outbound.Method != methodCallTool {
		return t.Connection.Write(ctx, message)
	}
	if watched.written {
		return errors.New("a call of a tool is sent only once")
	}
	watched.beforeWrite()
	watched.id, watched.written = outbound.ID, true
	t.calls.Store(outbound.ID, watched)
	watched.writeErr = t.Connection.Write(ctx, message)
	return watched.writeErr
}

func (t *tap) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := t.Connection.Read(ctx)
	if err != nil {
		t.end()
		return nil, err
	}
	t.heard.Add(1)
	response, isResponse := message.(*jsonrpc.Response)
	if !isResponse {
		return message, nil
	}
	watched, found := t.calls.LoadAndDelete(response.ID)
	if !found {
		return message, nil
	}
	watched.(*watchedCall).response.Store(response)
	// The SDK needs only to know that the call is over.
	return &jsonrpc.Response{ID: response.ID, Result: json.RawMessage("{}")}, nil
}

func (t *tap) forget(watched *watchedCall) { t.calls.Delete(watched.id) }
