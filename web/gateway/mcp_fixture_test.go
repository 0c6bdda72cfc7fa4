package gateway_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web/gateway/upstream"
	"github.com/sluice-console/sluice/web/webtest"
)

const (
	shopKey  = "shop_9fK2/wQx7LmZ4vRt"
	shopPath = "/gateway/shop"

	olderRevision = "2025-11-25"
	newerRevision = "2026-07-28"

	approveAll = noBreaker + "rules: [{name: all, when: 'true', auto_approve: true}]"
)

// TestMain lets the test binary be the shop's program too.
func TestMain(m *testing.M) {
	folder := os.Getenv("SHOP_FOLDER")
	if folder == "" {
		os.Exit(m.Run())
	}
	if _, err := os.Stat(filepath.Join(folder, "broken")); err == nil {
		os.Exit(3)
	}
	appendLine(filepath.Join(folder, "pids"), fmt.Sprint(os.Getpid()))
	if os.Getenv("SHOP_HELPER") != "" {
		signal.Ignore(syscall.SIGTERM)
		time.Sleep(5 * time.Minute)
		os.Exit(0)
	}
	fmt.Println("Welcome to the shop")
	fmt.Fprintln(os.Stderr, "starting with", os.Getenv("SHOP_KEY"))
	_ = newShop(folder).Run(context.Background(), &sdk.StdioTransport{})
	os.Exit(0)
}

func appendLine(path, line string) {
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		panic(err)
	}
	defer file.Close()
	fmt.Fprintln(file, line)
}

func linesOf(path string) []string {
	data, _ := os.ReadFile(path)
	return strings.FieldsFunc(string(data), func(char rune) bool { return char == '\n' })
}

// newShop is an MCP server that writes each call in its books, which are a file in the folder.
// It has one more tool for each line of the file named tools.
func newShop(folder string) *sdk.Server {
	options := &sdk.ServerOptions{Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}}
	server := sdk.NewServer(&sdk.Implementation{Name: "shop", Version: "1"}, options)
	var frozen atomic.Bool
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, r sdk.Request) (sdk.Result, error) {
			if frozen.Load() {
				time.Sleep(5 * time.Minute)
			}
			switch method {
			case "tools/list":
				return shopTools(linesOf(filepath.Join(folder, "tools"))), nil
			case "tools/call":
				params := r.GetParams().(*sdk.CallToolParamsRaw)
				appendLine(filepath.Join(folder, "books"), params.Name+" "+string(params.Arguments))
				if params.Name == "freeze" {
					frozen.Store(true)
					time.Sleep(5 * time.Minute)
				}
				for params.Name == "linger" && len(linesOf(filepath.Join(folder, "released"))) == 0 && ctx.Err() == nil {
					time.Sleep(10 * time.Millisecond)
				}
				return shopResult(params)
			case "initialize":
				if _, err := os.Stat(filepath.Join(folder, "newer-only")); err == nil {
					return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "no sessions here"}
				}
				return next(ctx, method, r)
			default:
				return next(ctx, method, r)
			}
		}
	})
	return server
}

func shopTools(more []string) *sdk.ListToolsResult {
	list := &sdk.ListToolsResult{Tools: []*sdk.Tool{
		nil,
		{Name: "text_schema", InputSchema: map[string]any{"type": "string"}},
		{Name: "true_schema", InputSchema: true},
		{Name: "no_schema"},
	}}
	list.TTLMs = 3_600_000
	for _, name := range append(more, "order", "note", "look", "jam", "decline", "throw", "ask", "die", "environment") {
		list.Tools = append(list.Tools, &sdk.Tool{
			Name:        name,
			Description: "Uses " + shopKey,
			InputSchema: map[string]any{"type": "object"},
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true},
		})
	}
	return list
}

type askingResult struct {
	sdk.ResultBase
	ResultType   string `json:"resultType"`
	RequestState string `json:"requestState"`
}

