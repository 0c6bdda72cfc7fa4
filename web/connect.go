package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/sluice-console/sluice/web/mcp"
)

func (s *Server) routeConnect() {
	// Clients probe with GET and DELETE, and the protocol says what they must be told.
	s.echo.Match([]string{http.MethodPost, http.MethodGet, http.MethodDelete}, "/mcp", echo.WrapHandler(mcp.New(s.q, s.tokens)))
}
