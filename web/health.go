package web

import (
	"context"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/sluice-console/sluice/internal/problem"
)

// readyWithin is how long the database has to answer a readiness check.
const readyWithin = 3 * time.Second

var errDraining = problem.New(problem.Unavailable, "shutting_down", "the server is shutting down").After(time.Second)

func (s *Server) routeHealth() {
	s.echo.GET("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	s.echo.GET("/readyz", s.showReadiness)
	s.echo.GET("/metrics", s.showMetrics)
}

// Drain makes readiness fail, so that a load balancer stops sending requests. Everything else is still served.
func (s *Server) Drain() { s.draining.Store(true) }

func (s *Server) showReadiness(c echo.Context) error {
	if s.draining.Load() {
		return errDraining
	}
	ctx, cancel := context.WithTimeout(c.Request().Context(), readyWithin)
	defer cancel()
	if err := s.q.Ready(ctx); err != nil {
		return err
	}
	return c.String(http.StatusOK, "ok\n")
}

func (s *Server) showMetrics(c echo.Context) error {
	actor, err := s.tokens.Authenticate(c.Request())
	if err != nil {
		return err
	}
	return s.metrics.Serve(c.Response(), c.Request(), actor)
}
