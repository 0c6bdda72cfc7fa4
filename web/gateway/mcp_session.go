package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/words"
)

const (
	mostTools = 5000
	mostPages = 500
)

// mcpSession is the gateway's session with an MCP server.
type mcpSession struct {
	link   *link
	log    *slog.Logger
	client *sdk.ClientSession
	tap    *tap
	// revision holds the revision that initialize agreed on, as a string. The newer revision has no initialize.
	revision atomic.Value
	// unanswered has a signal in it once a request has been given up with no answer.
	unanswered chan struct{}

	// listing is a lock that a context can give up on. It guards the fields below.
	listing  chan struct{}
	tools    []*sdk.Tool
	listedAt time.Time
	warned   map[string]bool
}

func newMCPSession(l *link, log *slog.Logger) *mcpSession {
	return &mcpSession{
		link:       l,
		log:        log,
		unanswered: make(chan struct{}, 1),
		listing:    make(chan struct{}, 1),
		warned:     map[string]bool{},
	}
}

// open greets the server. With no revision, it tries the newer one and then the older.
func (s *mcpSession) open(ctx context.Context, transport sdk.Transport, revision string) (err error) {
	client := sdk.NewClient(&sdk.Implementation{Name: "sluice", Version: "1"}, &sdk.ClientOptions{
		// The server is offered no roots, sampling or elicitation.
		Capabilities: &sdk.ClientCapabilities{},
		// Otherwise the SDK would send a call again when the server asks for more input.
		MultiRoundTrip: &sdk.MultiRoundTripOptions{Disabled: true},
	})
	client.AddSendingMiddleware(s.watchResults)
	s.tap = newTap(transport)
	s.client, err = client.Connect(ctx, s.tap, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	return err
}

// watchResults sees each result before the rest of the SDK does.
func (s *mcpSession) watchResults(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, asked sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, asked)
		if err != nil && ctx.Err() != nil && method != methodPing {
			select {
			case s.unanswered <- struct{}{}:
			default: // A signal is already waiting.
			}
		}
		switch result := result.(type) {
		case *sdk.InitializeResult:
			s.revision.Store(result.ProtocolVersion)
		case *sdk.ListToolsResult:
			result.TTLMs = 0 // The SDK must not answer from its cache.
			result.Tools = slices.DeleteFunc(result.Tools, func(tool *sdk.Tool) bool { return tool == nil })
		}
		return result, err
	}
}

const methodPing = "ping"

// isStuck pings the server, and reports whether it then sent nothing at all for the upstream's whole timeout.
// Any message is a sign of life, even an error or the answer to another call.
func (s *mcpSession) isStuck(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, s.link.Timeout.Std())
	defer cancel()
	heard := s.tap.heard.Load()
	err := s.client.Ping(ctx, nil)
	return errors.Is(err, context.DeadlineExceeded) && s.tap.heard.Load() == heard
}

func (s *mcpSession) hasEnded() bool {
	select {
	case <-s.tap.ended:
		return true
	default:
		return false
	}
}

