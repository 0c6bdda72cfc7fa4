package web

import (
	"fmt"
	"net/http"
	"runtime/debug"
	"strings"

	"github.com/labstack/echo/v4"
)

// contentPolicy allows no inline script or style, and nothing from elsewhere but media from the policy's hosts.
func contentPolicy(mediaHosts []string) string {
	media := "'self'"
	for _, host := range mediaHosts {
		media += " http://" + host + " https://" + host
	}
	return "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; " +
		"img-src " + media + "; media-src " + media + "; " +
		"form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
}

var strictContentPolicy = contentPolicy(nil)

// protect sets the headers that every response has, and keeps a panic to its own request.
func (s *Server) protect(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) (err error) {
		defer func() {
			switch cause := recover(); cause {
			case nil:
			case http.ErrAbortHandler: // a handler's way to cut the connection
				panic(cause)
			default:
				err = fmt.Errorf("a handler panicked: %v\n%s", cause, debug.Stack())
			}
		}()
		header := c.Response().Header()
		header.Set("Content-Security-Policy", strictContentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("X-Frame-Options", "DENY") // for responses that set a content policy of their own
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if s.isHTTPS() {
			header.Set("Strict-Transport-Security", "max-age=31536000")
			header.Set("Cross-Origin-Opener-Policy", "same-origin") // browsers complain of it over plain HTTP
		}
		return next(c)
	}
}

func (s *Server) isHTTPS() bool { return strings.HasPrefix(s.q.PublicURL, "https://") }
