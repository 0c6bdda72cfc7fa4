package gateway_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/web/gateway/upstream"
	"github.com/sluice-console/sluice/web/webtest"
)

const (
	modelKey = "sk-models-Zr81vQe6TmWk"
	// These are in every prompt and answer, so that a test can search for them.
	promptText = "marmalade-prompt"
	answerText = "gooseberry-answer"

	chatPath   = "/gateway/models/chat/completions"
	plainChat  = `{"model": "small", "max_tokens": 100, "messages": [{"role": "user", "content": "` + promptText + `"}]}`
	streamChat = `{"model": "small", "max_tokens": 100, "stream": true, "messages": [{"content": "` + promptText + `"}]}`

	// An answer has 20 new input tokens, 10 cached ones and 50 of output. An embedding has 30 of input.
	answerCost    money.Amount = 20*100 + 10*10 + 50*1000
	embeddingCost money.Amount = 30 * 100
)

const modelsFile = `upstreams:
  models:
    kind: openai
    url: ${URL}/v1
    headers: {Authorization: "Bearer ${KEY}"}
    budget: models
    wait: 0s
    timeout: %s
    prices:
      small: {input: 100, cached_input: 10, output: 1000, max_output: 200}
      "sm*": {input: 1, output: 1, max_output: 10, max_call: 3}
      "s*": {input: 0, output: 0}
      embedder: {input: 100}
  claude:
    kind: anthropic
    url: ${URL}
    headers: {X-Api-Key: "${KEY}"}
    budget: models
    wait: 0s
    prices:
      small: {input: 100, cached_input: 10, cache_write: 100, cache_write_long: 100, output: 1000}
`

// modelVendor speaks both vendors' formats, and keeps its own books.
type modelVendor struct {
	URL string

	mu       sync.Mutex
	received []received
	billed   money.Amount
	// fault, if it is set, answers in place of the vendor.
	fault http.HandlerFunc
	// midway, if it is set, runs before a stream's usage is sent. The stream ends there if it returns false.
	midway func(r *http.Request) bool
}

// modelAnswer is an answer in both of its forms. The events of a stream are split where its usage is still to come.
type modelAnswer struct {
	whole       string
	start, rest []string
}

func chatAnswer(withUsage bool) modelAnswer {
	const usage = `"usage":{"prompt_tokens":30,"completion_tokens":50,"prompt_tokens_details":{"cached_tokens":10}}`
	const message = `{"role":"assistant","content":"` + answerText + `"}`
	answer := modelAnswer{
		whole: `{"choices":[{"index":0,"message":` + message + `,"finish_reason":"stop"}],` + usage + `}`,
		start: []string{`{"choices":[{"index":0,"delta":` + message + `}]}`},
		rest:  []string{`{"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}`},
	}
	if withUsage {
		answer.rest = append(answer.rest, `{"choices":[],`+usage+`}`)
	}
	answer.rest = append(answer.rest, "[DONE]")
	return answer
}

func responsesAnswer() modelAnswer {
	const whole = `{"object":"response","status":"completed",` +
		`"output":[{"type":"message","content":[{"type":"output_text","text":"` + answerText + `"}]}],` +
		`"usage":{"input_tokens":30,"output_tokens":50,"input_tokens_details":{"cached_tokens":10}}}`
	return modelAnswer{
		whole: whole,
		start: []string{`{"type":"response.output_text.delta","delta":"` + answerText + `"}`},
		rest:  []string{`{"type":"response.completed","response":` + whole + `}`},
	}
}

func messagesAnswer() modelAnswer {
	const usage = `"usage":{"input_tokens":15,"cache_creation_input_tokens":5,"cache_read_input_tokens":10,`
	return modelAnswer{
		whole: `{"type":"message","content":[{"type":"text","text":"` + answerText + `"}],` + usage + `"output_tokens":50}}`,
		start: []string{
			`{"type":"message_start","message":{"role":"assistant","content":[],` + usage + `"output_tokens":1}}}`,
			`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"` + answerText + `"}}`,
		},
		rest: []string{
			`{"type":"content_block_stop","index":0}`,
			`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":50}}`,
			`{"type":"message_stop"}`,
		},
	}
}

func (v *modelVendor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var asked struct {
		Stream  bool `json:"stream"`
		Options struct {
			Usage bool `json:"include_usage"`
		} `json:"stream_options"`
	}
	_ = json.Unmarshal(body, &asked)
	v.mu.Lock()
	v.received = append(v.received, received{r.Method, r.RequestURI, string(body), r.Header})
	fault, midway := v.fault, v.midway
	v.mu.Unlock()

	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Request-Id", "req_1")
	answer, cost := modelAnswer{whole: `{"data":[{"id":"small"}],"input_tokens":30}`}, money.Amount(0)
	switch r.URL.Path {
	case "/v1/chat/completions":
		answer, cost = chatAnswer(asked.Options.Usage), answerCost
	case "/v1/responses":
		answer, cost = responsesAnswer(), answerCost
	case "/v1/messages":
		answer, cost = messagesAnswer(), answerCost
	case "/v1/embeddings":
		answer.whole, cost = `{"data":[{"embedding":"AACAPw=="}],"usage":{"prompt_tokens":30}}`, embeddingCost
	}
	switch {
	case r.Header.Get("Authorization") != "Bearer "+modelKey && r.Header.Get("X-Api-Key") != modelKey:
		http.Error(w, `{"error": {"message": "wrong key"}}`, http.StatusUnauthorized)
	case fault != nil:
		fault(w, r)
	case !asked.Stream:
		v.bill(cost)
		fmt.Fprint(w, answer.whole)
	default:
		sendEvents(w, answer.start...)
		if midway == nil || midway(r) {
			v.bill(cost)
			sendEvents(w, answer.rest...)
		}
	}
}

