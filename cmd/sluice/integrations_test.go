package main

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/webtest"
)

func readIntegrationsPage(t *testing.T) string {
	page, err := os.ReadFile("../../docs/integrations.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestEverySnippetOfTheConnectPageIsInTheDocs(t *testing.T) {
	t.Parallel()
	page := readIntegrationsPage(t) + string(must(os.ReadFile("../../docs/coding-agents.md"))(t))
	for _, guide := range views.ConnectGuides {
		for _, step := range guide.Steps {
			if !strings.Contains(page, "\n"+step.Snippet+"\n```") {
				t.Errorf("the manual lacks the snippet of %s: %s", guide.Label, step.Title)
			}
		}
	}
}

// TestTheSnippetsOfTheIntegrationsPageRun follows the page from top to bottom, while a person approves what arrives.
func TestTheSnippetsOfTheIntegrationsPageRun(t *testing.T) {
	t.Parallel()
	testenv.Slow(t, "it installs the Python client and compiles a Go program")
	db := installation{"--data", t.TempDir()}
	personal := db.person(t, "dana", "admin")
	_, url := db.serve(t)
	reader := newPageReader(t, "SLUICE_DATA="+db[1], "SLUICE_URL="+url, "PERSONAL_TOKEN="+personal)
	page := strings.ReplaceAll(readIntegrationsPage(t), views.ExampleURL, url)
	blocks := regexp.MustCompile("(?s)\n```(\\w+)\n(.*?)\n```").FindAllStringSubmatch(page, -1)

	reader.token = strings.TrimSpace(reader.run("sh", blocks[0][2]+"\necho $SLUICE_TOKEN"))
	request := client.ReviewRequest{Key: "held", Title: "For the terminal"}
	held := must(client.New(url, reader.token).Submit(t.Context(), request))(t)
	reader.env = append(reader.env, "SLUICE_TOKEN="+reader.token, "ID="+held.ID)
	dana := client.New(url, personal)
	defer approveAllBut(t, dana, held.ID)()

	var printed string
	for _, block := range blocks[1:] {
		printed += reader.run(block[1], block[2])
	}
	for _, want := range []string{
		"approved\n", "migrating\n", "approved: For the terminal", "publishing {'episode': 4}",
		"'paid': '12.50'", "That is dealt with.", "publishing { episode: 6 }", "sent: '12.50'",
		"request_approval", "rendering", `"key":"ep5/publish"`,
	} {
		if !strings.Contains(printed, want) {
			t.Errorf("no snippet printed %q:\n%s", want, printed)
		}
	}
	api := webtest.NewCaller(t, url, personal)
	api.Get("/api/v1/actions?state=succeeded").Want(http.StatusOK, "migrate/4.2", "inv-1042/pay", "ep4/render")
	api.Get("/api/v1/reviews?state=approved").Want(http.StatusOK, "ep4/shot/7", "refund(order=7, amount=40)")
	api.Get("/api/v1/incidents?root_trace_id=ep4").Want(http.StatusOK, `"alert_count":1`)
}

func approveAllBut(t *testing.T, person *client.Client, held string) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var approving sync.WaitGroup
	approving.Go(func() {
		for ctx.Err() == nil {
			if err := approvePending(ctx, person, held); err != nil && ctx.Err() == nil {
				t.Error(err)
			}
			time.Sleep(100 * time.Millisecond)
		}
	})
	return func() {
		cancel()
		approving.Wait()
	}
}

func approvePending(ctx context.Context, person *client.Client, except string) error {
	for review, err := range person.Reviews(ctx, client.ReviewFilter{}) {
		if err != nil {
			return err
		}
		if review.ID == except {
			continue
		}
		if _, err := person.Decide(ctx, review.ID, client.Ballot{Choice: "approve", Revision: review.Revision}); err != nil {
			return err
		}
	}
	return nil
}

// pageReader runs snippets in a folder that looks like a clone. pip installs there, with no network.
type pageReader struct {
	t      *testing.T
	python string
	dir    string
	env    []string
	token  string
}

func newPageReader(t *testing.T, env ...string) *pageReader {
	python := testenv.Setting(t, "SLUICE_TEST_PYTHON", "a Python interpreter that has pip, setuptools and langchain")
	testenv.Program(t, "curl")
	r := &pageReader{t: t, dir: t.TempDir(), python: python}
	folders := map[string]string{
		"../../client/python/src":      "client/python/src",
		"../../client/typescript/dist": "client/typescript/dist",
		"../../docs/examples/connect":  ".",
	}
	for from, to := range folders {
		if err := os.CopyFS(filepath.Join(r.dir, to), os.DirFS(from)); err != nil {
			t.Fatal(err)
		}
	}
	files := []string{"client/python/pyproject.toml", "client/python/README.md", "client/typescript/package.json"}
	for _, name := range files {
		content, err := os.ReadFile("../../" + name)
		if err != nil {
			t.Fatal(err)
		}
		r.save(name, string(content))
	}
	r.save("package.json", "{}") // Otherwise npm would look for one in the folders above.
	installed := filepath.Join(r.dir, "installed")
	// pip reads PIP_NO_BUILD_ISOLATION=0 as "do not isolate the build", so it needs no download.
	r.env = append(append(os.Environ(), env...), "PYTHON="+r.python, "PYTHONPATH="+installed, "PIP_TARGET="+installed,
		"PIP_NO_INDEX=1", "PIP_NO_BUILD_ISOLATION=0", "PIP_NO_CACHE_DIR=1", "LANGSMITH_TRACING=false",
		"npm_config_offline=true", "npm_config_audit=false")
	return r
}

func (r *pageReader) run(language, snippet string) string {
	ctx, cancel := context.WithTimeout(r.t.Context(), 3*time.Minute) // bounds only a failure
	defer cancel()
	var process *exec.Cmd
	switch language {
	case "json":
		return r.listTools(snippet)
	case "sh":
		process = exec.CommandContext(ctx, "bash", "-ec", `pip() { "$PYTHON" -m pip "$@"; }`+"\n"+snippet)
		process.Dir = r.dir
	case "python":
		process = exec.CommandContext(ctx, r.python, r.save("snippet.py", snippet))
	case "ts": // These snippets have no type annotations, so they run as they are.
		process = exec.CommandContext(ctx, "node", r.save("snippet.mjs", snippet))
	case "go":
		process = exec.CommandContext(ctx, "go", "run", r.save("main.go", snippet))
	default:
		r.t.Fatalf("nothing runs a snippet of %s", language)
	}
	process.Env = r.env
	process.WaitDelay = time.Second
	printed, err := process.CombinedOutput()
	if err != nil {
		r.t.Fatalf("%s\n%v\n%s", snippet, err, printed)
	}
	return string(printed)
}

func (r *pageReader) save(name, content string) string {
	path := filepath.Join(r.dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		r.t.Fatal(err)
	}
	return path
}

// listTools does what an MCP client would with these settings.
func (r *pageReader) listTools(snippet string) string {
	var settings struct {
		MCPServers map[string]struct {
			URL     string
			Headers map[string]string
		}
	}
	if err := json.Unmarshal([]byte(strings.ReplaceAll(snippet, "${SLUICE_TOKEN}", r.token)), &settings); err != nil {
		r.t.Fatal(err)
	}
	server := settings.MCPServers["sluice"]
	caller := webtest.NewCaller(r.t, server.URL, "")
	caller.Header.Set("Accept", "application/json, text/event-stream")
	for name, value := range server.Headers {
		caller.Header.Set(name, value)
	}
	return caller.Post("", `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`).Want(http.StatusOK).Body
}
