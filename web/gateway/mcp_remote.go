package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// mostResumptions is how often the SDK may ask for the rest of a broken stream. That does not send the call again.
const mostResumptions = 2

// remoteServer is an MCP server at a URL. Its session opens at the first call, and again after it has ended.
type remoteServer struct {
	link *link
	log  *slog.Logger
	// opening is a lock that a context can give up on. It guards current.
	opening chan struct{}
	current *mcpSession
	closing sync.WaitGroup
}

func newRemoteServer(l *link, log *slog.Logger) *remoteServer {
	return &remoteServer{link: l, log: log, opening: make(chan struct{}, 1)}
}

// session checks with a ping that the server still knows the session. To learn that from the call itself would cost
// the agent a failure, since a call is not sent twice.
func (r *remoteServer) session(ctx context.Context) (*mcpSession, error) {
	session, isNew, err := r.replace(ctx, nil)
	if err != nil || isNew || session.client.ID() == "" {
		return session, err
	}
	err = session.client.Ping(ctx, nil)
	refused, hasStatus := errors.AsType[*statusError](err)
	forgotten := hasStatus && (refused.status == http.StatusNotFound || refused.status == http.StatusBadRequest)
	if forgotten || session.hasEnded() {
		session, _, err = r.replace(ctx, session)
		return session, err
	}
	return session, nil
}

// replace returns the current session, after it has opened a new one in place of one that is stale or has ended.
func (r *remoteServer) replace(ctx context.Context, stale *mcpSession) (session *mcpSession, isNew bool, err error) {
	unlock, err := acquireLock(ctx, r.opening)
	if err != nil {
		return nil, false, safeError(err)
	}
	defer unlock()
	if r.current != nil && r.current != stale && !r.current.hasEnded() {
		return r.current, false, nil
	}
	r.dropCurrent()
	session = newMCPSession(r.link, r.log)
	transport := &sdk.StreamableClientTransport{
		Endpoint:             r.link.URL,
		HTTPClient:           &http.Client{Transport: sessionTransport{session}},
		MaxRetries:           mostResumptions,
		MaxEventSize:         -1, // The SDK's limit would end the session, so sessionTransport has its own.
		DisableStandaloneSSE: true,
	}
	if err := session.open(ctx, transport, ""); err != nil {
		return nil, false, r.link.noteMCPFailure(err)
	}
	r.current = session
	return session, true, nil
}

// dropCurrent closes the session in the background, since that waits for its calls.
func (r *remoteServer) dropCurrent() {
	if old := r.current; old != nil {
		r.closing.Go(func() { _ = old.client.Close() })
	}
	r.current = nil
}

func (r *remoteServer) close() {
	r.dropCurrent()
	r.closing.Wait()
}

// sessionTransport carries a session's requests over its link.
//
// The SDK ends a whole session, with every agent's calls, for one error status or one body that breaks off. For an
// error of the transport it fails only that request. So both become such errors here, and so does a redirect.
type sessionTransport struct{ session *mcpSession }

func (t sessionTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	// The tap hides the agreed revision from the SDK's transport.
	if revision, agreed := t.session.revision.Load().(string); agreed {
		r.Header.Set(mcpVersionHeader, revision)
	}
	send := t.session.link.RoundTrip
	if watched, found := watchedCallOf(r.Context()); found && watched.hasEffect {
		send = t.session.link.sendOnce
	}
	answer, err := send(r)
	if err != nil {
		return nil, err
	}
	succeeded := answer.StatusCode/100 == 2
	mediaType, _, _ := mime.ParseMediaType(answer.Header.Get("Content-Type"))
	if succeeded && mediaType == "text/event-stream" {
		answer.Body = newBoundedEvents(answer.Body, t.session.log)
		return answer, nil
	}
	body, err := readMessage(answer.Body, t.session.log)
	if !succeeded {
		return nil, &statusError{status: answer.StatusCode, message: t.session.link.secrets.hideInText(errorIn(body))}
	}
	if err != nil {
		return nil, &sendError{cause: err, connected: true}
	}
	answer.Body = io.NopCloser(bytes.NewReader(body))
	return answer, nil
}

func readMessage(body io.ReadCloser, log *slog.Logger) ([]byte, error) {
	defer body.Close()
	var buffer messageBuffer
	size, err := io.Copy(&buffer, body)
	if err != nil {
		return nil, err
	}
	message := buffer.message(log)
	if message == nil && size > maxMessage {
		return nil, errMessageTooLarge
	}
	return message, nil
}

// errorIn finds the message of a JSON-RPC error. It is empty for any other body.
func errorIn(body []byte) string {
	var response struct {
		Error struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	_ = json.Unmarshal(body, &response)
	return response.Error.Message
}

// statusError is an HTTP answer that is no success. Its text and its message hold no secret.
type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string {
	switch {
	case e.status == http.StatusUnauthorized:
		return "it did not accept the credentials"
	case !isErrorOrSuccess(e.status):
		return fmt.Sprintf("it sent status %d, and Sluice follows no redirect", e.status)
	default:
		return fmt.Sprintf("it answered with status %d", e.status)
	}
}
