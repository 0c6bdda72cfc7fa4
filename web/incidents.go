package web

import (
	"github.com/labstack/echo/v4"

	"github.com/sluice-console/sluice/web/intake"
)

func (s *Server) routeIncidents() {
	s.echo.POST(intake.TracesPath, echo.WrapHandler(intake.Receiver{Incidents: s.q.Incidents, Tokens: s.tokens, Log: s.q.Store.Logger()}))
}
