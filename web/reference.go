package web

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/sluice-console/sluice/views"
)

const firstTopic = "Reviews"

// referenceOf reads one topic out of the OpenAPI document, or the first if there is none of that name.
func referenceOf(document *huma.OpenAPI, topic string) views.Reference {
	byTopic := operationsByTopic(document)
	if byTopic[topic] == nil {
		topic = firstTopic
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(byTopic)), func(name string) bool { return name == firstTopic })
	page := views.Reference{Introduction: document.Info.Description, Topic: topic, Topics: append([]string{firstTopic}, others...)}
	reader := schemaReader{registry: document.Components.Schemas}
	for _, operation := range byTopic[topic] {
		page.Calls = append(page.Calls, reader.call(operation))
	}
	reader.nameOf(&huma.Schema{Ref: "#/components/schemas/Problem"})
	for i := 0; i < len(reader.linked); i++ { // reading a type may link to more
		ref := reader.linked[i]
		page.Types = append(page.Types, views.ReferenceType{Name: path.Base(ref), Fields: reader.fields(&huma.Schema{Ref: ref})})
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
	call := views.ReferenceCall{ID: operation.OperationID, Method: operation.Method, Path: operation.Path, Summary: operation.Summary, Detail: operation.Description}
	for _, parameter := range operation.Parameters {
		field := r.field(parameter.Name, parameter.Schema, parameter.Required)
		field.About = cmp.Or(field.About, parameter.Description)
		call.Parameters = append(call.Parameters, field)
	}
	if body := operation.RequestBody; body != nil {
		if typed := body.Content["application/json"]; typed != nil && typed.Schema.Ref != "" {
			call.Body, call.BodyFields = views.TypeName{Name: "JSON"}, r.fields(typed.Schema)
		} else {
			call.Body = r.contentOf(body.Content)
		}
	}
	statuses := slices.DeleteFunc(slices.Sorted(maps.Keys(operation.Responses)), func(status string) bool { return status[0] != '2' })
	call.Statuses, call.Result = strings.Join(statuses, " or "), r.contentOf(operation.Responses[statuses[0]].Content)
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
