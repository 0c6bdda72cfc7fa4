package web

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/gateway"
	"github.com/sluice-console/sluice/web/wire"
)

// forPrograms are the paths whose errors are problem documents instead of pages.
var forPrograms = []string{"/api/", "/v1/", "/mcp", "/metrics", "/healthz", "/readyz"}

func (s *Server) showError(err error, c echo.Context) {
	if c.Response().Committed {
		return
	}
	routing, isRouting := errors.AsType[*echo.HTTPError](err)
	if isRouting {
		code := strings.ReplaceAll(strings.ToLower(http.StatusText(routing.Code)), " ", "_")
		err = wire.NewProblem(routing.Code, code, "there is nothing to "+c.Request().Method+" at this address")
	}
	if strings.HasPrefix(c.Request().URL.Path, gateway.Prefix) {
		gateway.Refuse(c.Response(), err, s.q.Store.Logger())
		return
	}
	p := wire.ProblemFor(err, s.q.Store.Logger())
	inPath := func(prefix string) bool { return strings.HasPrefix(c.Request().URL.Path, prefix) }
	if slices.ContainsFunc(forPrograms, inPath) {
		p.Write(c.Response())
		return
	}
	maps.Copy(c.Response().Header(), p.GetHeaders())
	v := s.newVisit(c)
	v.status = p.Status
	v.actor.Project, _ = c.Get(chosenProject).(string)
	cause := views.Explain(&problem.Error{Field: p.Field, Detail: p.Detail}, "")
	switch {
	case isRouting:
		cause = "There is no page at this address."
	case errors.Is(err, store.ErrCursor):
		cause = "This link to a later page of the list does not work."
	}
	title, advice := views.TroubleWords(p.Status)
	if err := v.render(views.Trouble(title, cause+" "+advice)); err != nil {
		s.q.Store.Logger().Debug("could not show an error", "error", err)
	}
}
