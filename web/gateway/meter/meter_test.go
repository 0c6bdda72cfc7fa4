package meter_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/web/gateway/meter"
)

// price has a different whole number of millionths for a token of each kind, so that sums can be read at a glance.
var price = meter.Price{
	Input:          10 * money.Unit,
	CachedInput:    1 * money.Unit,
	CacheWrite:     12 * money.Unit,
	CacheWriteLong: 20 * money.Unit,
	Output:         100 * money.Unit,
	MaxOutput:      1000,
}

func quote(api meter.API, body string, price meter.Price) (meter.Quote, error) {
	request, err := meter.Read(api, []byte(body))
	if err != nil {
		return meter.Quote{}, err
	}
	return request.Quote(price)
}

func mustQuote(t *testing.T, api meter.API, body string, price meter.Price) meter.Quote {
	t.Helper()
	q, err := quote(api, body, price)
	if err != nil {
		t.Fatalf("%s: %v", body, err)
	}
	return q
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestOnlyAUsageOrARateOfZeroIsFree(t *testing.T) {
	cheap := meter.Price{Input: 20_000, Output: 600_000} // 0.02 and 0.60
	for usage, want := range map[meter.Usage]money.Amount{
		{}:                        0,
		{CachedInput: 500}:        0,
		{Input: 1}:                1,
		{Input: 74}:               1,
		{Input: 75}:               2,
		{Input: 20, Output: 2}:    2,
		{Input: 80, Output: 3}:    3, // Rounding each kind by itself would give 2 + 2.
		{Output: 100_000_000_000}: 60_000 * money.Unit,
	} {
		equal(t, fmt.Sprint("the cost of ", usage), cheap.Cost(usage), want)
	}
	equal(t, "a cost past all bounds", meter.Price{Output: money.Max}.Cost(meter.Usage{Output: 1 << 60}), money.Max)
}

var ambiguous = map[string]string{
	`{"model":"a","model":"b"}`:                                   "duplicate key",
	`{"model":"a","\u006dodel":"b"}`:                              "duplicate key",
	`{"model":"a","metadata":{"secret":1,"secret":2}}`:            "duplicate key",
	`{"model":"a","Model":"b"}`:                                   "two ways",
	`{"model":"a","maxTokens":9999}`:                              "two ways",
	`{"model":"a","max_to\u212aens":9999}`:                        "two ways",
	`{"model":"a","stream_options":{"Include_Usage":false}}`:      "two ways",
	`{"model":"a","messages":[{"content":"hi","CONTENT":[]}]}`:    "two ways",
	`{"model":"a","stream":"true"}`:                               "true or false",
	`{"model":"a","n":"9"}`:                                       "whole number",
	`{"model":"a","max_tokens":0}`:                                "whole number",
	`{"model":"a","max_tokens":-1}`:                               "whole number",
	`{"model":"a","max_tokens":1e9}`:                              "whole number",
	`{"model":"a","messages":[{"content":{"type":"image_url"}}]}`: "must be a list",
	`{"model":"a","messages":[[]]}`:                               "only objects",
	`{"model":"a secret sentence"}`:                               "no spaces",
	`{"model":["a"]}`:                                             "must be a string",
	`{"messages":[]}`:                                             "is required",
	`{"model":"a"} {"model":"b"}`:                                 "goes on",
	`{"model":"a","user":"secret \ud800"}`:                        "not valid JSON",
	`{"model":"a","user":secret}`:                                 "not valid JSON",
	`{"model":"a",}`:                                              "not valid JSON",
	`[]`:                                                          "one JSON object",
	``:                                                            "one JSON object",
}

func TestARequestThatCouldBeReadTwoWaysIsRefusedWithoutQuotingIt(t *testing.T) {
	for body, want := range ambiguous {
		_, err := meter.Read(meter.Chat, []byte(body))
		if problem.Code(err) == "" || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gave %v, want %q", body, err, want)
		}
	}
}

