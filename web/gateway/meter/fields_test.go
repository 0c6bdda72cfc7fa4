package meter_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/web/gateway/meter"
)

// clientFields sorts every member of a request that the vendors' own clients know. The meter reads those that bear on
// the cost. The others cost at most their size, apart from surcharges that the manual says are not charged.
var clientFields = []struct {
	api            meter.API
	files          []string
	typeName       string
	read, harmless string
}{
	{
		api:      meter.Chat,
		files:    []string{"openai/resources/chat/completions/completions.d.ts"},
		typeName: "ChatCompletionCreateParamsBase",
		read: `audio functions max_completion_tokens max_tokens messages modalities model n prediction service_tier
			stream stream_options tools web_search_options`,
		harmless: `frequency_penalty function_call logit_bias logprobs metadata moderation parallel_tool_calls
			presence_penalty prompt_cache_key prompt_cache_options prompt_cache_retention reasoning_effort
			response_format safety_identifier seed stop store temperature tool_choice top_logprobs top_p user verbosity`,
	},
	{
		api:      meter.Responses,
		files:    []string{"openai/resources/responses/responses.d.ts", "openai/resources/beta/responses/responses.d.ts"},
		typeName: "ResponseCreateParamsBase",
		read: `background context_management conversation input max_output_tokens model multi_agent
			previous_response_id prompt reasoning service_tier stream tools`,
		harmless: `access_programs background_options betas image include instructions max_tool_calls metadata
			moderation parallel_tool_calls prompt_cache_key prompt_cache_options prompt_cache_retention
			safety_identifier store stream_options temperature text tool_choice top_logprobs top_p truncation user`,
	},
	{
		api:      meter.Embeddings,
		files:    []string{"openai/resources/embeddings.d.ts"},
		typeName: "EmbeddingCreateParams",
		read:     `model`,
		harmless: `dimensions encoding_format input user`,
	},
	{
		api: meter.Messages,
		files: []string{
			"@anthropic-ai/sdk/resources/messages/messages.d.ts", "@anthropic-ai/sdk/resources/beta/messages/messages.d.ts",
		},
		typeName: "MessageCreateParamsBase",
		read: `compaction container context_management fallbacks max_tokens mcp_servers messages model output_config
			output_format service_tier speed stream system thread tools`,
		harmless: `betas billing_policy cache_control diagnostics fallback_credit_token inference_geo metadata
			stop_sequences thinking tool_choice user_profile_id workspace_id`,
	},
}

// The meter passes on a member that it does not know. So when a newer client has one, somebody must decide about it.
func TestEveryFieldOfTheVendorsClientsHasBeenWeighed(t *testing.T) {
	modules := testenv.NodeModules(t)
	field := regexp.MustCompile(`(?m)^    (\w+)\??:`)
	for _, c := range clientFields {
		weighed := strings.Fields(c.read + " " + c.harmless)
		for _, file := range c.files {
			types, err := os.ReadFile(filepath.Join(modules, file))
			if err != nil {
				t.Fatal(err)
			}
			declaration := regexp.MustCompile(`(?ms)^export interface ` + c.typeName + ` \{.*?^\}`).Find(types)
			fields := field.FindAllStringSubmatch(string(declaration), -1)
			if len(fields) == 0 {
				t.Errorf("%s has no fields in %s", file, c.typeName)
			}
			for _, found := range fields {
				if !slices.Contains(weighed, found[1]) {
					t.Errorf("%s has the new field %s; decide whether size and cap still bound its cost", file, found[1])
				}
			}
		}
		// The meter refuses another spelling of exactly those members that it reads.
		for _, name := range weighed {
			_, err := meter.Read(c.api, []byte(`{"model":"m","`+strings.ToUpper(name)+`":null}`))
			equal(t, "whether "+string(c.api)+" reads "+name, err != nil, slices.Contains(strings.Fields(c.read), name))
		}
	}
}

func TestFieldsThatAreSwitchedOffOrUnknownLeaveACallBounded(t *testing.T) {
	for api, members := range map[meter.API]string{
		meter.Chat:      `"modalities":["text"],"reasoning":true,"top_k":5,"provider":{"sort":"price"}`,
		meter.Responses: `"multi_agent":{"enabled":false},"reasoning":{"mode":"standard","effort":"max"}`,
		meter.Messages:  `"top_k":5,"output_config":{"effort":"max"}`,
	} {
		mustQuote(t, api, `{"model":"m",`+members+`}`, price)
	}
}

func TestWhatAnthropicAddsToAPromptIsHeld(t *testing.T) {
	const tool = `{"name":"a","description":"It does very little.","defer_loading":true}`
	const reference = `{"type":"tool_reference","tool_name":"a"}`
	const cited = `{"type":"document","source":{"type":"text"},"citations":{"enabled":true}}`
	for members, added := range map[string]int{
		`"output_config":{"format":{"type":"json_schema"}}`:      1000,
		`"output_format":{"type":"json_schema"}`:                 1000,
		`"messages":[{"content":[` + cited + `,` + cited + `]}]`: 1000,
		`"tools":[` + tool + `],"messages":[{"content":[{"type":"tool_result","content":[` +
			reference + `,` + reference + `]}]}]`: 1000 + 2*len(tool),
	} {
		body := `{"model":"m","max_tokens":1,` + members + `}`
		q := mustQuote(t, meter.Messages, body, price)
		equal(t, "the hold of "+body, q.Hold, money.Amount((len(body)+64+added)*20+100))
	}
}
