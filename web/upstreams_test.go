package web_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/web/gateway/upstream"
	"github.com/sluice-console/sluice/web/webtest"
)

const upstreamsOfEveryKind = `upstreams:
  bank:
    kind: http
    url: ${VENDOR}
    headers: {Authorization: "Bearer ${KEY}"}
    listen: 127.0.0.1:8091
    routes:
      - {match: "POST /v1/refunds", action: refund.issue}
      - {match: "POST /v1/notes", action: note.add, repeatable: true}
      - {match: "GET /v1/charges/{id}", read_only: true}
  tickets: {kind: mcp, url: "https://tickets.example/${KEY}/mcp"}
  files: {kind: mcp, command: [file-server, "--key=${KEY}"]}
  models: {kind: openai, url: "https://models.example/v1", budget: models, prices: {"*": {input: 1, output: 2}}}
  writer: {kind: anthropic, url: "https://writer.example", budget: models, prices: {"*": {input: 1, output: 2}}}
  elsewhere: {kind: mcp, project: studio, command: [file-server]}
`

// siteWithUpstreams has an upstream of every kind. The bank has just failed a call, and the tickets are halted.
func siteWithUpstreams(t *testing.T) (*webtest.Site, policy.Actor) {
	s := webtest.SQLite(t)
	vendor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
	}))
	t.Cleanup(vendor.Close)
	upstreams, err := upstream.Parse([]byte(upstreamsOfEveryKind), func(name string) (string, bool) {
		return map[string]string{"VENDOR": vendor.URL, "KEY": "very-secret-key"}[name], true
	})
	s.OK(err)
	s.Server.Gateway().Use(upstreams)
	s.WithToken(s.MachineToken("support", policy.Agent)).Get("/gateway/bank/v1/charges/1").Want(http.StatusUnauthorized)
	dana := s.Person("dana", policy.Admin)
	_, _, err = s.Gate.Halt(t.Context(), dana, gate.HaltRequest{Target: gate.Target{Vendor: "tickets"}, Reason: "audit"})
	s.OK(err)
	return s, dana
}

func TestTheUpstreamsPageShowsHealthAndSnippetsAndNoSecret(t *testing.T) {
	t.Parallel()
	s, _ := siteWithUpstreams(t)
	page := s.SignedIn(s.Person("vera", policy.Viewer)).Get("/upstreams").Want(http.StatusOK,
		"did not accept the credentials", "Halted", s.URL+"/gateway/bank/v1/charges/YOUR_id", s.URL+"/gateway/files",
		"OPENAI_BASE_URL="+s.URL+"/gateway/models", "ANTHROPIC_BASE_URL="+s.URL+"/gateway/writer")
	wantReadable(t, page, "You need the operator role to halt")
	for _, hidden := range []string{"very-secret-key", "gateway/elsewhere"} {
		if strings.Contains(page.Body, hidden) {
			t.Errorf("the page shows %s", hidden)
		}
	}
}

func TestTheUpstreamsPageInABrowser(t *testing.T) {
	t.Parallel()
	s, dana := siteWithUpstreams(t)
	b := s.Browser(dana)
	b.Open("/upstreams")
	b.Sees("#upstream-bank", "Last call failed")
	b.Inspect("upstreams")
	s.Server.Gateway().Use(nil)
	b.Open("/upstreams")
	b.Sees("main", "This project has no upstreams")
	b.Inspect("upstreams-empty")
}
