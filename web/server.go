// Package web is the HTTP server: the console's pages, with the API and the other endpoints mounted beside them.
// A handler parses, calls a command or a query, and then renders or redirects. It never reads the store itself:
// every query is a method of a slice or of the queue, which checks the actor's permission.
package web

import (
	"net/http"
	"sync/atomic"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/api"
	"github.com/sluice-console/sluice/web/gateway"
	"github.com/sluice-console/sluice/web/live"
	"github.com/sluice-console/sluice/web/metrics"
	"github.com/sluice-console/sluice/web/sso"
	"github.com/sluice-console/sluice/web/wire"
)

// Server is an http.Handler for all of Sluice.
type Server struct {
	q       *queue.Queue
	echo    *echo.Echo
	hub     *live.Hub
	tokens  *wire.Tokens
	gateway *gateway.Gateway
	openAPI *huma.OpenAPI
	panels  map[review.KindName]panel

	limits     wire.Limits
	sockets    *wire.Slots
	provider   *sso.Provider // nil without single sign-on
	metrics    *metrics.Metrics
	requestLog *requestLog
	draining   atomic.Bool
}

// New builds the server. Close it when it has stopped serving.
func New(q *queue.Queue, options ...Option) *Server {
	s := &Server{
		q:          q,
		echo:       echo.New(),
		hub:        live.NewHub(q),
		requestLog: newRequestLog(q.Store.Logger()),
		panels:     map[review.KindName]panel{},
	}
	s.echo.IPExtractor = echo.ExtractIPDirect()
	for _, apply := range options {
		apply(s)
	}
	s.tokens = wire.NewTokens(q.Accounts, q.Store, s.limits)
	s.tokens.OnFlood = s.reportFlood
	s.sockets = wire.NewSlots(s.limits.Sockets)
	s.metrics = metrics.New(q, s.tokens.Waits, s.sockets)
	s.echo.HTTPErrorHandler = s.showError
	s.echo.Use(s.observe, s.protect)
	s.route()
	return s
}

func (s *Server) route() {
	s.openAPI = api.Mount(s.echo, s.q, s.tokens)
	s.routeStatic()
	s.routeHealth()
	s.routeSignIn()
	s.routeProvider()
	s.routeQueue()
	s.routeAllowances()
	s.routeSearch()
	s.routeLoad()
	s.routeAudit()
	s.routeSettings()
	s.routeTeams()
	s.routeGate()
	s.routeBudgets()
	s.routeSpend()
	s.routeIncidents()
	s.routeExperiments()
	s.routeNotifications()
	s.routeConnect()
	s.routeGateway()
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.echo.ServeHTTP(w, r) }

// Routes lists every route, as "GET /reviews/:id".
func (s *Server) Routes() (routes []string) {
	for _, route := range s.echo.Routes() {
		routes = append(routes, route.Method+" "+route.Path)
	}
	return routes
}

// Close ends the live sockets, which http.Server.Shutdown does not know of.
func (s *Server) Close() { s.hub.Close() }
