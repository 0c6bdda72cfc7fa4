package outbound

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
	"syscall"
)

var errForbiddenAddress = errors.New("a link-local or cloud metadata address, to which Sluice never connects")

// Loopback and private addresses are allowed: that is where agents and mail relays live.
var forbiddenRanges = []netip.Prefix{
	netip.MustParsePrefix("169.254.0.0/16"),     // link-local, with most clouds' metadata
	netip.MustParsePrefix("fe80::/10"),          // link-local
	netip.MustParsePrefix("fd00:ec2::/32"),      // AWS
	netip.MustParsePrefix("fd20:ce::254/128"),   // Google Cloud
	netip.MustParsePrefix("100.100.100.200/32"), // Alibaba Cloud
	netip.MustParsePrefix("168.63.129.16/32"),   // Azure
	netip.MustParsePrefix("192.0.0.192/32"),     // Oracle Cloud
}

var metadataHosts = []string{
	"metadata",
	"metadata.goog",
	"metadata.google.internal",
	"instance-data",
	"instance-data.ec2.internal",
}

// An address in nat64 carries an IPv4 address in its last four bytes.
var nat64 = netip.MustParsePrefix("64:ff9b::/96")

func checkAddress(address netip.Addr) error {
	address = address.WithZone("").Unmap()
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	inForbiddenRange := slices.ContainsFunc(forbiddenRanges, func(p netip.Prefix) bool { return p.Contains(address) })
	if inForbiddenRange || address.IsLinkLocalMulticast() {
		return errForbiddenAddress
	}
	return nil
}

// checkHost refuses what can be told without a lookup, so that an admin hears of it at once.
func checkHost(host string) error {
	if address, err := netip.ParseAddr(host); err == nil {
		return checkAddress(address)
	}
	if slices.Contains(metadataHosts, strings.ToLower(strings.TrimSuffix(host, "."))) {
		return errForbiddenAddress
	}
	return nil
}

// checkConnection is the dialer's Control. It sees the address that a name has just resolved to,
// so a name that was harmless when it was saved cannot later lead to a forbidden address.
func checkConnection(_, resolved string, _ syscall.RawConn) error {
	address, err := netip.ParseAddrPort(resolved)
	if err != nil {
		return err
	}
	return checkAddress(address.Addr())
}

func isLoopback(host string) bool {
	return host == "localhost" || host == "127.0.0.1" || host == "::1"
}
