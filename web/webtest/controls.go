package webtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
)

// ServeControls lets tests in another language have projects of their own, and move the clock. It returns its URL.
func (s *Site) ServeControls() string {
	var projects atomic.Int64
	mux := http.NewServeMux()
	mux.HandleFunc("POST /projects", func(w http.ResponseWriter, _ *http.Request) {
		project := s.AddProject(fmt.Sprint("p", projects.Add(1)))
		project.Person("dana", policy.Admin)
		s.OK(json.NewEncoder(w).Encode(map[string]string{
			"url":         s.URL,
			"agent_token": project.Token(account.NewToken{Name: "agent", Role: policy.Agent}),
			"admin_token": project.Token(account.NewToken{Name: "dana", Person: "dana"}),
		}))
	})
	mux.HandleFunc("POST /advance/{duration}", func(w http.ResponseWriter, r *http.Request) {
		by, err := time.ParseDuration(r.PathValue("duration"))
		s.OK(err)
		s.Advance(by)
		fmt.Fprint(w, "{}")
	})
	server := httptest.NewServer(mux)
	s.T.Cleanup(server.Close)
	return server.URL
}

// DependsOn looks at the files that match, so that go test does not reuse a result once one has changed.
// It returns their names.
func DependsOn(t testing.TB, patterns ...string) (names []string) {
	t.Helper()
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern) // It fails only on a bad pattern, which matches nothing.
		if len(matches) == 0 {
			t.Fatalf("no file matches %s", pattern)
		}
		names = append(names, matches...)
	}
	for _, name := range names {
		if _, err := os.Stat(name); err != nil {
			t.Fatal(err)
		}
	}
	return names
}