// acquireLock takes a lock that is a channel with room for one. The function that frees it may be called twice.
func acquireLock(ctx context.Context, lock chan struct{}) (unlock func(), err error) {
	select {
	case lock <- struct{}{}:
		return sync.OnceFunc(func() { <-lock }), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// listTools asks the server for its tools. Callers that wait together share one answer, which they must not change.
// The text of an error is safe to show.
func (s *mcpSession) listTools(ctx context.Context) ([]*sdk.Tool, error) {
	asked := time.Now()
	return s.toolsUnless(ctx, func() bool { return s.listedAt.After(asked) })
}

// offers reports whether the server has a tool. It asks the server only if the last list did not have it.
func (s *mcpSession) offers(ctx context.Context, name string) (bool, error) {
	tools, err := s.toolsUnless(ctx, func() bool { return hasTool(s.tools, name) })
	return hasTool(tools, name), err
}

func (s *mcpSession) toolsUnless(ctx context.Context, lastWillDo func() bool) ([]*sdk.Tool, error) {
	unlock, err := acquireLock(ctx, s.listing)
	if err != nil {
		return nil, safeError(err)
	}
	defer unlock()
	if lastWillDo() {
		return s.tools, nil
	}
	started := time.Now()
	s.tools, err = s.fetchTools(ctx)
	if err != nil {
		s.listedAt = time.Time{}
		return nil, s.link.noteMCPFailure(err)
	}
	s.listedAt = started
	s.link.health.noteSuccess()
	return s.tools, nil
}

var errTooManyTools = fmt.Errorf("it lists more than %d tools, or more than %d pages of them", mostTools, mostPages)

func (s *mcpSession) fetchTools(ctx context.Context) ([]*sdk.Tool, error) {
	var tools []*sdk.Tool
	cursor := ""
	for range mostPages {
		page, err := s.client.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		if len(tools)+len(page.Tools) > mostTools {
			break
		}
		for _, vendors := range page.Tools {
			tool, err := s.link.offeredTool(vendors)
			if err != nil {
				s.warnOnce(vendors.Name, err)
				continue
			}
			tools = append(tools, tool)
		}
		cursor = page.NextCursor
		if cursor == "" {
			return tools, nil
		}
	}
	return nil, errTooManyTools
}

func (s *mcpSession) warnOnce(tool string, cause error) {
	tool = words.Clip(s.link.secrets.hideInText(tool), 200)
	if !s.warned[tool] && len(s.warned) < mostTools {
		s.warned[tool] = true
		s.log.Warn("a tool of an MCP server is not passed on", "tool", tool, "error", cause)
	}
}

// toolAnswer is a tool's result as the server wrote it, secrets included.
type toolAnswer struct {
	result json.RawMessage
	// tooLarge is true if the result must not be passed on. It may then be only an outline.
	tooLarge bool
}

// callTool sends one call. An error of JSON-RPC becomes a result that is marked as an error, since servers use either
// for a tool that has failed.
// The text of an error is not safe to show.
func (s *mcpSession) callTool(
	ctx context.Context, name string, args json.RawMessage, hasEffect bool,
) (toolAnswer, error) {
	// The SDK finds the headers that a tool wants in its last list, which it forgets while it fetches the next.
	unlock, err := acquireLock(ctx, s.listing)
	if err != nil {
		return toolAnswer{}, &sendError{cause: err}
	}
	defer unlock()
	watched := &watchedCall{hasEffect: hasEffect, beforeWrite: unlock}
	defer s.tap.forget(watched)

	_, err = s.client.CallTool(watched.attach(ctx), &sdk.CallToolParams{Name: name, Arguments: args})
	response := watched.response.Load()
	switch {
	case !watched.written:
		return toolAnswer{}, &sendError{cause: err}
	case watched.writeErr != nil:
		return toolAnswer{}, watched.writeErr
	case response == nil:
		return toolAnswer{}, err
	default:
		return toolAnswerOf(response)
	}
}

func toolAnswerOf(response *jsonrpc.Response) (toolAnswer, error) {
	result := response.Result
	servers, isServers := errors.AsType[*jsonrpc.Error](response.Error)
	switch {
	case isServers && servers.Code == codeTooLarge:
		return toolAnswer{result: servers.Data, tooLarge: true}, nil
	case isServers:
		text := fmt.Sprintf("MCP error %d: %s", servers.Code, servers.Message)
		result, _ = exactjson.Marshal(errorResult(text)) // It is plain data.
	case response.Error != nil:
		return toolAnswer{}, response.Error // The SDK makes up such a response when a stream ends without one.
	}
	return toolAnswer{result: result, tooLarge: len(result) > maxAnswer}, nil
}

// describeMCPFailure is describeFailure for the errors of a session.
func describeMCPFailure(err error) string {
	if refused, ok := errors.AsType[*statusError](err); ok {
		return refused.Error()
	}
	if errors.Is(err, errTooManyTools) {
		return errTooManyTools.Error()
	}
	servers, isServers := errors.AsType[*jsonrpc.Error](err)
	if errors.Is(err, errMessageTooLarge) || (isServers && servers.Code == codeTooLarge) {
		return errMessageTooLarge.Error()
	}
	if _, notAnswered := errors.AsType[*sendError](err); isServers && !notAnswered {
		return fmt.Sprintf("it gave MCP error %d", servers.Code)
	}
	return describeFailure(err)
}

// safeError replaces an error whose text may quote the URL or the server.
func safeError(err error) error { return errors.New(describeMCPFailure(err)) }

// noteMCPFailure records an error in the link's health, unless the caller caused it, and returns its safe form.
func (l *link) noteMCPFailure(err error) error {
	if !errors.Is(err, context.Canceled) {
		l.health.noteFailure(describeMCPFailure(err))
	}
	return safeError(err)
}
