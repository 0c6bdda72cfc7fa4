package wire

import (
	"net/http"

	"github.com/sluice-console/sluice/internal/problem"
)

// CheckOrigin refuses a request that a page of another site has made, as MCP requires of a server.
// It does not compare with the Host header, which a page that rebinds DNS makes equal to its own origin.
func CheckOrigin(r *http.Request, publicURL string) error {
	for _, origin := range r.Header.Values("Origin") {
		if origin != publicURL {
			const detail = "this request came from a page of another site; a program should send no Origin header"
			return problem.New(problem.Forbidden, "forbidden", detail)
		}
	}
	return nil
}