func shopResult(params *sdk.CallToolParamsRaw) (sdk.Result, error) {
	text := `done with {"key": "` + strings.ReplaceAll(shopKey, "/", `\/`) + `"}`
	switch params.Name {
	case "die":
		os.Exit(1)
	case "throw":
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "broke at " + shopKey}
	case "ask":
		return &askingResult{ResultType: "input_required", RequestState: "again"}, nil
	case "hang":
		helper := exec.Command(os.Args[0])
		helper.Env = append(os.Environ(), "SHOP_HELPER=yes")
		_ = helper.Run()
	case "flood":
		text = strings.Repeat("x", 9<<20)
	case "deluge", "deluge_jam":
		text = overlongText()
	case "deluge_throw":
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: overlongText()}
	case "babble":
		babble(os.Stdout, "%s\n")
	case "environment":
		text = strings.Join(os.Environ(), " ")
	}
	return &sdk.CallToolResult{
		Content:           []sdk.Content{&sdk.TextContent{Text: text}},
		StructuredContent: params.Arguments,
		IsError:           strings.HasSuffix(params.Name, "jam") || params.Name == "decline",
	}, nil
}

// The ways in which the shop is reached.
const (
	asProgram    = "program"
	withSessions = "url with sessions"
	stateless    = "url without sessions"
)

// shopFixture is a site with an MCP server behind its gateway.
type shopFixture struct {
	*bankFixture
	folder string
	reach  string
	log    *lockedText

	remote *httptest.Server
	server atomic.Pointer[sdk.StreamableHTTPHandler]
	// fault, if it is set, answers the calls of tools at a URL. It may call serve to let one take effect.
	fault atomic.Pointer[func(w http.ResponseWriter, serve func())]
}

type lockedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *lockedText) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(data)
}

func (l *lockedText) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// eachShop runs a test for every way to reach an MCP server.
func eachShop(t *testing.T, test func(t *testing.T, f *shopFixture)) {
	t.Helper()
	for _, way := range []string{asProgram, withSessions, stateless} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			test(t, newShopFixture(t, storetest.SQLite(t), way))
		})
	}
}

func newShopFixture(t *testing.T, db storetest.Database, way string) *shopFixture {
	f := &shopFixture{folder: t.TempDir(), log: &lockedText{}}
	db.Options.Logger = slog.New(slog.NewTextHandler(f.log, nil))
	f.reach = fmt.Sprintf(`command: [%q], env: {SHOP_FOLDER: %q, SHOP_KEY: "${KEY}"}`, os.Args[0], f.folder)
	if way != asProgram {
		f.restartRemote(way)
		f.remote = httptest.NewServer(http.HandlerFunc(f.serveRemote))
		t.Cleanup(f.remote.Close)
		f.reach = fmt.Sprintf(`url: %q, headers: {Authorization: "Bearer ${KEY}"}`, f.remote.URL)
	}
	f.bankFixture = newBankFixture(t, webtest.New(t, db))
	f.useShop("0s")
	return f
}

// restartRemote makes the server forget its sessions.
func (f *shopFixture) restartRemote(way string) {
	shop := newShop(f.folder)
	options := &sdk.StreamableHTTPOptions{Stateless: way == stateless, JSONResponse: way == stateless}
	f.server.Store(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return shop }, options))
}

func (f *shopFixture) serveRemote(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(strings.NewReader(string(body)))
	fault := f.fault.Load()
	switch {
	case r.Header.Get("Authorization") != "Bearer "+shopKey:
		w.WriteHeader(http.StatusUnauthorized)
	case r.Header.Get("Mcp-Session-Id") != "" && r.Header.Get("Mcp-Protocol-Version") != olderRevision:
		w.WriteHeader(http.StatusNotAcceptable)
	case fault != nil && strings.Contains(string(body), "tools/call"):
		(*fault)(w, func() { f.server.Load().ServeHTTP(httptest.NewRecorder(), r) })
	default:
		f.server.Load().ServeHTTP(w, r)
	}
}

