package web

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/mcp"
)

func (s *Server) routeConnect() {
	s.get("/connect", showConnect)
	s.get(views.APIReferencePath, s.showReference)
	// Clients probe with GET and DELETE, and the protocol says what they must be told.
	methods := []string{http.MethodPost, http.MethodGet, http.MethodDelete}
	s.echo.Match(methods, "/mcp", echo.WrapHandler(mcp.New(s.q, s.tokens)))
}

func showConnect(v *visit) error {
	chosen := slices.IndexFunc(views.ConnectGuides, func(guide views.ConnectGuide) bool {
		return guide.ID == v.QueryParam("from")
	})
	return v.render(views.Connect(views.ConnectGuides[max(0, chosen)]))
}

func (s *Server) showReference(v *visit) error {
	return v.render(views.APIReference(referenceOf(s.openAPI, v.QueryParam("topic"))))
}