func TestTheHoldFollowsSizeCapAndChoices(t *testing.T) {
	for _, c := range []struct {
		api           meter.API
		members       string
		added, output int
	}{
		{meter.Chat, `"max_tokens":5`, 64, 5},
		{meter.Chat, `"max_tokens":5000,"max_completion_tokens":7,"n":3`, 64, 15000},
		{meter.Chat, `"max_tokens":null,"tools":[{"type":"function"}]`, 1064, 1000},
		{meter.Chat, `"max_tokens":5,"prediction":{"content":"abc"}`, 64, 5 + 17},
		{meter.Chat, `"messages":[{"content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,AA"}}]}]`,
			64 + 50_000 - 26, 1000},
		{meter.Responses, `"input":"hi","max_output_tokens":16,"background":false,"service_tier":"flex"`, 64, 16},
		{meter.Responses, `"input":[{"role":"user","content":"hi"},{"type":"reasoning","encrypted_content":"x"}]`, 64, 1000},
		{meter.Embeddings, `"input":[[1,2]]`, 0, 0},
		{meter.Messages, `"max_tokens":9,"tools":[{"name":"a"},{"type":"bash_20250124"}]`, 6064, 9},
		{meter.Messages, `"max_tokens":9,"context_management":{"edits":[{"type":"clear_thinking_20251015"}]}`, 64, 9},
	} {
		body := `{"model":"m",` + c.members + `}`
		q := mustQuote(t, c.api, body, price)
		equal(t, "the hold of "+body, q.Hold, money.Amount((len(body)+c.added)*20+c.output*100))
	}
}

var unbounded = map[meter.API][]string{
	meter.Chat: {
		`"messages":[{"content":[{"type":"image_url","image_url":{"url":"https://example.com/a.png"}}]}]`,
		`"messages":[{"content":[{"type":"file","file":{"file_id":"f"}}]}]`,
		`"messages":[{"content":[{"type":"input_audio"}]}]`,
		`"web_search_options":{}`, `"service_tier":"priority"`, `"best_of":9`, `"audio":{}`,
		`"modalities":["text","audio"]`, `"modalities":["image"]`, `"reasoning":{"mode":"pro"}`,
	},
	meter.Responses: {
		`"previous_response_id":"r"`, `"conversation":"c"`, `"prompt":{"id":"p"}`, `"background":true`,
		`"tools":[{"type":"web_search"}]`, `"input":[{"id":"m"}]`, `"input":[{"type":"reasoning","id":"r"}]`,
		`"input":[{"type":"additional_tools"}]`, `"multi_agent":{"enabled":true}`, `"multi_agent":{}`,
		`"reasoning":{"mode":"pro"}`, `"plugins":[{"id":"web"}]`, `"models":["other"]`,
		`"input":[{"type":"function_call_output","output":[{"type":"input_image","file_id":"f"}]}]`,
	},
	meter.Messages: {
		`"messages":[{"content":[{"type":"tool_result","content":[{"type":"image","source":{"type":"url"}}]}]}]`,
		`"messages":[{"content":[{"type":"document","source":{"type":"base64"}}]}]`,
		`"tools":[{"type":"web_search_20250305"}]`, `"mcp_servers":[{}]`, `"container":"c"`, `"speed":"fast"`,
		`"context_management":{"edits":[{"type":"compact_20260112"}]}`, `"plugins":[{"id":"web"}]`, `"models":["other"]`,
	},
}

func TestWhereSizeIsNoBoundMaxCallIsHeldOrTheCallIsRefused(t *testing.T) {
	withMaxCall := price
	withMaxCall.MaxCall = 5 * money.Unit
	for api, all := range unbounded {
		for _, members := range all {
			body := `{"model":"m",` + members + `}`
			_, err := quote(api, body, price)
			equal(t, "the refusal of "+body, problem.Code(err), "unbounded_cost")
			equal(t, "the hold of "+body, mustQuote(t, api, body, withMaxCall).Hold, withMaxCall.MaxCall)
		}
	}
	_, err := quote(meter.Chat, `{"model":"m"}`, meter.Price{Output: 1})
	equal(t, "the refusal of a call with no cap", problem.Code(err), "unbounded_cost")
}

func TestTheBodyGainsOnlyACapAndARequestForUsage(t *testing.T) {
	for _, c := range []struct {
		api        meter.API
		body, want string
	}{
		{meter.Chat, `{ "model": "m", "max_tokens": 5, "x": 1.10 }`, `{ "model": "m", "max_tokens": 5, "x": 1.10 }`},
		{meter.Chat, `{"model":"m","max_completion_tokens":null,"x":1.10,"y":null}`,
			`{"model":"m","x":1.10,"y":null,"max_completion_tokens":1000}`},
		{meter.Chat, `{"model":"m","max_tokens":5,"stream":true,"stream_options":{"include_usage":false,"a":1}}`,
			`{"model":"m","max_tokens":5,"stream":true,"stream_options":{"a":1,"include_usage":true}}`},
		{meter.Responses, `{"model":"m","stream":true}`, `{"model":"m","stream":true,"max_output_tokens":1000}`},
		{meter.Messages, `{"model":"m"}`, `{"model":"m","max_tokens":1000}`},
		{meter.Embeddings, `{"model":"m"}`, `{"model":"m"}`},
	} {
		equal(t, "the body", string(mustQuote(t, c.api, c.body, price).Body), c.want)
	}
}

