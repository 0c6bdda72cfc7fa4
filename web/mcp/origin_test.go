package mcp_test

import (
	"net/http"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestAPageOfAnotherSiteIsRefusedEvenWithAToken(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	caller := s.WithToken(s.MachineToken("model", policy.Agent))
	caller.Header.Set("Accept", "application/json, text/event-stream")
	const list = `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`
	caller.Post("/mcp", list).Want(http.StatusOK, "request_approval")
	caller.Header.Set("Origin", s.URL)
	caller.Post("/mcp", list).Want(http.StatusOK, "request_approval")
	for _, origin := range []string{"https://elsewhere.example", "null", s.URL + ".example"} {
		caller.Header.Set("Origin", origin)
		caller.Post("/mcp", list).Want(http.StatusForbidden, "another site")
	}
}
