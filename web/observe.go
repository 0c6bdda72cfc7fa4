package web

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/time/rate"

	"github.com/sluice-console/sluice/web/wire"
)

const (
	// statusCallerLeft is nginx's status for a request whose caller hung up, which is no fault of the server's.
	statusCallerLeft = 499
	// linesPerSecond keeps an outage, or a stranger's flood, from filling the disk with log lines.
	linesPerSecond = 20
)

// observe ends every request: it answers an error, and then logs and counts the answer.
func (s *Server) observe(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		started := time.Now()
		request, exchange := s.tokens.Begin(c.Request())
		defer s.tokens.End(exchange)
		c.Response().Writer = exchange.Pace(c.Response().Writer)
		c.Response().Before(exchange.Answering)
		c.SetRequest(request)
		err := next(c)
		if err != nil && c.Response().Committed {
			s.abandon(c, err)
		}
		if err != nil {
			c.Error(err)
		}
		status := c.Response().Status
		took := time.Since(started)
		if status == http.StatusServiceUnavailable && errors.Is(request.Context().Err(), context.Canceled) {
			status = statusCallerLeft
		}
		if exchange.Actor.Project != "" {
			s.metrics.Count(exchange, routeOf(c), status, took)
		}
		s.requestLog.write(c, exchange, status, took)
		return nil
	}
}

// abandon cuts the connection under an answer that failed halfway, so that half an export cannot pass for a whole one.
func (s *Server) abandon(c echo.Context, cause error) {
	if c.Request().Context().Err() == nil {
		s.q.Store.Logger().Warn("an answer was cut short", "route", routeOf(c), "error", cause)
	}
	panic(http.ErrAbortHandler)
}

// routeOf gives the pattern and never the address, whose path or query may hold a link's secret.
func routeOf(c echo.Context) string {
	if c.Path() == "" {
		return "unmatched"
	}
	return c.Request().Method + " " + c.Path()
}

// requestLog writes a line for a request that failed or was denied, and at the debug level for every one.
type requestLog struct {
	log     *slog.Logger
	limiter *rate.Limiter
	skipped atomic.Int64
}

func newRequestLog(log *slog.Logger) *requestLog {
	return &requestLog{log: log, limiter: rate.NewLimiter(linesPerSecond, 5*linesPerSecond)}
}

func (l *requestLog) write(c echo.Context, exchange *wire.Exchange, status int, took time.Duration) {
	ctx := c.Request().Context()
	level := levelOf(status)
	if !l.log.Enabled(ctx, level) {
		return
	}
	if !l.log.Enabled(ctx, slog.LevelDebug) && !l.limiter.Allow() {
		l.skipped.Add(1)
		return
	}
	line := []any{"route", routeOf(c), "status", status, "duration_ms", took.Milliseconds(), "address", c.RealIP()}
	if actor := exchange.Actor; actor.Project != "" {
		line = append(line, "project", actor.Project, "actor", actor.String())
	}
	if exchange.Actor.Trace != "" {
		line = append(line, "trace_id", exchange.Actor.Trace)
	}
	if skipped := l.skipped.Swap(0); skipped > 0 {
		line = append(line, "lines_skipped", skipped)
	}
	l.log.Log(ctx, level, "request", line...)
}

// levelOf gives the log level of an answer. Most refusals, such as the gate's, are normal and stay at debug.
func levelOf(status int) slog.Level {
	switch {
	case status >= http.StatusInternalServerError:
		return slog.LevelWarn
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return slog.LevelInfo
	default:
		return slog.LevelDebug
	}
}
