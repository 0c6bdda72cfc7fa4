package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestKillingTheGatewayChargesEachOpenStreamItsEstimate(t *testing.T) {
	testenv.Slow(t, "it kills the binary")
	const streams, prompt = 5, "marmalade"
	storetest.EachMigrated(t, func(t *testing.T, db storetest.Database) {
		vendor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, "event: ping\ndata: {\"type\": \"ping\"}\n\n")
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}))
		t.Cleanup(vendor.Close)
		file := filepath.Join(t.TempDir(), "upstreams.yaml")
		text := "upstreams:\n  claude: {kind: anthropic, url: '" + vendor.URL + "', budget: models, " +
			"prices: {small: {input: 1, output: 1000}}}"
		noError(t, os.WriteFile(file, []byte(text), 0o600))

		here := installation(db.Flags())
		token := here.run(t, "token", "create", "writer", "--role", "agent")
		flags := []string{"--upstreams", file, "--listen", freeAddress(t), "--log-level", "debug"}
		killed, url := here.serve(t, flags...)
		adminToken := here.person(t, "dana", "admin")
		noError(t, client.New(url, adminToken).ApplyPolicy(t.Context(), []byte("gate: {lease: 1s}")))
		admin := webtest.NewCaller(t, url, adminToken)
		admin.Post("/api/v1/budgets", `{"name": "models", "ceiling": 10}`).Want(http.StatusCreated)

		// The body's 91 bytes count as 31 tokens of input, and its cap as 1,000 of output.
		const body = `{"model":"small","max_tokens":1000,"stream":true,"messages":[{"content":"` + prompt + ` jam!"}]}`
		var answers []*http.Response
		for range streams {
			address := url + "/gateway/claude/v1/messages"
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader(body))
			request.Header.Set("X-Api-Key", token)
			answer, err := webtest.Client.Do(request) //nolint:bodyclose // It is closed after the kill.
			noError(t, err)
			answers = append(answers, answer) //nolint:bodyclose // The streams stay open until the server is killed.
		}
		killed.signal(os.Kill)
		server, _ := here.serve(t, flags...)

		for _, answer := range answers {
			if _, err := io.ReadAll(answer.Body); err == nil {
				t.Errorf("an answer with status %d ended as if it were whole", answer.StatusCode)
			}
			_ = answer.Body.Close()
			action := "/api/v1/actions/" + answer.Header.Get("Sluice-Action-Id")
			testenv.Eventually(t, "the lease to end", func() bool { return admin.Get(action).Field("state") != "running" })
			admin.Get(action).Want(http.StatusOK, `"state":"succeeded"`, `"estimated":true`)
		}
		admin.Get("/api/v1/budgets/models").Want(http.StatusOK, `"spent":"5.000155"`, `"held":"0.00"`)
		if asked := admin.Get("/api/v1/reviews").Field("items.0.title"); asked != "" {
			t.Errorf("a person was asked: %s", asked)
		}
		server.signal(syscall.SIGTERM)
		if strings.Contains(killed.stderr.String()+server.stderr.String(), prompt) {
			t.Error("the log has the prompt")
		}
		here.run(t, "verify")
	})
}
