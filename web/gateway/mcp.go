package gateway

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/web/wire"
)

const (
	mcpSessionHeader = "Mcp-Session-Id"
	mcpVersionHeader = "Mcp-Protocol-Version"

	// The older revision of MCP has sessions, and cancels a request by a notification. The newer one has no
	// sessions, and cancels by hanging up. Revisions are dates, so they compare as text.
	olderRevision = "2025-11-25"
	newerRevision = "2026-07-28"

	methodListTools = "tools/list"
	methodCallTool  = "tools/call"
)

const mcpInstructions = "Calls to these tools go through Sluice, where a person may have to approve them first. " +
	"If a call fails with approval_pending, it has not been made: call the tool again with the same arguments."

// mcpHandler serves an upstream of the kind mcp. To agents it is an MCP server that has only tools and keeps no
// sessions. To the vendor it is one MCP client, which all agents share.
type mcpHandler struct {
	g         *Gateway
	vendor    mcpVendor
	transport http.Handler
	open      openRequests
}

// mcpVendor is a way to reach an MCP server.
type mcpVendor interface {
	// session returns a session that is alive as far as anybody can tell. The text of an error is safe to show.
	session(ctx context.Context) (*mcpSession, error)
	close()
}

func newMCPHandler(g *Gateway, l *link) *mcpHandler {
	h := &mcpHandler{g: g}
	log := g.q.Store.Logger().With("upstream", l.Name)
	if l.URL != "" {
		h.vendor = newRemoteServer(l, log)
	} else {
		h.vendor = superviseProgram(g.lifetime, l, log)
	}
	server := sdk.NewServer(&sdk.Implementation{Name: l.Name, Version: "1"}, &sdk.ServerOptions{
		Instructions: mcpInstructions,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	server.AddReceivingMiddleware(h.dispatch)
	serverFor := func(*http.Request) *sdk.Server { return server }
	h.transport = sdk.NewStreamableHTTPHandler(serverFor, &sdk.StreamableHTTPOptions{
		Stateless:    true,
		JSONResponse: true,
		// The SDK's protection would refuse a reverse proxy on the same host. Serve checks Origin in its place.
		DisableLocalhostProtection: true,
	})
	return h
}

func (h *mcpHandler) close() { h.vendor.close() }

func (h *mcpHandler) serve(r *request) error {
	// Some clients add /mcp to whatever address they are given.
	if r.path != "" && r.path != "/" && r.path != "/mcp" {
		const format = "the upstream %s is an MCP server; connect to %s, with no path after it"
		return problem.New(problem.NotFound, "no_route", format, r.link.Name, Prefix+r.link.Name)
	}
	client := clientOf(r)
	switch {
	case r.Method == http.MethodPost:
		return h.serveMessage(r, client)
	case r.Method == http.MethodDelete && client.session != "":
		h.open.cancelAll(client)
		r.w.WriteHeader(http.StatusNoContent)
		return nil
	default:
		r.w.Header().Set("Allow", http.MethodPost)
		return wire.NewProblem(http.StatusMethodNotAllowed, "method_not_allowed", "send MCP messages with POST")
	}
}

type mcpRequestKey struct{}

// serveMessage hands one message to the SDK, which returns only after dispatch has.
func (h *mcpHandler) serveMessage(r *request, client mcpClient) error {
	body, err := wire.ReadBody(r.Request, wire.MaxJSON)
	if err != nil {
		return err
	}
	message, err := decodeMessage(body)
	if err != nil {
		return err
	}
	wire.DoneDecoding(r.Context())

	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	switch message.Method {
	case "initialize":
		// Nothing is kept under this ID. It only tells apart the requests of clients that share a token.
		r.w.Header().Set(mcpSessionHeader, ids.New())
	case "notifications/cancelled":
		h.open.cancel(client, cancelledID(message))
	case methodCallTool:
		forget := h.open.add(client, message.ID, cancel)
		defer forget()
	}
	cancellable := *r
	cancellable.Request = r.WithContext(ctx)
	passed := r.WithContext(context.WithValue(r.Context(), mcpRequestKey{}, &cancellable))
	passed.Body = io.NopCloser(bytes.NewReader(body))
	h.transport.ServeHTTP(r.w, passed)
	return nil
}

// decodeMessage accepts one request or notification that can be read in only one way.
func decodeMessage(body []byte) (*jsonrpc.Request, error) {
	if err := exactjson.Check(body); err != nil {
		return nil, err
	}
	message, _ := jsonrpc.DecodeMessage(body) // After an error there is no message, which is refused below.
	decoded, ok := message.(*jsonrpc.Request)
	if !ok {
		const detail = "the body must be one JSON-RPC 2.0 request or notification; send the parts of a batch one by one"
		return nil, problem.New(problem.Malformed, "invalid_message", detail)
	}
	return decoded, nil
}

// dispatch answers for tools itself, since the SDK's own list is fixed ahead of time and panics on a bad schema.
// It works in the context of the HTTP request, because the SDK's does not end when an older client hangs up.
func (h *mcpHandler) dispatch(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, asked sdk.Request) (sdk.Result, error) {
		r := ctx.Value(mcpRequestKey{}).(*request)
		switch {
		case method == methodListTools:
			return h.listTools(r)
		case method == methodCallTool:
			return h.callTool(r, asked.GetParams().(*sdk.CallToolParamsRaw)), nil
		case method == "initialize", method == "server/discover", method == "ping",
			strings.HasPrefix(method, "notifications/"):
			return next(ctx, method, asked)
		default:
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "Sluice passes on only tools"}
		}
	}
}
