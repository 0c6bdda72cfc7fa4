package mcp

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/web/wire"
)

// tool describes one tool to a model.
type tool struct {
	name, title, description string
	readOnly                 bool
	required                 []string // besides the fields that In itself requires
}

// add registers a tool. Arguments are read by exactjson, since the SDK's typed tools round large numbers.
// A refusal is a result marked as an error, so that the model reads its cause.
func add[In, Out any](h *Handler, server *sdk.Server, t tool, handle func(call, In) (Out, error)) {
	schema := schemaOf(reflect.TypeFor[In]())
	schema.Required = append(schema.Required, t.required...)
	server.AddTool(&sdk.Tool{
		Name: t.name, Title: t.title, Description: t.description, InputSchema: schema,
		Annotations: &sdk.ToolAnnotations{
			ReadOnlyHint:    t.readOnly,
			IdempotentHint:  true,
			DestructiveHint: new(false),
			OpenWorldHint:   new(false),
		},
	}, func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		var in In
		if arguments := request.Params.Arguments; !exactjson.IsAbsent(arguments) {
			if err := exactjson.Decode(arguments, &in); err != nil {
				return h.refusal(err)
			}
		}
		c := ctx.Value(callKey{}).(call)
		if t.readOnly {
			c.ctx = c.reading
		}
		out, err := handle(c, in)
		if err != nil {
			return h.refusal(err)
		}
		return result(out, false)
	})
}

func (h *Handler) refusal(err error) (*sdk.CallToolResult, error) {
	return result(wire.ProblemFor(err, h.q.Store.Logger()), true)
}

func result(value any, refused bool) (*sdk.CallToolResult, error) {
	data, err := exactjson.Marshal(value)
	if err != nil {
		return nil, err
	}
	return &sdk.CallToolResult{
		Content:           []sdk.Content{&sdk.TextContent{Text: string(data)}},
		StructuredContent: json.RawMessage(data),
		IsError:           refused,
	}, nil
}

// schemaOf describes a type as the OpenAPI document does, but with no $ref, which many models' tool formats lack.
func schemaOf(t reflect.Type) *huma.Schema {
	registry := huma.NewMapRegistry("#/", huma.DefaultSchemaNamer)
	registry.RegisterTypeAlias(reflect.TypeFor[money.Amount](), reflect.TypeFor[string]())
	return inline(registry, registry.Schema(t, false, ""))
}

func inline(registry huma.Registry, schema *huma.Schema) *huma.Schema {
	if schema.Ref != "" {
		target := *registry.SchemaFromRef(schema.Ref)
		target.Description = schema.Description
		schema = &target
	}
	schema.Nullable = false
	if schema.Items != nil {
		schema.Items = inline(registry, schema.Items)
	}
	for name, property := range schema.Properties {
		schema.Properties[name] = inline(registry, property)
	}
	return schema
}
