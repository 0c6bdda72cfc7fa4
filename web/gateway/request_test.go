package gateway_test

import (
	"compress/gzip"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestOnlyAnAgentsTokenOfTheProjectGetsIn(t *testing.T) {
	t.Parallel()
	f := newBankFixture(t, webtest.SQLite(t))
	f.WithToken("").Get(charge).Want(http.StatusUnauthorized, `"error":`)
	f.SignedIn(f.dana).Get(charge).Want(http.StatusUnauthorized)
	f.WithToken(f.PersonalToken(f.dana)).Get(charge).Want(http.StatusForbidden)
	elsewhere := &webtest.Site{World: f.AddProject("studio")}
	f.WithToken(elsewhere.MachineToken("support", policy.Agent)).Get(charge).Want(http.StatusNotFound)
	f.wantBank(0, 0)

	withKey := f.WithToken("")
	withKey.Header.Set("X-Api-Key", f.token)
	withKey.Header.Set("X-Claude-Code-Session-Id", "session-7")
	withKey.Get("/api/v1/reviews").Want(http.StatusUnauthorized)
	withKey.Get(charge).Want(http.StatusOK)
	if got := f.bank.calls()[0].header; strings.Contains(fmt.Sprint(got), f.token) {
		t.Errorf("the bank got the agent's token: %v", got)
	}
	if run := f.Review(f.pending(withKey.Post(refunds, twenty))).RunID; run != "session-7" {
		t.Errorf("the run is %q", run)
	}
}

func TestARequestWithTwoReadingsIsRefusedBeforeAnybodyIsAsked(t *testing.T) {
	t.Parallel()
	f := newBankFixture(t, webtest.SQLite(t))
	const form, json = "application/x-www-form-urlencoded", "application/json"
	before := f.lastSeq()
	for _, c := range []struct{ request, contentType, body, want string }{
		{"POST /v1/refunds", json, `{"amount": 1, "amount": 900}`, "duplicate key"},
		{"POST /v1/refunds", json, `{"a": [{"amount": 1, "Amount": 900}]}`, "comes twice"},
		{"POST /v1/refunds", json, `{"amount": 1} {"amount": 900}`, "goes on"},
		{"POST /v1/refunds", json, `"` + strings.Repeat("a", 1<<20) + `"`, "too_large"},
		{"POST /v1/refunds", json + "; charset=utf-16", `{}`, "unsupported_media_type"},
		{"POST /v1/refunds", "text/plain", `hello`, "unsupported_media_type"},
		{"POST /v1/refunds", form, "amount=1&amount=900", "twice"},
		{"POST /v1/refunds", form, "amount=1&%61mount=900", "twice"},
		{"POST /v1/refunds", form, "a=1;amount=900", "not encoded"},
		{"POST /v1/refunds", form, "note=%ff", "UTF-8"},
		{"POST /v1/refunds", form, "_method=DELETE", "another method"},
		{"POST /v1/refunds?amount=900", form, "amount=1", "comes twice"},
		{"POST /v1/refunds?a=1&a=2", json, "{}", "twice"},
		{"GET /v1/charges/ch_1", json, `{"a": 1}`, "has a body"},
		{"GET /v1/charges/..", json, "", "ambiguous_request"},
		{"GET /v1/charges/%2e%2e", json, "", "ambiguous_request"},
		{"GET /v1/charges/a%2Fb", json, "", "ambiguous_request"},
		{"GET /v1/charges/a%252Fb", json, "", "ambiguous_request"},
		{"GET /v1/charges/a%5Cb", json, "", "ambiguous_request"},
		{"GET /v1/charges/..;", json, "", "ambiguous_request"},
		{"GET /v1//charges/a", json, "", "ambiguous_request"},
		{"GET /v1/charges/a/refund", json, "", "no_route"},
		{"GET /v1/charges/", json, "", "no_route"},
		{"DELETE /v1/refunds", json, "", "no_route"},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		f.agent.Header.Set("Content-Type", c.contentType)
		answer := f.agent.Do(method, "/gateway/bank"+path, c.body)
		if answer.Status/100 != 4 || !strings.Contains(answer.Field("error"), c.want) {
			t.Errorf("%s with %.40s: %d %s", c.request, c.body, answer.Status, answer.Body)
		}
	}
	f.agent.Header["Bank-Account"] = []string{"mine", "theirs"}
	f.agent.Post(refunds, twenty).Want(http.StatusBadRequest, "twice")
	f.wantBank(0, 0)
	if f.lastSeq() != before {
		t.Error("a refused request wrote to the log")
	}
	f.pending(f.inRun("r").Post(refunds, `{"a": {"id": 1}, "b": [{"ID": "a"}, {"id": "A"}], "id": {}}`))
}

func TestAnEchoedCredentialReachesNeitherTheAgentNorTheDatabase(t *testing.T) {
	t.Parallel()
	f := newBankFixture(t, webtest.SQLite(t))
	f.Policy(noBreaker + approveRefunds)
	echoes := map[string]func(w http.ResponseWriter){
		"in pieces": func(w http.ResponseWriter) {
			for _, char := range "key " + bankKey {
				fmt.Fprint(w, string(char))
				_ = http.NewResponseController(w).Flush()
			}
		},
		"escaped": func(w http.ResponseWriter) {
			fmt.Fprintf(w, `{"id": "%s", "url": "%s"}`, strings.ReplaceAll(bankKey, "/", `\/`), url.QueryEscape(bankKey))
		},
		"compressed": func(w http.ResponseWriter) {
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			fmt.Fprint(packed, bankKey)
			_ = packed.Close()
		},
		"in an error": func(w http.ResponseWriter) { http.Error(w, bankKey, http.StatusInternalServerError) },
	}
	const telling = "HqLyjWDarjtT1zdp7dc"
	for name, echo := range echoes {
		f.bank.failWith(func(w http.ResponseWriter, r *http.Request, _ func()) {
			w.Header().Set("X-Echo", r.Header.Get("Authorization"))
			w.Header().Set("Set-Cookie", "session=stolen")
			w.Header().Set("Content-Type", "text/html")
			w.Header().Set("Content-Security-Policy", "default-src *")
			echo(w)
		})
		for _, answer := range []webtest.Response{f.agent.Get(charge), f.agent.Post(refunds, map[string]string{"a": name})} {
			if whole := fmt.Sprint(answer.Header, answer.Body); strings.Contains(whole, telling) ||
				!strings.Contains(answer.Body, "[hidden]") || answer.Header.Get("Set-Cookie") != "" ||
				!strings.HasPrefix(answer.Header.Get("Content-Security-Policy"), "sandbox;") {
				t.Errorf("%s: %s", name, whole)
			}
		}
	}
	f.bank.failWith(func(w http.ResponseWriter, _ *http.Request, _ func()) {
		w.Header().Set("Content-Encoding", "br")
		fmt.Fprint(w, bankKey)
	})
	f.agent.Get(charge).Want(http.StatusBadGateway, "cannot read")

	bodies, err := store.All(f.Read(), store.Column[[]byte], "SELECT data FROM bodies")
	f.OK(err)
	stored := fmt.Sprintf("%s", bodies)
	for _, e := range f.Events("") {
		stored += string(e.Data)
	}
	if strings.Contains(stored, telling) {
		t.Errorf("the database has the credential: %s", stored)
	}
}
