package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"net/netip"
	"net/url"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/web"
	"github.com/sluice-console/sluice/web/transport"
	"github.com/sluice-console/sluice/web/wire"
)

type networkFlags struct {
	TLSCert      string   `name:"tls-cert" placeholder:"FILE" group:"TLS and proxies" help:"Serve HTTPS with this PEM certificate chain. It is read again when it changes."`
	TLSKey       string   `name:"tls-key" placeholder:"FILE" group:"TLS and proxies" help:"The certificate's PEM key."`
	TrustedProxy []string `placeholder:"CIDR" group:"TLS and proxies" help:"Addresses or networks of proxies whose X-Forwarded-For is believed."`
}

type limitFlags struct {
	RateLimit  int `default:"0" group:"Limits (0 for none)" help:"API requests a second for each token."`
	MaxWaits   int `default:"10000" group:"Limits (0 for none)" help:"Long polls that one token may have open."`
	MaxSockets int `default:"2000" group:"Limits (0 for none)" help:"Live pages that one person may have open."`
}

func (c serveCommand) webOptions() ([]web.Option, error) {
	limits, limitsErr := c.limits()
	proxies, proxiesErr := c.proxies()
	provider, providerErr := c.provider()
	options := []web.Option{web.WithLimits(limits)}
	if len(proxies) > 0 {
		options = append(options, web.WithTrustedProxies(proxies...))
	}
	if provider.Issuer != "" {
		options = append(options, web.WithSingleSignOn(provider))
	}
	return options, errors.Join(limitsErr, proxiesErr, providerErr)
}

func (f limitFlags) limits() (wire.Limits, error) {
	err := cmp.Or(
		check.Between("--rate-limit", f.RateLimit, 0, math.MaxInt32),
		check.Between("--max-waits", f.MaxWaits, 0, math.MaxInt32),
		check.Between("--max-sockets", f.MaxSockets, 0, math.MaxInt32),
	)
	return wire.Limits{RequestsPerSecond: f.RateLimit, Waits: f.MaxWaits, Sockets: f.MaxSockets}, err
}

func (f networkFlags) proxies() (networks []netip.Prefix, err error) {
	for _, text := range f.TrustedProxy {
		text = strings.TrimSpace(text)
		network, err := parseNetwork(text)
		if err != nil {
			return nil, fmt.Errorf("--trusted-proxy must be an IP address or a network such as 10.0.0.0/8, not %q", text)
		}
		networks = append(networks, network)
	}
	return networks, nil
}

// parseNetwork reads a network, or one address as the network that holds it alone.
func parseNetwork(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Prefix(address.BitLen())
	}
	return netip.ParsePrefix(text)
}

// tlsConfig is nil for plain HTTP.
func (f networkFlags) tlsConfig() (*tls.Config, error) {
	switch {
	case f.TLSCert == "" && f.TLSKey == "":
		return nil, nil
	case f.TLSCert == "" || f.TLSKey == "":
		return nil, errors.New("--tls-cert and --tls-key go together")
	default:
		return transport.TLS(f.TLSCert, f.TLSKey, slog.Default())
	}
}

func (f networkFlags) publicURL(given string, bound net.Addr) (string, error) {
	scheme := "http://"
	if f.TLSCert != "" {
		scheme = "https://"
	}
	if address, ok := bound.(*net.TCPAddr); ok && address.IP.IsUnspecified() && given == "" {
		return fmt.Sprintf("%slocalhost:%d", scheme, address.Port), nil
	}
	clean, err := cleanPublicURL(cmp.Or(given, scheme+bound.String()))
	if err != nil {
		return "", err
	}
	if f.TLSCert != "" && !strings.HasPrefix(clean, scheme) {
		return "", errors.New("--public-url must start with https:// when --tls-cert is given")
	}
	return clean, nil
}

// cleanPublicURL spells the address as a browser spells its Origin, which is compared with it.
func cleanPublicURL(address string) (string, error) {
	address = strings.TrimRight(address, "/")
	if err := check.WebURL("--public-url", address); err != nil {
		return "", err
	}
	parsed, _ := url.Parse(address) // just checked
	if parsed.Path != "" || parsed.RawQuery != "" || parsed.Fragment != "" || parsed.User != nil {
		return "", errors.New("--public-url must have no path: Sluice is served at the root of its host")
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]
	return parsed.Scheme + "://" + strings.TrimSuffix(strings.ToLower(parsed.Host), usualPort), nil
}

func warnIfExposed(publicURL string, bound net.Addr) {
	if address, ok := bound.(*net.TCPAddr); ok && !address.IP.IsLoopback() && !strings.HasPrefix(publicURL, "https://") {
		slog.Warn("passwords and tokens will cross the network unencrypted; " +
			"give --tls-cert, or put a TLS proxy in front and give its https address to --public-url")
	}
}
