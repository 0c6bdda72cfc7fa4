package gateway

import (
	"encoding/json"
	"errors"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/web/wire"
)

const completeResult = "complete"

// toolResult is a tool's result as it is stored and passed on. The SDK's own type would round large numbers.
type toolResult struct {
	sdk.ResultBase
	Content           []json.RawMessage `json:"content"`
	StructuredContent json.RawMessage   `json:"structuredContent,omitempty"`
	IsError           bool              `json:"isError,omitempty"`
	ResultType        string            `json:"resultType,omitempty"`
}

// readToolResult reads what a vendor sent, and hides the secrets in it. The text of an error is safe to show.
func readToolResult(answer json.RawMessage, hide secrets) (*toolResult, error) {
	var result toolResult
	if !isObject(answer) || json.Unmarshal(answer, &result) != nil {
		return nil, errors.New("what it sent is not the result of a tool")
	}
	if result.ResultType != "" && result.ResultType != completeResult {
		return nil, errors.New("it asked for more input or more time, and Sluice passes on only finished results")
	}
	// The outcome is read before anything is hidden, so that a secret which is a common word cannot change it.
	cleaned := &toolResult{Content: make([]json.RawMessage, len(result.Content)), IsError: result.IsError}
	for i, part := range result.Content {
		cleaned.Content[i], _ = hide.hideInJSON(part) // It has just been read as JSON.
	}
	// Clients of the older revision refuse a whole result whose structured content is not an object.
	if isObject(result.StructuredContent) {
		cleaned.StructuredContent, _ = hide.hideInJSON(result.StructuredContent)
	}
	return cleaned, nil
}

func errorResult(text string) *toolResult {
	result := &toolResult{IsError: true}
	result.addText(text)
	return result
}

func (t *toolResult) addText(text string) {
	part, _ := exactjson.Marshal(map[string]string{"type": "text", "text": text}) // Strings always encode.
	t.Content = append(t.Content, part)
}

// text joins the parts of the result that are text.
func (t *toolResult) text() string {
	var texts []string
	for _, raw := range t.Content {
		var part struct {
			Text string `json:"text"`
		}
		if json.Unmarshal(raw, &part) == nil && part.Text != "" {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// refusalResult gives a model the problem document as text, and a program the same in _meta.
// It has no structured content, which clients would check against the tool's output schema.
func refusalResult(p *wire.Problem) *toolResult {
	document, _ := exactjson.Marshal(p) // Its members are plain data.
	result := errorResult(string(document))
	if p.Code == "approval_pending" {
		result.addText("Nothing has been done yet. To keep waiting, call this tool again with the same arguments.")
	}
	result.Meta = sdk.Meta{"sluice/problem": json.RawMessage(document)}
	return result
}

// resultOf adds what Sluice knows of a call to the vendor's result. What a model must know is also put in words.
func resultOf(replied reply) (*toolResult, error) {
	var result toolResult
	if err := exactjson.Unmarshal(replied.answer, &result); err != nil {
		return nil, err
	}
	if replied.actionID == "" {
		return &result, nil
	}
	result.Meta = sdk.Meta{"sluice/action_id": replied.actionID, "sluice/outcome": replied.outcome}
	if replied.repeated {
		result.Meta["sluice/repeated"] = true
	}
	if replied.edited {
		result.Meta["sluice/edited"] = true
		result.addText("Sluice: a person changed the arguments before this call was made.")
	}
	if replied.outcome == gate.Unknown {
		result.addText("Sluice: the call may have taken effect despite this error. " +
			"The same call is refused (outcome_unknown) until an operator settles it.")
	}
	return &result, nil
}
