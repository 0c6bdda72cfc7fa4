package mcp_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web/webtest"
)

// No arguments fail the server, or approve anything while nobody decides, and every refusal names its cause.
func FuzzToolArguments(f *testing.F) {
	tools := []string{"request_approval", "wait_for_review", "cancel_review", "request_admission", "read_budget"}
	for i, seed := range []string{
		`{"key": "k", "title": "t", "timeout": "1h", "action": {"name": "n", "args": {"n": 7301948265510937214}},
			"evidence": [{"label": "l", "content": "c"}]}`,
		`{"id": "none", "wait": "1ms"}`, `{"id": "none", "reason": "r"}`, `{"key": "k", "count": 3}`, `{"name": "b"}`,
	} {
		f.Add(uint8(i), seed)
	}
	s := webtest.New(f, storetest.SQLite(f))
	token := s.MachineToken("agent", policy.Agent)
	f.Fuzz(func(t *testing.T, which uint8, arguments string) {
		if !json.Valid([]byte(arguments)) {
			t.Skip("the SDK reads the envelope")
		}
		const envelope = `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": %q, "arguments": %s}}`
		body := fmt.Sprintf(envelope, tools[int(which)%len(tools)], arguments)
		request := httptest.NewRequest(http.MethodPost, "/mcp", strings.NewReader(body))
		response := httptest.NewRecorder()
		request.Header = http.Header{
			"Authorization": {"Bearer " + token},
			"Content-Type":  {"application/json"},
			"Accept":        {"application/json, text/event-stream"},
		}
		s.Server.ServeHTTP(response, request)
		var answer struct {
			Result struct {
				IsError           bool
				StructuredContent *struct {
					Approved     bool
					Status       int
					Code, Detail string
				}
			}
		}
		_ = json.Unmarshal(response.Body.Bytes(), &answer) // anything else has no content
		content := answer.Result.StructuredContent
		if content == nil || content.Approved || content.Status >= http.StatusInternalServerError ||
			answer.Result.IsError != (content.Code != "" && content.Detail != "") {
			t.Fatalf("the answer is %d: %s", response.Code, response.Body)
		}
	})
}