const (
	chatUsage = `"usage":{"prompt_tokens":10,"completion_tokens":3,"total_tokens":13,` +
		`"prompt_tokens_details":{"cached_tokens":4,"cache_write_tokens":1}}`
	responsesUsage = `"usage":{"input_tokens":10,"output_tokens":3,"input_tokens_details":{"cached_tokens":4,` +
		`"cache_write_tokens":3,"cache_write_tokens_details":{"ttl_12h_tokens":2}}}`
	messagesInput = `"input_tokens":5,"cache_read_input_tokens":4,"cache_creation_input_tokens":3,` +
		`"cache_creation":{"ephemeral_1h_input_tokens":2}`
)

var answers = []struct {
	api    meter.API
	plain  string
	events []string
	cost   money.Amount
}{
	{meter.Chat, `{` + chatUsage + `}`, []string{
		`{"choices":[{"delta":{"content":"Hello"}}],"usage":null}`, `{"choices":[],` + chatUsage + `}`, `[DONE]`,
	}, 5*10 + 4 + 12 + 300},
	{meter.Responses, `{"status":"completed",` + responsesUsage + `}`, []string{
		`{"type":"response.output_text.delta","delta":"Hello"}`,
		`{"type":"response.incomplete","response":{` + responsesUsage + `}}`,
	}, 3*10 + 4 + 12 + 2*20 + 300},
	{meter.Messages, `{"usage":{` + messagesInput + `,"output_tokens":3}}`, []string{
		`{"type":"message_start","message":{"usage":{` + messagesInput + `,"output_tokens":1}}}`,
		`{"type":"content_block_delta","delta":{"text":"Hello"}}`,
		`{"type":"message_delta","usage":{"output_tokens":2}}`,
		`{"type":"message_delta","usage":{"input_tokens":null,"cache_read_input_tokens":4,"output_tokens":3}}`,
		`{"type":"message_stop"}`,
	}, 5*10 + 4 + 12 + 2*20 + 300},
}

func TestStreamedAndPlainAnswersCostTheSame(t *testing.T) {
	for _, c := range answers {
		q := mustQuote(t, c.api, `{"model":"m"}`, price)
		plain, streamed := q.Tally(), q.Tally()
		plain.Answer([]byte(c.plain))
		for i, event := range c.events {
			equal(t, "the end at "+event, streamed.Event([]byte(event)) == meter.Last, i == len(c.events)-1)
		}
		for _, tally := range []*meter.Tally{plain, streamed} {
			equal(t, "the cost of "+c.plain, tally.Charge(time.Hour).Cost, c.cost)
			equal(t, "the mark of "+c.plain, tally.Charge(time.Hour).Estimated, false)
		}
	}
}

func TestTheChunkWithUsageIsHiddenOnlyFromACallerThatDidNotAsk(t *testing.T) {
	chunk := []byte(`{"choices":[],` + chatUsage + `}`)
	silent := mustQuote(t, meter.Chat, `{"model":"m","stream":true}`, price).Tally()
	equal(t, "the verdict", silent.Event([]byte(`{"choices":[],"prompt_filter_results":[]}`)), meter.Pass)
	equal(t, "the verdict", silent.Event([]byte(`{"choices":[{"delta":{}}],`+chatUsage+`}`)), meter.Pass)
	equal(t, "the mark of a running total", silent.Charge(0).Estimated, true)
	equal(t, "the verdict", silent.Event(chunk), meter.Hide)
	asked := mustQuote(t, meter.Chat, `{"model":"m","stream":true,"stream_options":{"include_usage":true}}`, price)
	equal(t, "the verdict", asked.Tally().Event(chunk), meter.Pass)
}

func TestUsageThatIsMissingOrMakesNoSenseIsEstimated(t *testing.T) {
	q := mustQuote(t, meter.Chat, `{"model":"m"}`, price)
	for _, answer := range []string{
		``, `<html>`, `{}`, `{"usage":null}`, `{"usage":{}}`, `{"usage":{"prompt_tokens":5}}`,
		`{"usage":{"prompt_tokens":5,"completion_tokens":-5}}`,
		`{"usage":{"prompt_tokens":5,"completion_tokens":1,"prompt_tokens_details":{"cached_tokens":6}}}`,
		`{"status":"queued","usage":{"prompt_tokens":0,"completion_tokens":0}}`,
	} {
		tally := q.Tally()
		tally.Answer([]byte(answer))
		equal(t, "the charge for "+answer, tally.Charge(0), meter.Charge{Cost: 5*10 + 1000*100, Estimated: true})
	}
	zero := q.Tally()
	zero.Answer([]byte(`{"usage":{"prompt_tokens":0,"completion_tokens":0}}`))
	equal(t, "the cost of no tokens", zero.Charge(0).Cost, 0)
	equal(t, "the mark of no tokens", zero.Charge(0).Estimated, false)
}