func sendEvents(w http.ResponseWriter, events ...string) {
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	for _, data := range events {
		var event struct{ Type string }
		if json.Unmarshal([]byte(data), &event) == nil && event.Type != "" {
			fmt.Fprintf(w, "event: %s\n", event.Type)
		}
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
	_ = http.NewResponseController(w).Flush()
}

func (v *modelVendor) bill(cost money.Amount) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.billed += cost
}

func (v *modelVendor) behave(fault http.HandlerFunc, midway func(*http.Request) bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.fault, v.midway = fault, midway
}

// pauseStreams keeps each stream open before its usage, until the returned function is called.
func (v *modelVendor) pauseStreams() (resume func()) {
	resumed := make(chan struct{})
	v.behave(nil, func(r *http.Request) bool {
		select {
		case <-resumed:
			return true
		case <-r.Context().Done():
			return false
		}
	})
	return func() { close(resumed) }
}

func (v *modelVendor) books() ([]received, money.Amount) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.received), v.billed
}

// modelFixture is a site with a vendor of models behind its gateway, and a budget in which each run may spend 1.00.
type modelFixture struct {
	*webtest.Site
	t      *testing.T
	vendor *modelVendor
	dana   policy.Actor
	token  string
	agent  *webtest.Caller
	owner  *webtest.Caller
}

func eachModels(t *testing.T, test func(t *testing.T, f *modelFixture)) {
	t.Helper()
	webtest.Each(t, func(t *testing.T, s *webtest.Site) { test(t, newModelFixture(t, s)) })
}

func newModelFixture(t *testing.T, s *webtest.Site) *modelFixture {
	f := &modelFixture{Site: s, t: t, vendor: &modelVendor{}, dana: s.Person("dana", policy.Admin)}
	server := httptest.NewServer(f.vendor)
	t.Cleanup(server.Close)
	f.vendor.URL = server.URL
	f.token = s.MachineToken("writer", policy.Agent)
	f.agent = s.WithToken(f.token)
	f.agent.Header.Set("Sluice-Run-Id", "run-1")
	f.owner = s.WithToken(s.PersonalToken(f.dana))
	f.owner.Post("/api/v1/budgets", `{"name": "models", "ceiling": 100, "run_ceiling": 1, "on_exhausted": "refuse"}`).
		Want(http.StatusCreated, `"on_exhausted":"refuse"`)
	f.use(server.URL, "1m")
	return f
}

func (f *modelFixture) use(url, timeout string) {
	f.t.Helper()
	text := fmt.Sprintf(modelsFile, timeout)
	upstreams, err := upstream.Parse([]byte(text), func(name string) (string, bool) {
		return map[string]string{"URL": url, "KEY": modelKey}[name], true
	})
	f.OK(err)
	f.Server.Gateway().Use(upstreams)
}

func (f *modelFixture) balance() budget.Balance {
	f.t.Helper()
	b, err := f.Budgets.Get(f.t.Context(), f.dana, "models")
	f.OK(err)
	return b.Balance
}

// wantBooksAgree checks that nothing is held, and that both Sluice and the vendor have counted what was spent.
func (f *modelFixture) wantBooksAgree(spent money.Amount) {
	f.t.Helper()
	_, billed := f.vendor.books()
	if b := f.balance(); b.Held != 0 || b.Spent != spent || billed != spent {
		f.t.Fatalf("the budget has %+v and the vendor has billed %s, want %s spent", b, billed, spent)
	}
}

func (f *modelFixture) wantSent(count int) []received {
	f.t.Helper()
	calls, _ := f.vendor.books()
	if len(calls) != count {
		f.t.Fatalf("the vendor has had %d calls, want %d", len(calls), count)
	}
	return calls
}

// ended waits until the call with this answer's header has been settled, and returns its action.
func (f *modelFixture) ended(header http.Header) (a gate.Action) {
	f.t.Helper()
	testenv.Eventually(f.t, "the call to be settled", func() bool {
		var err error
		a, err = gate.Find(f.Read(), f.Project, header.Get("Sluice-Action-Id"))
		f.OK(err)
		return a.State() != gate.Running
	})
	return a
}

func (f *modelFixture) wantEstimated(header http.Header, cause string) {
	f.t.Helper()
	a := f.ended(header)
	if !a.IsEstimated() || a.Last().Lapse != cause || a.Spent <= 0 || a.Spent > a.Cost || a.OutcomeReviewID != "" {
		f.t.Fatalf("want an estimate for %s within the hold, got %+v", cause, a)
	}
}

// openStream is a call whose answer is read as it comes.
type openStream struct {
	header http.Header
	status int
	body   *bufio.Reader
	leave  context.CancelFunc
}

func (f *modelFixture) open(body string) (openStream, error) {
	ctx, leave := context.WithCancel(f.t.Context())
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, f.URL+chatPath, strings.NewReader(body))
	if err != nil {
		return openStream{leave: leave}, err
	}
	request.Header = f.agent.Header.Clone()
	answer, err := webtest.Client.Do(request) //nolint:bodyclose // The end of the context closes it.
	if err != nil {
		return openStream{leave: leave}, err
	}
	return openStream{answer.Header, answer.StatusCode, bufio.NewReader(answer.Body), leave}, nil
}

// firstEvent opens a stream, and returns once its first event has come.
func (f *modelFixture) firstEvent() openStream {
	f.t.Helper()
	s, err := f.open(streamChat)
	f.OK(err)
	line, err := s.body.ReadString('\n')
	if err != nil || !strings.Contains(line, answerText) {
		f.t.Fatalf("the stream starts with %q: %v", line, err)
	}
	return s
}
