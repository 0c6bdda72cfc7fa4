package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

// siteFixture is a served project with an agent and a person, for the commands that talk to a server.
type siteFixture struct {
	*webtest.Site
	dana  policy.Actor
	token string // the agent's
}

func newSiteFixture(t *testing.T) siteFixture {
	t.Parallel()
	s := webtest.SQLite(t)
	return siteFixture{Site: s, dana: s.Person("dana", policy.Admin), token: s.MachineToken("agent", policy.Agent)}
}

// against starts sluice with an address, a token and its standard input.
func against(t testing.TB, url, token, stdin string, args ...string) *process {
	t.Helper()
	p := command(t, args...)
	p.Env, p.Stdin = append(p.Env, "SLUICE_URL="+url, "SLUICE_TOKEN="+token), strings.NewReader(stdin)
	return p.start()
}

func (f siteFixture) agentRuns(args ...string) *process {
	return against(f.T, f.URL, f.token, "", args...)
}

// opened waits for the project's nth review, counting from 1.
func (f siteFixture) opened(n int) review.Detail {
	f.T.Helper()
	enoughOpened := func() (bool, error) { return len(f.Events("review.opened")) >= n, nil }
	f.OK(f.Store.Await(f.T.Context(), f.Project, "", review.MaxWait/5, enoughOpened))
	return f.Review(f.Events("review.opened")[n-1].Subject)
}

// endsSaying waits for a process, and checks its exit status and that its output holds each text.
func (p *process) endsSaying(code int, texts ...string) {
	p.t.Helper()
	got := p.exitCode()
	said := p.stdout.String() + p.stderr.String()
	if got != code {
		p.t.Fatalf("%v: exit status %d, want %d:\n%s", p.Args, got, code, said)
	}
	for _, text := range texts {
		if !strings.Contains(said, text) {
			p.t.Fatalf("%v did not say %q:\n%s", p.Args, text, said)
		}
	}
}

// brokenServers are addresses at which no approval is to be had, by what is wrong with each.
func brokenServers(t *testing.T, f siteFixture) map[string]string {
	serve := func(handle http.HandlerFunc) string {
		server := httptest.NewServer(handle)
		t.Cleanup(server.Close)
		return server.URL
	}
	hang := func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // only then does net/http notice that the caller has gone
		<-r.Context().Done()
	}
	down := httptest.NewServer(nil)
	defer down.Close()
	return map[string]string{
		"down": down.URL,
		"hung": serve(hang),
		"hung after taking the review": serve(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/api/v1/reviews" || r.URL.Path == "/api/v1/checks" {
				f.Server.ServeHTTP(w, r)
			} else {
				hang(w, r)
			}
		}),
		"refusing the token": serve(func(w http.ResponseWriter, r *http.Request) {
			r.Header.Set("Authorization", "Bearer revoked")
			f.Server.ServeHTTP(w, r)
		}),
		"another service": serve(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"ok": true}`) }),
		"not a URL":       "no scheme",
	}
}
