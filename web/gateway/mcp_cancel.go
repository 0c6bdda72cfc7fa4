package gateway

import (
	"context"
	"encoding/json"
	"maps"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/words"
)

// A cancellation travels on a connection of its own, so it can overtake the request that it names.
const (
	earlyCancelLife  = time.Minute
	mostEarlyCancels = 4096
)

// mcpClient is whoever may cancel a request. The session is empty for a client that sends none.
type mcpClient struct{ token, session string }

func clientOf(r *request) mcpClient {
	return mcpClient{token: r.actor.TokenID, session: words.Clip(r.Header.Get(mcpSessionHeader), check.MaxKey)}
}

type requestName struct {
	client mcpClient
	id     jsonrpc.ID
}

// openRequests holds the tool calls that this process is serving. A client of the older revision that gives up on a
// call leaves its connection open, and says so in another request, which must end the call's context.
//
// Clients that share a token and send no session may use the same ID at once. A cancellation then ends all of those
// calls: one that is ended by mistake can be made again, but one that is sent by mistake cannot be taken back.
type openRequests struct {
	mu    sync.Mutex
	calls map[*context.CancelFunc]requestName
	early map[requestName]time.Time
}

// add registers a call until forget is called. It cancels the call at once if its cancellation came first.
func (o *openRequests) add(client mcpClient, id jsonrpc.ID, cancel context.CancelFunc) (forget func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	name := requestName{client, id}
	if at, found := o.early[name]; found && time.Since(at) < earlyCancelLife {
		delete(o.early, name)
		cancel()
	}
	if o.calls == nil {
		o.calls = map[*context.CancelFunc]requestName{}
	}
	o.calls[&cancel] = name
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		delete(o.calls, &cancel)
	}
}

func (o *openRequests) cancel(client mcpClient, id jsonrpc.ID) {
	o.mu.Lock()
	defer o.mu.Unlock()
	name, found := requestName{client, id}, false
	for cancel, open := range o.calls {
		if open == name {
			(*cancel)()
			found = true
		}
	}
	// Only within a session is an ID sure not to be used again.
	if !found && client.session != "" {
		o.remember(name)
	}
}

func (o *openRequests) remember(name requestName) {
	if o.early == nil {
		o.early = map[requestName]time.Time{}
	}
	maps.DeleteFunc(o.early, func(_ requestName, at time.Time) bool { return time.Since(at) >= earlyCancelLife })
	text, _ := name.id.Raw().(string)
	if len(o.early) < mostEarlyCancels && len(text) <= check.MaxKey {
		o.early[name] = time.Now()
	}
}

// cancelAll ends the calls of a client that has ended its session.
func (o *openRequests) cancelAll(client mcpClient) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for cancel, open := range o.calls {
		if open.client == client {
			(*cancel)()
		}
	}
}

// cancelledID reads which request a cancellation names. A malformed one gives the zero ID, which no call has.
func cancelledID(notification *jsonrpc.Request) jsonrpc.ID {
	var params struct {
		RequestID any `json:"requestId"`
	}
	_ = json.Unmarshal(notification.Params, &params)
	id, _ := jsonrpc.MakeID(params.RequestID)
	return id
}
