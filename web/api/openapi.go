package api

import (
	"net/http"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/web/wire"
)

const description = `Where AI agents ask people, and pass the gate before a side effect.
Times are RFC 3339, and durations are strings such as "90s", "2h" or "7d". Requests may hold no unknown field;
responses may gain fields in any release. Errors are RFC 9457 problems with a stable code.`

func newDocument() *huma.OpenAPI {
	schemas := huma.NewMapRegistry("#/components/schemas/", schemaName)
	schemas.RegisterTypeAlias(reflect.TypeFor[money.Amount](), reflect.TypeFor[moneySchema]())
	return &huma.OpenAPI{
		OpenAPI:  "3.1.0",
		Info:     &huma.Info{Title: "Sluice", Version: "1", Description: description},
		Security: []map[string][]string{{"token": {}}},
		Components: &huma.Components{
			Schemas:         schemas,
			SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
		},
		OnAddOperation: []huma.AddOpFunc{documentBody},
	}
}

const bodyKey = "body"

// documentBody adds an operation's body once huma has decided that it has none to read.
func documentBody(_ *huma.OpenAPI, operation *huma.Operation) {
	operation.RequestBody, _ = operation.Metadata[bodyKey].(*huma.RequestBody)
}

// schemaName puts a slice's name before its types', since several have a Request: ReviewRequest.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if items, generic := reflect.Zero(t).Interface().(interface{ itemType() reflect.Type }); generic {
		return schemaName(items.itemType(), hint) + "List"
	}
	name := huma.DefaultSchemaNamer(t, hint)
	owner := path.Base(t.PkgPath())
	isSlice := !slices.Contains([]string{"api", "wire", "store", "."}, owner)
	if !isSlice || strings.HasPrefix(strings.ToLower(name), owner) {
		return name
	}
	return strings.ToUpper(owner[:1]) + owner[1:] + name
}

type moneySchema string

func (moneySchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		Type:        huma.TypeString,
		Format:      "decimal",
		Examples:    []any{"12.50"},
		Description: "An exact amount. Requests may also give a number.",
	}
}

// describe fills in what huma cannot see, since handlers read their own bodies.
func (a *API) describe(o op, body, result reflect.Type) huma.Operation {
	method, route, _ := strings.Cut(o.route, " ")
	operation := huma.Operation{
		OperationID:                  o.id,
		Method:                       method,
		Path:                         Prefix + route,
		Summary:                      o.summary,
		Description:                  o.detail,
		Tags:                         []string{o.tag},
		DefaultStatus:                http.StatusOK,
		RejectUnknownQueryParameters: true,
		Middlewares:                  huma.Middlewares{a.authenticate},
		Responses: map[string]*huma.Response{
			"default": {Description: "A refusal", Content: a.content(reflect.TypeFor[wire.Problem](), wire.ProblemType)},
		},
	}
	for _, status := range append([]int{http.StatusOK}, o.statuses...) {
		operation.Responses[strconv.Itoa(status)] = &huma.Response{
			Description: http.StatusText(status),
			Content:     a.content(result, o.produces...),
		}
	}
	if body != reflect.TypeFor[none]() {
		operation.Metadata = map[string]any{bodyKey: &huma.RequestBody{Content: a.content(body, o.accepts...)}}
	}
	return operation
}

func (a *API) content(t reflect.Type, mediaTypes ...string) map[string]*huma.MediaType {
	schema := &huma.Schema{}
	if t != reflect.TypeFor[rawBody]() && t != reflect.TypeFor[download]() {
		schema = a.huma.OpenAPI().Components.Schemas.Schema(t, true, "")
	}
	if len(mediaTypes) == 0 {
		mediaTypes = []string{"application/json"}
	}
	content := map[string]*huma.MediaType{}
	for _, mediaType := range mediaTypes {
		content[mediaType] = &huma.MediaType{Schema: schema}
	}
	return content
}
