package upstream_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/web/gateway/upstream"
)

const secret = "sk_live_abcdef123456"

func parse(text string) ([]*upstream.Upstream, error) {
	return upstream.Parse([]byte(text), func(name string) (string, bool) {
		value, found := map[string]string{"KEY": secret + "\n", "DOCS": "/srv/documents", "TWO": secret + "\nx"}[name]
		return value, found
	})
}

func TestAFileWithEveryKindIsReadWithItsDefaultsAndSecrets(t *testing.T) {
	t.Parallel()
	all, err := parse(`upstreams:
  bank:
    kind: http
    url: https://api.bank.example/
    headers: {authorization: "Bearer ${KEY}", Bank-Version: 2026-01-01, X-Api-Key: written-out}
    wait: 0s
    routes:
      - {match: "POST /v1/refunds", action: refund.issue}
      - {match: "get /v1/charges/{id}", read_only: true}
      - {match: "GET /v1/files/{path...}", read_only: yes, action: file.read}
  files:
    kind: mcp
    project: studio
    command: [server, "${DOCS}"]
    env: {API_TOKEN: "${KEY}"}
    read_only: [read_text_file]
  models:
    kind: openai
    url: https://models.example/v1
    budget: models
    prices:
      small-*: {input: "0.15", cached_input: 0.075, output: "0.60", max_output: 4096}
`)
	if err != nil {
		t.Fatal(err)
	}
	bank, files, models := all[0], all[1], all[2]
	if bank.Project != "default" || bank.Wait.Std() != 0 || bank.Timeout.Std() != time.Minute ||
		files.Wait.Std() != 50*time.Second || bank.Headers["Authorization"] != "Bearer "+secret ||
		files.Command[1] != "/srv/documents" || models.Prices["small-*"].CachedInput.String() != "0.075" {
		t.Errorf("read %#v, %#v and %#v", bank, files, models)
	}
	if !slices.Equal(bank.Secrets(), []string{secret, "written-out"}) || !slices.Equal(files.Secrets(), []string{secret}) {
		t.Errorf("the secrets are %q and %q", bank.Secrets(), files.Secrets())
	}
	for request, want := range map[string]string{
		"POST /v1/refunds": "refund.issue", "GET /v1/charges/1": "bank.read", "GET /v1/files/a/b": "file.read",
		"POST /v1/refunds/": "", "GET /v1/refunds": "", "GET /v1/charges/1/2": "", "GET /v1/files/": "", "GET ": "",
	} {
		method, path, _ := strings.Cut(request, " ")
		if route, found := bank.Route(method, path); found != (want != "") || (found && route.Action != want) {
			t.Errorf("%s matches %+v, want %q", request, route, want)
		}
	}
}

func TestAMistakeIsRefusedWithItsLineAndWithNoSecret(t *testing.T) {
	t.Parallel()
	const start = "upstreams:\n  bank:\n    kind: http\n"
	const url = "\n    url: https://bank.example"
	const routes = "\n    routes: [{match: GET /a, read_only: true}]"
	for line, want := range map[string]string{
		`url: https://me:${KEY}@bank.example` + routes:                               "no user or password",
		`url: https://bank.example?key=${KEY}` + routes:                              "no query",
		`url: ${KEY}` + routes:                                                       "http or https",
		`headers: {A: "${MISSING}"}` + url + routes:                                  "MISSING",
		`headers: {A: "${KEY"}` + url + routes:                                       "starts no variable",
		`headers: {A: "${TWO}"}` + url + routes:                                      "one line",
		`headers: {Authorization: Bearer, ` + secret + `}` + url + routes:            "no value",
		`headers: Bearer ` + secret + url + routes:                                   "must be an object",
		`headers: |` + secret + url + routes:                                         "",
		`headers: {Host: x}` + url + routes:                                          "only the gateway",
		`Authorization Bearer ` + secret + `: x` + url + routes:                      "not valid",
		`forward_headers: [authorization]` + url + routes:                            "cannot be forwarded",
		`listen: ${KEY}` + url + routes:                                              "address with a port",
		`wait: 50` + url + routes:                                                    "with a unit",
		`timeout: 0s` + url + routes:                                                 "more than 0s",
		`budget: models` + url + routes:                                              "does not apply",
		`rutes: []` + url:                                                            "not a known field",
		`routes: [{match: POST /a}]` + url:                                           "needs an action",
		`routes: [{match: /a, action: a}]` + url:                                     "a method and a path",
		`routes: [{match: "GET /a/*", action: a}]` + url:                             "plain path",
		`routes: [{match: "GET /{x}", action: a}, {match: GET /b, action: b}]` + url: "never be used",
	} {
		_, err := parse(start + "    " + line)
		if err == nil || !strings.HasPrefix(err.Error(), "line 4: ") || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "abcdef") {
			t.Errorf("%s\ngave %v, want %q", line, err, want)
		}
	}
	if _, err := parse(""); err == nil {
		t.Error("an empty file took every upstream away")
	}
	if all, err := parse("upstreams: {}"); err != nil || len(all) != 0 {
		t.Errorf("a file with no upstreams gave %v, %v", all, err)
	}
}