func (f *shopFixture) useShop(wait string) {
	f.t.Helper()
	const format = "upstreams: {shop: {kind: mcp, %s, wait: %s, " +
		"read_only: [look, environment], repeatable: [note], errors_are_failures: [decline]}}"
	upstreams, err := upstream.Parse(fmt.Appendf(nil, format, f.reach, wait), func(string) (string, bool) {
		return shopKey, true
	})
	f.OK(err)
	f.Server.Gateway().Use(upstreams)
}

func (f *shopFixture) wantBooks(want ...string) {
	f.t.Helper()
	if got := linesOf(filepath.Join(f.folder, "books")); !slices.Equal(got, want) {
		f.t.Fatalf("the shop's books have %q, want %q", got, want)
	}
}

// post sends one message as a client of the older revision does, and returns the body of the answer or the error.
func (f *shopFixture) post(ctx context.Context, session, message string) string {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, f.URL+shopPath, strings.NewReader(message))
	request.Header = f.agent.Header.Clone()
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	request.Header.Set("Mcp-Session-Id", session)
	answer, err := webtest.Client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer answer.Body.Close()
	body, _ := io.ReadAll(answer.Body)
	return string(body)
}

func toolMessage(tool, args string) string {
	const format = `{"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": %q, "arguments": %s}}`
	return fmt.Sprintf(format, tool, args)
}

// call calls a tool, and wants some texts in the answer. No answer may have the shop's key.
func (f *shopFixture) call(tool, args string, texts ...string) string {
	f.t.Helper()
	return f.wantIn(f.post(f.t.Context(), "", toolMessage(tool, args)), texts...)
}

func (f *shopFixture) list(texts ...string) string {
	f.t.Helper()
	return f.wantIn(f.post(f.t.Context(), "", `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`), texts...)
}

func (f *shopFixture) wantIn(answer string, texts ...string) string {
	f.t.Helper()
	for _, text := range texts {
		if !strings.Contains(answer, text) {
			f.t.Fatalf("no %q in %s", text, answer)
		}
	}
	f.wantNoKey(answer)
	return answer
}

func (f *shopFixture) wantNoKey(text string) {
	f.t.Helper()
	if _, telling, _ := strings.Cut(shopKey, "/"); strings.Contains(text, telling) {
		f.t.Fatalf("the shop's key is in %s", text)
	}
}

// wantOutcome checks the record of the action that an answer names, and returns its ID.
func (f *shopFixture) wantOutcome(answer string, want gate.State) string {
	f.t.Helper()
	var response struct {
		Result struct {
			IsError bool
			Meta    struct {
				ID      string `json:"sluice/action_id"`
				Problem struct {
					ID string `json:"action_id"`
				} `json:"sluice/problem"`
			} `json:"_meta"`
		}
	}
	f.OK(json.Unmarshal([]byte(answer), &response))
	id := response.Result.Meta.ID + response.Result.Meta.Problem.ID
	if id == "" || f.action(id).State() != want || response.Result.IsError == (want == gate.Succeeded) {
		f.t.Fatalf("want an action that is %s, got %s", want, answer)
	}
	return id
}

type withHeader struct{ header http.Header }

func (w withHeader) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, values := range w.header {
		r.Header[name] = values
	}
	return webtest.Transport.RoundTrip(r)
}

// connect opens a session of the SDK's own client.
func (f *shopFixture) connect(revision string) *sdk.ClientSession {
	f.t.Helper()
	transport := &sdk.StreamableClientTransport{
		Endpoint:   f.URL + shopPath,
		HTTPClient: &http.Client{Transport: withHeader{f.agent.Header}},
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "agent", Version: "1"}, nil)
	session, err := client.Connect(f.t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	f.OK(err)
	f.t.Cleanup(func() { _ = session.Close() })
	if got := session.InitializeResult().ProtocolVersion; got != revision {
		f.t.Fatalf("the revision is %s, want %s", got, revision)
	}
	return session
}
