package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

func (a *API) routeSchemas() {
	a.publishSchema("plan", plan.Schema())
	a.publishSchema("report", report.Schema())
}

// publishSchema takes no token, since an editor that checks a file as it is typed has none.
func (a *API) publishSchema(format string, schema []byte) {
	const mediaType = "application/schema+json"
	huma.Register(a.huma, huma.Operation{
		OperationID: "get-" + format + "-schema", Method: http.MethodGet, Path: Prefix + "/schemas/" + format + ".v1.json",
		Summary: "Read the JSON Schema of a " + format, Tags: []string{experimentsTag}, Security: []map[string][]string{{}},
		Responses: map[string]*huma.Response{
			"200": {Description: "OK", Content: map[string]*huma.MediaType{mediaType: {Schema: &huma.Schema{}}}},
		},
	}, func(context.Context, *none) (*response, error) {
		return &response{func(out huma.Context) {
			out.SetHeader("Content-Type", mediaType)
			_, _ = out.BodyWriter().Write(schema) // if the caller has gone, nobody is left to tell
		}}, nil
	})
}
