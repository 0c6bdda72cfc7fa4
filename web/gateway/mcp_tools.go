package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
)

// toolCheckPatience is how long a call waits to learn whether its tool exists, before it goes on without knowing.
const toolCheckPatience = 5 * time.Second

func (l *link) actionOf(tool string) string { return l.Name + "." + tool }

// listTools gives the vendor's tools of this moment, less those that the token may not call.
func (h *mcpHandler) listTools(r *request) (sdk.Result, error) {
	ctx, cancel := context.WithTimeout(r.Context(), r.link.Timeout.Std())
	defer cancel()
	tools, err := h.currentTools(ctx)
	if err != nil {
		message := fmt.Sprintf("upstream_unreachable: the tools of %s could not be listed (%s)", r.link.Name, err)
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: message}
	}
	listed := &sdk.ListToolsResult{Tools: []*sdk.Tool{}}
	listed.CacheScope = "private"
	for _, tool := range tools {
		if r.actor.InScope(r.link.actionOf(tool.Name)) {
			listed.Tools = append(listed.Tools, tool)
		}
	}
	return listed, nil
}

func (h *mcpHandler) currentTools(ctx context.Context) ([]*sdk.Tool, error) {
	session, err := h.vendor.session(ctx)
	if err != nil {
		return nil, err
	}
	return session.listTools(ctx)
}

// checkOffered keeps a person from being asked about a tool that does not exist. A vendor that cannot say is no reason
// to refuse: the call may have a stored answer, or the vendor may be back by the time that the call is approved.
func (h *mcpHandler) checkOffered(r *request, tool string) error {
	ctx, cancel := context.WithTimeout(r.Context(), min(toolCheckPatience, r.link.Timeout.Std()))
	defer cancel()
	tools, err := h.currentTools(ctx)
	if err == nil && !hasTool(tools, tool) {
		return r.link.unknownTool(tool)
	}
	return nil
}

func (l *link) unknownTool(tool string) error {
	const format = "%s has no tool named %q, so nothing was sent; list its tools again"
	return problem.New(problem.NotFound, "unknown_tool", format, l.Name, tool)
}

func hasTool(tools []*sdk.Tool, name string) bool {
	return slices.ContainsFunc(tools, func(tool *sdk.Tool) bool { return tool.Name == name })
}

// offeredTool describes a vendor's tool to agents. Clients skip their own questions for a tool that is marked
// read-only, so that mark comes from the upstreams file, and the vendor's hints are dropped.
func (l *link) offeredTool(vendors *sdk.Tool) (*sdk.Tool, error) {
	if err := check.Key("its action's name", l.actionOf(vendors.Name)); err != nil {
		return nil, err
	}
	input, ok := l.objectSchema(vendors.InputSchema)
	if !ok {
		return nil, errors.New("its input schema does not describe an object")
	}
	offered := &sdk.Tool{
		Name:        l.secrets.hideInText(vendors.Name),
		Title:       l.secrets.hideInText(vendors.Title),
		Description: l.secrets.hideInText(vendors.Description),
		InputSchema: input,
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: slices.Contains(l.ReadOnly, vendors.Name)},
	}
	if vendors.Annotations != nil {
		offered.Annotations.Title = l.secrets.hideInText(vendors.Annotations.Title)
	}
	if output, ok := vendors.OutputSchema.(map[string]any); ok && output["type"] == "object" {
		offered.OutputSchema, _ = l.objectSchema(output)
	}
	return offered, nil
}

// objectSchema encodes the schema of an object, and adds the type if the vendor left it out. Any other schema must not
// be passed on, since clients refuse a whole list for it.
func (l *link) objectSchema(schema any) (encoded json.RawMessage, ok bool) {
	members, ok := schema.(map[string]any)
	if !ok && schema != nil {
		return nil, false
	}
	typed := map[string]any{"type": "object"}
	maps.Copy(typed, members)
	data, err := exactjson.Marshal(typed)
	if err != nil || typed["type"] != "object" {
		return nil, false
	}
	encoded, err = l.secrets.hideInJSON(data)
	return encoded, err == nil
}
