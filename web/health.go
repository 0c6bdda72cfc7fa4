package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
)

func (s *Server) routeHealth() {
	s.echo.GET("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	s.echo.GET("/readyz", func(c echo.Context) error {
		if _, err := store.LastSeq(s.q.Store.Read(c.Request().Context()), account.Stream); err != nil {
			return err
		}
		return c.String(http.StatusOK, "ok\n")
	})
}
