package web

import (
	"context"
	"sync/atomic"

	"github.com/labstack/echo/v4"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/views"
)

// TourStop is a stop of the demo's tour.
type TourStop struct {
	views.TourStop
	// Find gives the page to open. It is asked on the way there, since what waits changes as people decide.
	Find func(context.Context) string
}

// tour keeps one position for the whole server, since a demo has one visitor.
type tour struct {
	stops []TourStop
	shown atomic.Pointer[views.Tour]
}

// WithTour puts a tour on every page.
func WithTour(stops []TourStop) Option {
	return func(s *Server) {
		t := &tour{stops: stops}
		var start views.Tour
		for _, stop := range stops {
			start.Stops = append(start.Stops, stop.TourStop)
		}
		t.shown.Store(&start)
		s.echo.Use(t.show)
		s.post(views.TourPath, t.move, s.showQueue)
	}
}

func (t *tour) show(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.SetRequest(c.Request().WithContext(views.WithTour(c.Request().Context(), *t.shown.Load())))
		return next(c)
	}
}

func (t *tour) move(v *visit) error {
	moved := views.Tour{Stops: t.shown.Load().Stops, At: v.number("stop"), Hidden: v.field("stop") == ""}
	if moved.At < 0 || moved.At >= len(t.stops) {
		return problem.Field("stop", "is not on the tour")
	}
	t.shown.Store(&moved)
	v.changes = nil // The tour's position is not stored, so no command has anything to report.
	if moved.Hidden {
		return v.back("")
	}
	return v.redirect(t.stops[moved.At].Find(v.ctx), "")
}
