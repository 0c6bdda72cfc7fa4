package web

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/gateway"
	"github.com/sluice-console/sluice/web/intake"
)

const (
	firstTopic = "Reviews"
	lastTopic  = "Other protocols"
)

// otherProtocols are served beside the API.
// They have specifications of their own, so the OpenAPI document leaves them out.
var otherProtocols = []views.ReferenceCall{
	{
		ID:      "mcp",
		Method:  http.MethodPost,
		Path:    "/mcp",
		Summary: "Ask from an MCP client",
		Detail: "Streamable HTTP, with an agent’s token. " +
			"The tools are request_approval, wait_for_review, cancel_review, request_admission and read_budget. None decides.",
	},
	{
		ID:      "gateway",
		Method:  http.MethodPost,
		Path:    gateway.Prefix + "*",
		Summary: "Call a vendor through Sluice",
		Detail: "After /gateway/, write an upstream’s name and then the vendor’s own path. Use the vendor’s method, " +
			"which need not be POST, and an agent’s token. The Upstreams page has an example for each upstream.",
	},
	{
		ID:      "traces",
		Method:  http.MethodPost,
		Path:    intake.TracesPath,
		Summary: "Send OpenTelemetry spans",
		Detail: "OTLP/HTTP, as protobuf or JSON, with a monitor’s or an agent’s token. " +
			"Give an exporter this server’s address as its endpoint. A failed span raises an alert on its root trace.",
	},
	{
		ID:      "metrics",
		Method:  http.MethodGet,
		Path:    "/metrics",
		Summary: "Scrape with Prometheus",
		Detail:  "It takes a monitor’s token, or an operator’s or admin’s personal one.",
	},
	{
		ID:      "healthz",
		Method:  http.MethodGet,
		Path:    "/healthz",
		Summary: "See whether the process is up",
		Detail:  "It needs no token.",
	},
	{
		ID:      "readyz",
		Method:  http.MethodGet,
		Path:    "/readyz",
		Summary: "See whether it can serve",
		Detail: "It needs no token. It fails while the database is away or read-only, " +
			"while deadlines are not being recorded, and once the server is stopping.",
	},
}

// referenceOf reads one topic out of the OpenAPI document, or the first if there is none of that name.
func referenceOf(document *huma.OpenAPI, topic string) views.Reference {
	byTopic := operationsByTopic(document)
	if byTopic[topic] == nil && topic != lastTopic {
		topic = firstTopic
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(byTopic)), func(name string) bool { return name == firstTopic })
	page := views.Reference{
		Introduction: document.Info.Description,
		Topic:        topic,
		Topics:       slices.Concat([]string{firstTopic}, others, []string{lastTopic}),
	}
	if topic == lastTopic {
		page.Calls = otherProtocols
		return page
	}
	reader := schemaReader{registry: document.Components.Schemas}
	for _, operation := range byTopic[topic] {
		page.Calls = append(page.Calls, reader.call(operation))
	}
	reader.nameOf(&huma.Schema{Ref: "#/components/schemas/Problem"})
	for i := 0; i < len(reader.linked); i++ { // reading a type may link to more
		ref := reader.linked[i]
		page.Types = append(page.Types, views.ReferenceType{
			Name:   path.Base(ref),
			Fields: reader.fields(&huma.Schema{Ref: ref}),
		})
	}
	slices.SortFunc(page.Types, func(a, b views.ReferenceType) int { return cmp.Compare(a.Name, b.Name) })
	return page
}

func operationsByTopic(document *huma.OpenAPI) map[string][]*huma.Operation {
	byTopic := map[string][]*huma.Operation{}
	for _, route := range slices.Sorted(maps.Keys(document.Paths)) {
		item := document.Paths[route]
		for _, operation := range []*huma.Operation{item.Post, item.Get, item.Put, item.Patch, item.Delete} {
			if operation != nil {
				byTopic[operation.Tags[0]] = append(byTopic[operation.Tags[0]], operation)
			}
		}
	}
	return byTopic
}

// schemaReader puts schemas into words, and notes the named types that it links to.
type schemaReader struct {
	registry huma.Registry
	linked   []string
}

func (r *schemaReader) call(operation *huma.Operation) views.ReferenceCall {
	call := views.ReferenceCall{
		ID:      operation.OperationID,
		Method:  operation.Method,
		Path:    operation.Path,
		Summary: operation.Summary,
		Detail:  operation.Description,
	}
	for _, parameter := range operation.Parameters {
		field := r.field(parameter.Name, parameter.Schema, parameter.Required)
		field.About = cmp.Or(field.About, parameter.Description)
		call.Parameters = append(call.Parameters, field)
	}
	if body := operation.RequestBody; body != nil {
		if typed := body.Content["application/json"]; typed != nil && typed.Schema.Ref != "" {
			call.Body = views.TypeName{Name: "JSON"}
			call.BodyFields = r.fields(typed.Schema)
		} else {
			call.Body = r.contentOf(body.Content)
		}
	}
	statuses := slices.Sorted(maps.Keys(operation.Responses))
	successes := slices.DeleteFunc(statuses, func(status string) bool { return status[0] != '2' })
	call.Statuses = strings.Join(successes, " or ")
	call.Result = r.contentOf(operation.Responses[successes[0]].Content)
	return call
}

func (r *schemaReader) contentOf(content map[string]*huma.MediaType) views.TypeName {
	if typed := content["application/json"]; typed != nil && (typed.Schema.Ref != "" || typed.Schema.Type != "") {
		return r.nameOf(typed.Schema)
	}
	return views.TypeName{Name: "a file (" + strings.Join(slices.Sorted(maps.Keys(content)), ", ") + ")"}
}

// fields lists the members of a named object, the required ones first.
func (r *schemaReader) fields(reference *huma.Schema) []views.ReferenceField {
	schema := r.registry.SchemaFromRef(reference.Ref)
	var required, optional []views.ReferenceField
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		if slices.Contains(schema.Required, name) {
			required = append(required, r.field(name, schema.Properties[name], true))
		} else {
			optional = append(optional, r.field(name, schema.Properties[name], false))
		}
	}
	return append(required, optional...)
}

func (r *schemaReader) field(name string, schema *huma.Schema, required bool) views.ReferenceField {
	field := views.ReferenceField{Name: name, Type: r.nameOf(schema), Required: required, About: schema.Description}
	for _, value := range schema.Enum {
		field.Values = append(field.Values, fmt.Sprint(value))
	}
	if schema.Default != nil {
		field.About = strings.TrimSpace(fmt.Sprintf("%s %v by default.", field.About, schema.Default))
	}
	return field
}

func (r *schemaReader) nameOf(schema *huma.Schema) (name views.TypeName) {
	values, isMap := schema.AdditionalProperties.(*huma.Schema)
	switch {
	case schema.Ref != "":
		if !slices.Contains(r.linked, schema.Ref) {
			r.linked = append(r.linked, schema.Ref)
		}
		return views.TypeName{Name: path.Base(schema.Ref), Linked: true}
	case schema.Items != nil:
		name = r.nameOf(schema.Items)
		name.Prefix = "list of " + name.Prefix
	case isMap:
		name = r.nameOf(values)
		name.Prefix = "map of " + name.Prefix
	case schema.Type == huma.TypeString:
		name.Name = cmp.Or(schema.Format, schema.Type)
	default:
		name.Name = cmp.Or(schema.Type, "any JSON")
	}
	return name
}
