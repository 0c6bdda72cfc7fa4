package web

import (
	"net"
	"net/netip"

	"github.com/labstack/echo/v4"

	"github.com/sluice-console/sluice/web/sso"
	"github.com/sluice-console/sluice/web/wire"
)

// Option changes one of a Server's defaults.
type Option func(*Server)

// WithLimits bounds what one caller can take. By default nothing does.
func WithLimits(limits wire.Limits) Option { return func(s *Server) { s.limits = limits } }

// WithSingleSignOn offers an identity provider on the sign-in page.
func WithSingleSignOn(config sso.Config) Option {
	return func(s *Server) { s.provider = sso.New(config, s.q.PublicURL+CallbackPath, s.q.Store.Logger()) }
}

// WithTrustedProxies believes X-Forwarded-For as far back as these networks, and no others, have passed it on.
func WithTrustedProxies(networks ...netip.Prefix) Option {
	trust := []echo.TrustOption{echo.TrustLoopback(false), echo.TrustLinkLocal(false), echo.TrustPrivateNet(false)}
	for _, network := range networks {
		first := network.Masked().Addr()
		ipRange := &net.IPNet{IP: first.AsSlice(), Mask: net.CIDRMask(network.Bits(), first.BitLen())}
		trust = append(trust, echo.TrustIPRange(ipRange))
	}
	return func(s *Server) { s.echo.IPExtractor = echo.ExtractIPFromXFFHeader(trust...) }
}
