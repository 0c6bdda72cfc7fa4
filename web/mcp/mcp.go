// Package mcp serves the Model Context Protocol over streamable HTTP.
// Its tools ask, wait and read. None decides.
package mcp

import (
	"bytes"
	"context"
	"io"
	"net/http"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/web/wire"
)

const instructions = "Sluice puts your questions to the people in charge of this work.\n" +
	"Before anything costly or hard to undo, call request_approval, " +
	"then wait_for_review until the state is no longer pending.\n" +
	`Go ahead only if "approved" is true, and then with the action in the answer, ` +
	"since a person may have changed its arguments.\n" +
	"If you need a choice or a value from a person, call request_approval with a question.\n" +
	"Before you start many pieces of work that will each need an approval, " +
	"call request_admission and start only as many as it grants."

// Handler is the MCP endpoint. It keeps no sessions, so any replica can answer and a restart loses nothing.
type Handler struct {
	q         *queue.Queue
	tokens    *wire.Tokens
	transport http.Handler
}

// New returns the endpoint of a queue.
func New(q *queue.Queue, tokens *wire.Tokens) *Handler {
	h := &Handler{q: q, tokens: tokens}
	server := sdk.NewServer(&sdk.Implementation{Name: "sluice", Title: "Sluice", Version: "1"}, &sdk.ServerOptions{
		Instructions: instructions,
		// The list of tools never changes, so no stream stays open to announce changes.
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	h.addTools(server)
	serverFor := func(*http.Request) *sdk.Server { return server }
	h.transport = sdk.NewStreamableHTTPHandler(serverFor, &sdk.StreamableHTTPOptions{
		Stateless:           true,
		JSONResponse:        true,
		MaxRequestBodyBytes: wire.MaxJSON,
		// The SDK's protection would refuse a reverse proxy on the same host.
		// The check of Origin in authenticate takes its place.
		DisableLocalhostProtection: true,
	})
	return h
}

// call is one authenticated request. Its context ends when the caller hangs up, which the SDK's does not.
type call struct {
	ctx   context.Context
	actor policy.Actor
	// reading takes the place of ctx in a tool that changes nothing. Its large reads wait for memory.
	reading context.Context
}

type callKey struct{}

// authenticate accepts only an agent's token. A person's token in a model's configuration could decide through the API.
func (h *Handler) authenticate(r *http.Request) (policy.Actor, error) {
	if err := wire.CheckOrigin(r, h.q.PublicURL); err != nil {
		return policy.Actor{}, err
	}
	actor, err := h.tokens.Authenticate(r)
	if err != nil {
		return policy.Actor{}, err
	}
	if !actor.Holds(policy.Agent) {
		const advice = "MCP takes an agent's token; create one with the role agent"
		return policy.Actor{}, problem.New(problem.Forbidden, "forbidden", advice)
	}
	return actor, nil
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	actor, err := h.authenticate(r)
	if err != nil {
		wire.ProblemFor(err, h.q.Store.Logger()).Write(w)
		return
	}
	// The body is read here, and not by the SDK, so that it counts among the bytes in flight.
	body, err := wire.ReadBody(r, wire.MaxJSON)
	if err != nil {
		wire.ProblemFor(err, h.q.Store.Logger()).Write(w)
		return
	}
	c := call{ctx: r.Context(), actor: actor, reading: wire.LimitReads(r, actor)}
	authenticated := r.WithContext(context.WithValue(r.Context(), callKey{}, c))
	authenticated.Body = io.NopCloser(bytes.NewReader(body))
	h.transport.ServeHTTP(w, authenticated)
}
