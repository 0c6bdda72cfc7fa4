package probe

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"
)

// ErrOutOfBounds reports an address that the plan does not let the lab reach.
var ErrOutOfBounds = errors.New("is not loopback; list it in blast_radius.hosts if the experiment may reach it")

// Hosts are those that may be reached besides loopback.
type Hosts []string

// IsLoopback reports whether a host is this machine by its very name, without asking DNS.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || (err == nil && address.Unmap().IsLoopback())
}

func (h Hosts) lists(host string) bool {
	return slices.ContainsFunc(h, func(listed string) bool { return strings.EqualFold(listed, host) })
}

// Check refuses a host that is neither loopback nor listed.
func (h Hosts) Check(host string) error {
	if IsLoopback(host) || h.lists(host) {
		return nil
	}
	return fmt.Errorf("the host %q %w", host, ErrOutOfBounds)
}

// ParseURL reads an address with one of the given schemes, on a host that may be reached.
// Its errors leave the address out, since that may hold a password.
func (h Hosts) ParseURL(address string, schemes ...string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || !slices.Contains(schemes, parsed.Scheme) {
		return nil, fmt.Errorf("the address must start with %s:// and a host", strings.Join(schemes, ":// or "))
	}
	return parsed, h.Check(parsed.Hostname())
}

// Dial connects only within bounds, wherever a name turns out to lead.
func (h Hosts) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(address) // a bad address has no host, which Check refuses
	if err := h.Check(host); err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: 10 * time.Second, Control: func(_, resolved string, _ syscall.RawConn) error {
		if h.lists(host) {
			return nil
		}
		ip, _, _ := net.SplitHostPort(resolved)
		return h.Check(ip)
	}}
	return dialer.DialContext(ctx, network, address)
}

// Transport makes each request once, on a connection of its own, and through no other proxy.
// On a reused connection, Go would repeat some failed requests by itself.
func (h Hosts) Transport() *http.Transport {
	return &http.Transport{DialContext: h.Dial, DisableKeepAlives: true, DisableCompression: true}
}
