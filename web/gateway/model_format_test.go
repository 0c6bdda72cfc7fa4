package gateway_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/web/gateway/upstream"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestAModelsPathReachesItsVendorWithOrWithoutV1(t *testing.T) {
	f := newModelFixture(t, webtest.SQLite(t))
	// Each case has what reaches the vendor before the endpoint, for a caller without /v1 and for one with it.
	for _, c := range []struct{ kind, base, without, with string }{
		{"anthropic", "", "/v1", "/v1"},
		{"anthropic", "/v1", "/v1", "/v1"},
		{"anthropic", "/anthropic", "/anthropic/v1", "/anthropic/v1"},
		{"anthropic", "/v1/account/anthropic", "/v1/account/anthropic/v1", "/v1/account/anthropic/v1"},
		{"anthropic", "/v2", "/v2", "/v2/v1"},
		{"openai", "/v1", "/v1", "/v1"},
		{"openai", "/api/paas/v4", "/api/paas/v4", "/api/paas/v4/v1"},
		{"openai", "/v1beta/openai", "/v1beta/openai", "/v1beta/openai/v1"},
		{"openai", "", "", "/v1"},
		{"openai", "/openai", "/openai", "/openai/v1"},
		{"openai", "/openai/deployments/d", "/openai/deployments/d", "/openai/deployments/d/v1"},
	} {
		const format = "upstreams: {m: {kind: %s, url: %q, headers: {X-Api-Key: %s}, budget: models, " +
			"prices: {small: {input: 0, output: 0}}}}"
		upstreams, err := upstream.Parse(fmt.Appendf(nil, format, c.kind, f.vendor.URL+c.base, modelKey), nil)
		f.OK(err)
		f.Server.Gateway().Use(upstreams)
		metered := map[string]string{"anthropic": "/messages", "openai": "/chat/completions"}[c.kind]
		for given, want := range map[string]string{"": c.without, "/v1": c.with} {
			f.agent.Post("/gateway/m"+given+metered, plainChat).Want(http.StatusOK)
			f.agent.Get("/gateway/m" + given + "/models").Want(http.StatusOK)
			calls, _ := f.vendor.books()
			for i, endpoint := range []string{metered, "/models"} {
				if got := calls[len(calls)-2+i].target; got != want+endpoint {
					t.Errorf("%s at %q: %s reached %s, want %s", c.kind, c.base, given+endpoint, got, want+endpoint)
				}
			}
		}
	}
}

func TestACallThatOnlyWarmsTheCacheIsSentAndChargedForItsInput(t *testing.T) {
	f := newModelFixture(t, webtest.SQLite(t))
	f.vendor.behave(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"content":[],"usage":{"input_tokens":2,"cache_creation_input_tokens":30,"output_tokens":0}}`)
	}, nil)
	const body = `{"model": "small", "max_tokens": 0, "messages": [{"role": "user", "content": "hello"}]}`
	a := f.ended(f.agent.Post("/gateway/claude/v1/messages", body).Want(http.StatusOK).Header)
	if sent := f.wantSent(1)[0].body; sent != body || a.Spent != 32*100 || a.IsEstimated() {
		t.Fatalf("%s was sent, and the action is %+v", sent, a)
	}
}

func TestARuleCanTellNoCapFromACapOfZero(t *testing.T) {
	f := newModelFixture(t, webtest.SQLite(t))
	const format = "upstreams: {m: {kind: anthropic, url: %q, headers: {X-Api-Key: %s}, budget: models, wait: 0s, " +
		"prices: {small: {input: 1, output: 1, max_call: 0.5}}}}"
	upstreams, err := upstream.Parse(fmt.Appendf(nil, format, f.vendor.URL, modelKey), nil)
	f.OK(err)
	f.Server.Gateway().Use(upstreams)
	f.Policy(`rules: [{name: ask, when: action.args.unbounded, require_approval: true}]`)
	f.agent.Post("/gateway/m/v1/messages", `{"model": "small"}`).Want(http.StatusConflict, "approval_pending")
	f.agent.Post("/gateway/m/v1/messages", `{"model": "small", "max_tokens": 0}`).Want(http.StatusOK)
}

// streamOf makes the vendor send an answer's events, with tail in place of the last one.
func (f *modelFixture) streamOf(answer modelAnswer, tail string) {
	f.vendor.behave(func(w http.ResponseWriter, _ *http.Request) {
		sendEvents(w, answer.start...)
		sendEvents(w, answer.rest[:len(answer.rest)-1]...)
		fmt.Fprint(w, tail)
	}, nil)
}

func TestAStreamsLastEventNeedsNoBlankLineAfterIt(t *testing.T) {
	f := newModelFixture(t, webtest.SQLite(t))
	for path, answer := range map[string]modelAnswer{
		chatPath:                      chatAnswer(true),
		"/gateway/models/responses":   responsesAnswer(),
		"/gateway/claude/v1/messages": messagesAnswer(),
	} {
		last := "data: " + answer.rest[len(answer.rest)-1]
		for _, end := range []string{"", "\n", "\r\n"} {
			f.streamOf(answer, last+end)
			a := f.ended(f.agent.Post(path, streamChat).Want(http.StatusOK, last+"\n\n").Header)
			if a.Spent != answerCost || a.IsEstimated() {
				t.Fatalf("a stream that ends in %q has the action %+v", last+end, a)
			}
		}
	}
}

func TestAStreamThatEndsInsideAnEventIsCut(t *testing.T) {
	f := newModelFixture(t, webtest.SQLite(t))
	for _, tail := range []string{"data: [DON", "data:", `data: {"choices":[{"del`, `data: {"choices":[]}` + "\n"} {
		f.streamOf(chatAnswer(false), tail)
		s := f.firstEvent()
		rest, err := io.ReadAll(s.body)
		// The caller gets one more whole event and then the error, with no part of an event between them.
		if err == nil || !strings.Contains(string(rest), "\"stop\"}]}\n\nevent: error") {
			t.Fatalf("a stream that ends in %q gave %q and the error %v", tail, rest, err)
		}
		f.wantEstimated(s.header, gate.BrokeOff)
	}
}
