// Package api serves the JSON API and its OpenAPI document. A handler only calls a command:
// validation and authorization are the command's, so they hold on every route alike.
package api

import (
	"io"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/web/wire"
)

// Prefix is where the API is served.
const Prefix = "/api/v1"

// API is the routes, over one queue.
type API struct {
	q      *queue.Queue
	tokens *wire.Tokens
	huma   huma.API
}

// Mount adds the API to a server, and returns its OpenAPI document.
func Mount(e *echo.Echo, q *queue.Queue, tokens *wire.Tokens) *huma.OpenAPI {
	config := huma.Config{
		OpenAPI:       newDocument(),
		DefaultFormat: "application/json",
		Formats:       map[string]huma.Format{"application/json": {Marshal: writeJSON}, "json": {Marshal: writeJSON}},
	}
	// Without this, generated clients would refuse the fields that later releases add.
	config.AllowAdditionalPropertiesByDefault = true
	a := &API{q: q, tokens: tokens, huma: humaecho.NewV4(e, config)}
	a.routeReviews()
	a.routeAllowances()
	a.routeFiles()
	a.routePressure()
	a.routeProject()
	a.routeTeams()
	a.routeGate()
	a.routeBudgets()
	a.routeSpend()
	a.routeIncidents()
	a.routeExperiments()
	e.GET(Prefix+"/openapi.json", func(c echo.Context) error { return c.JSON(http.StatusOK, a.huma.OpenAPI()) })
	return a.huma.OpenAPI()
}

func writeJSON(w io.Writer, value any) error {
	data, err := exactjson.Marshal(value)
	if err != nil {
		return err
	}
	_, err = w.Write(append(data, '\n'))
	return err
}

// huma has only a package variable for the shape of its own errors, which are all about parameters.
// Its default would echo the caller's input.
func init() {
	huma.NewError = func(status int, message string, causes ...error) huma.StatusError {
		p := wire.NewProblem(status, "invalid", message)
		if len(causes) == 0 {
			return p
		}
		if cause, ok := causes[0].(*huma.ErrorDetail); ok { //nolint:errorlint // huma passes these unwrapped
			_, p.Field, _ = strings.Cut(cause.Location, ".")
			p.Detail = p.Field + ": " + cause.Message
		}
		return p
	}
}
