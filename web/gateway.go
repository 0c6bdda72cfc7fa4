package web

import (
	"github.com/labstack/echo/v4"

	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/gateway"
	"github.com/sluice-console/sluice/web/gateway/upstream"
)

func (s *Server) routeGateway() {
	s.gateway = gateway.New(s.q, s.tokens)
	s.get(views.UpstreamsPath, s.showUpstreams)
	s.echo.Match(upstream.Methods, gateway.Prefix+"*", func(c echo.Context) error {
		return s.gateway.Serve(c.Response(), c.Request())
	})
}

// Gateway is the server's gateway, for the caller to give it upstreams and to close it.
func (s *Server) Gateway() *gateway.Gateway { return s.gateway }

func (s *Server) showUpstreams(v *visit) error {
	statuses, err := s.gateway.Statuses(v.ctx, v.actor)
	if err != nil {
		return err
	}
	shown := make([]views.Upstream, len(statuses))
	for i, status := range statuses {
		shown[i] = views.Upstream{
			Name:        status.Name,
			Kind:        string(status.Kind),
			Host:        status.Host,
			Address:     s.q.PublicURL + gateway.Prefix + status.Name,
			Listen:      status.Listen,
			Budget:      status.Budget,
			LastCall:    status.Contact.At,
			Trouble:     status.Contact.Trouble,
			Stopped:     status.Stopped,
			Halted:      status.Halted,
			BreakerOpen: status.BreakerOpen,
		}
		for _, route := range status.Routes {
			shown[i].Routes = append(shown[i].Routes, views.UpstreamRoute{
				Match:      route.Match,
				Action:     route.Action,
				ReadOnly:   route.ReadOnly,
				Repeatable: route.Repeatable,
			})
		}
	}
	return v.render(views.UpstreamsPage(shown))
}