func TestACutStreamIsEstimatedFromWhatCameAndHowLongItRan(t *testing.T) {
	tally := mustQuote(t, meter.Messages, `{"model":"m"}`, price).Tally()
	for _, event := range answers[2].events[:2] {
		tally.Event([]byte(event))
	}
	const input = 5*10 + 4 + 12 + 2*20
	equal(t, "the charge at once", tally.Charge(0), meter.Charge{Cost: input + 6*100, Estimated: true})
	equal(t, "the cost after 2 s", tally.Charge(2*time.Second).Cost, input+500*100)
	equal(t, "the cost after an hour", tally.Charge(time.Hour).Cost, input+1000*100)
}

func TestWhatTheRatesDoNotCoverIsNotChargedAtThem(t *testing.T) {
	withMaxCall := price
	withMaxCall.MaxCall = money.Unit
	tally := mustQuote(t, meter.Chat, `{"model":"m","service_tier":"priority"}`, withMaxCall).Tally()
	tally.Answer([]byte(answers[0].plain))
	equal(t, "the cost of a dearer tier", tally.Charge(0).Cost, money.Unit)
	equal(t, "its mark", tally.Charge(0).Estimated, true)

	tally = mustQuote(t, meter.Messages, `{"model":"m","compaction":{}}`, withMaxCall).Tally()
	tally.Answer([]byte(`{"usage":{"input_tokens":1,"output_tokens":1,"iterations":[` +
		`{"type":"compaction","input_tokens":2,"output_tokens":2},{"type":"message","input_tokens":1,"output_tokens":1}]}}`))
	equal(t, "the cost with a compaction", tally.Charge(0).Cost, 330)
}

var apis = []meter.API{meter.Chat, meter.Responses, meter.Embeddings, meter.Messages}

// FuzzRead checks what is sent against encoding/json, which matches names loosely and keeps the last duplicate.
func FuzzRead(f *testing.F) {
	for body := range ambiguous {
		f.Add(uint8(0), body)
	}
	for i, api := range apis {
		for _, members := range append(unbounded[api], `"stream":true,"n":2`) {
			f.Add(uint8(i), `{"model":"m",`+members+`}`)
		}
	}
	withMaxCall := price
	withMaxCall.MaxCall = 1
	f.Fuzz(func(t *testing.T, which uint8, body string) {
		api := apis[int(which)%len(apis)]
		request, err := meter.Read(api, []byte(body))
		if err != nil {
			if problem.Code(err) == "" {
				t.Fatalf("%v is not a refusal", err)
			}
			return
		}
		q := mustQuote(t, api, body, withMaxCall)
		var sent struct{ Model string }
		if err := json.Unmarshal(q.Body, &sent); err != nil || sent.Model != request.Model {
			t.Fatalf("%s names %q, and %q was priced: %v", q.Body, sent.Model, request.Model, err)
		}
		again, err := meter.Read(api, q.Body)
		if err == nil && again.OutputCap != q.OutputCap {
			t.Fatalf("%s has the cap %d, and %d was priced", q.Body, again.OutputCap, q.OutputCap)
		}
		if q.Estimate <= 0 || q.Estimate > q.Hold {
			t.Fatalf("the estimate is %s, and the hold %s", q.Estimate, q.Hold)
		}
	})
}

func FuzzTally(f *testing.F) {
	for _, c := range answers {
		f.Add(c.plain)
		f.Add(strings.Join(c.events, "\n"))
	}
	f.Fuzz(func(t *testing.T, answer string) {
		for _, api := range apis {
			q := mustQuote(t, api, `{"model":"m"}`, price)
			plain, streamed := q.Tally(), q.Tally()
			plain.Answer([]byte(answer))
			for event := range strings.Lines(answer) {
				streamed.Event([]byte(event))
			}
			for _, charge := range []meter.Charge{plain.Charge(time.Second), streamed.Charge(time.Second)} {
				free := charge.Usage != nil && *charge.Usage == meter.Usage{}
				if charge.Cost < 0 || (charge.Cost == 0) != free || (charge.Estimated && charge.Cost > q.Hold) {
					t.Fatalf("%s is charged %+v, with a hold of %s", api, charge, q.Hold)
				}
			}
		}
	})
}
