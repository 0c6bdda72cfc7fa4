package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

// mockModel speaks the protocols of all four coding agents. It asks for one tool call, and then says that it is done.
type mockModel struct {
	tool, input string
	mu          sync.Mutex
	afterCall   string // This is the request that told the model how the call went.
}

func (m *mockModel) toldAfterCall() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.afterCall
}

func (m *mockModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	raw, _ := io.ReadAll(r.Body)
	body := string(raw)
	called := strings.Contains(body, "call_mock") || strings.Contains(body, `"functionResponse"`)
	if called {
		m.mu.Lock()
		m.afterCall += body
		m.mu.Unlock()
	}
	// An agent also asks for titles and the like, and offers no tools then.
	calls := !called && strings.Contains(body, `"name":"`+m.tool+`"`)
	var events []string
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		events = m.anthropic(calls)
	case strings.HasSuffix(path, "/responses"):
		events = m.responses(calls)
	case strings.HasSuffix(path, "/chat/completions"):
		events = m.chat(calls)
	case strings.HasSuffix(path, ":streamGenerateContent"):
		events = m.gemini(calls)
	default:
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		var named struct{ Type string }
		if _ = json.Unmarshal([]byte(event), &named); named.Type != "" {
			fmt.Fprintf(w, "event: %s\n", named.Type)
		}
		fmt.Fprintf(w, "data: %s\n\n", event)
	}
}

func (m *mockModel) anthropic(calls bool) []string {
	block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":"done"}`, "end_turn"
	if calls {
		block = fmt.Sprintf(`{"type":"tool_use","id":"call_mock","name":%q,"input":{}}`, m.tool)
		delta, stop = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, m.input), "tool_use"
	}
	return []string{
		`{"type":"message_start","message":{"id":"msg_` + stop + `","type":"message","role":"assistant","model":"mock",` +
			`"content":[],"usage":{"input_tokens":1,"output_tokens":1}}}`,
		`{"type":"content_block_start","index":0,"content_block":` + block + `}`,
		`{"type":"content_block_delta","index":0,"delta":` + delta + `}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"message_delta","delta":{"stop_reason":"` + stop + `"},"usage":{"output_tokens":1}}`,
		`{"type":"message_stop"}`,
	}
}

func (m *mockModel) responses(calls bool) []string {
	item := `{"type":"message","id":"msg_1","role":"assistant","content":[{"type":"output_text","text":"done"}]}`
	if calls {
		item = fmt.Sprintf(`{"type":"function_call","call_id":"call_mock","name":%q,"arguments":%q}`, m.tool, m.input)
	}
	return []string{
		`{"type":"response.created","response":{"id":"resp_1"}}`,
		`{"type":"response.output_item.done","output_index":0,"item":` + item + `}`,
		`{"type":"response.completed","response":{"id":"resp_1",` +
			`"usage":{"input_tokens":1,"output_tokens":1,"total_tokens":2}}}`,
	}
}

func (m *mockModel) chat(calls bool) []string {
	delta, finish := `{"role":"assistant","content":"done"}`, "stop"
	if calls {
		const format = `{"role":"assistant","tool_calls":[{"index":0,"id":"call_mock","type":"function",` +
			`"function":{"name":%q,"arguments":%q}}]}`
		delta, finish = fmt.Sprintf(format, m.tool, m.input), "tool_calls"
	}
	const chunk = `{"id":"chat_1","object":"chat.completion.chunk","created":1,"model":"mock","choices":[{"index":0,`
	return []string{chunk + `"delta":` + delta + `}]}`, chunk + `"delta":{},"finish_reason":"` + finish + `"}]}`, "[DONE]"}
}

func (m *mockModel) gemini(calls bool) []string {
	part := `{"text":"done"}`
	if calls {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, m.tool, m.input)
	}
	return []string{`{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}]}`}
}
