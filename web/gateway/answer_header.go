package gateway

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// withheld starts the name of each header that a vendor's answer loses. These are about its connection, or would
// speak for the console's origin to a browser or a proxy, or would send the caller and its token somewhere else.
// Location and Link are not here, because rewriteAddresses has made them safe.
var withheld = []string{
	"Access-Control-", "Alt-Svc", "Authorization", "Cache-Control", "Clear-Site-Data", "Connection",
	"Content-Encoding", "Content-Length", "Content-Location", "Content-Security-Policy", "Cross-Origin-", "Date",
	"Expires", "Keep-Alive", "Nel", "Permissions-Policy", "Proxy-", "Public-Key-Pins", "Referrer-Policy",
	"Refresh", "Report", "Server", "Service-Worker", "Set-Cookie", "Sluice-", "Strict-Transport-Security", "Trailer",
	"Transfer-Encoding", "Upgrade", "Www-Authenticate", "X-Accel-", "X-Content-Type-Options", "X-Frame-Options",
	"X-Sendfile",
}

// safeHeader returns the part of a vendor's header that an agent may get.
func safeHeader(vendors http.Header) http.Header {
	safe := make(http.Header, len(vendors))
	for name, values := range vendors {
		if !slices.ContainsFunc(withheld, func(start string) bool { return strings.HasPrefix(name, start) }) {
			safe[name] = values
		}
	}
	return safe
}

// beginAnswer sends a vendor's status with the safe part of its header. Whatever body follows cannot run as a page.
func beginAnswer(w http.ResponseWriter, status int, vendors http.Header) {
	header := w.Header()
	header.Set("Content-Type", "application/octet-stream") // Without one, net/http would guess from the body.
	maps.Copy(header, safeHeader(vendors))
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'; frame-ancestors 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
}
