package web

import (
	"github.com/labstack/echo/v4"

	"github.com/sluice-console/sluice/web/gateway"
	"github.com/sluice-console/sluice/web/gateway/upstream"
)

func (s *Server) routeGateway() {
	s.gateway = gateway.New(s.q, s.tokens)
	s.echo.Match(upstream.Methods, gateway.Prefix+"*", func(c echo.Context) error {
		return s.gateway.Serve(c.Response(), c.Request())
	})
}

// Gateway is the server's gateway, for the caller to give it upstreams and to close it.
func (s *Server) Gateway() *gateway.Gateway { return s.gateway }
