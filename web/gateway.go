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
	doubts, err := s.q.Gate.DoubtsByVendor(v.ctx, v.actor)
	if err != nil {
		return err
	}
	unknown := map[string]int{}
	for _, d := range doubts {
		unknown[d.Vendor] = d.Count
	}
	shown := make([]views.Upstream, len(statuses))
	for i, status := range statuses {
		shown[i] = s.upstreamOf(status)
		shown[i].Unknown = unknown[status.Name]
		found, err := s.q.Incidents.AtVendor(v.ctx, v.actor, status.Name)
		if err != nil {
			return err
		}
		if found != nil && found.Unresolved() {
			shown[i].IncidentID = found.ID
		}
	}
	return v.render(views.UpstreamsPage(shown))
}

// findUpstream returns the upstream of a vendor's name, or nil if the vendor is not behind the gateway.
func (s *Server) findUpstream(v *visit, vendor string) (found *views.Upstream, err error) {
	if vendor == "" {
		return found, nil
	}
	statuses, err := s.gateway.Statuses(v.ctx, v.actor)
	for _, status := range statuses {
		if status.Name == vendor {
			found = new(s.upstreamOf(status))
		}
	}
	return found, err
}

func (s *Server) upstreamOf(status gateway.Status) views.Upstream {
	u := views.Upstream{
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
		u.Routes = append(u.Routes, views.UpstreamRoute{
			Match:      route.Match,
			Action:     route.Action,
			ReadOnly:   route.ReadOnly,
			Repeatable: route.Repeatable,
		})
	}
	return u
}
