package meter

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json"
)

func (r *reader) readChat(top object) {
	r.OutputCap = max(r.count(top, "max_completion_tokens", mostOutputCap), r.count(top, "max_tokens", mostOutputCap))
	r.Choices = max(1, r.count(top, "n", mostChoices))
	r.predictedBytes = int64(len(r.get(top, "prediction")))
	r.streamOptions = r.object("stream_options", r.get(top, "stream_options"))
	r.wantsUsage = r.flag(r.streamOptions, "include_usage")
	r.readTier(top)
	r.unboundedIfAny(top, "web_search_options")
	r.atOtherRateIfAny(top, "audio")
	if !isOnlyText(r.get(top, "modalities")) {
		r.atOtherRate("modalities other than text")
	}

	// Other servers that speak this format have these ways to make more answers, or longer ones.
	r.unboundedIfAny(top, "best_of", "max_new_tokens", "n_predict")
	r.readReasoning(top)

	if r.get(top, "functions") != nil {
		r.addedTokens += toolPromptTokens
	}
	r.readOpenAITools(r.get(top, "tools"))
	for message := range r.objects("messages", r.get(top, "messages")) {
		r.atOtherRateIfAny(message, "audio")
		r.readOpenAIContent(r.get(message, "content"))
	}
}

func isOnlyText(modalities value) bool {
	var names []string
	if modalities != nil && json.Unmarshal(modalities, &names) != nil {
		return false
	}
	return !slices.ContainsFunc(names, func(name string) bool { return name != "text" })
}

// readReasoning allows only the standard mode. Nothing says that the cap bounds all the work of another.
func (r *reader) readReasoning(top object) {
	reasoning := r.get(top, "reasoning")
	if reasoning.kind() != '{' {
		return // Some servers take a switch here.
	}
	if mode := r.text(r.object("reasoning", reasoning), "mode"); mode != "" && mode != "standard" {
		r.unbounded("a reasoning mode other than standard")
	}
}

func (r *reader) readResponses(top object) {
	r.OutputCap = r.count(top, "max_output_tokens", mostOutputCap)
	r.readTier(top)
	r.unboundedIfAny(top, "previous_response_id", "conversation", "prompt", "background", "context_management")
	if agents := r.get(top, "multi_agent"); isSet(agents) {
		if r.get(r.object("multi_agent", agents), "enabled").kind() != 'f' {
			r.unbounded("multi_agent") // Nothing limits how many subagents run.
		}
	}
	r.readReasoning(top)
	r.readOpenAITools(r.get(top, "tools"))
	input := r.get(top, "input")
	if input.kind() == '"' {
		return
	}
	for item := range r.objects("input", input) {
		r.readInputItem(item)
	}
}

// textItems are the items of a response's input that hold all that they stand for, as text.
var textItems = []string{
	"function_call", "custom_tool_call", "local_shell_call", "local_shell_call_output",
	"apply_patch_call", "apply_patch_call_output",
}

func (r *reader) readInputItem(item object) {
	switch kind := r.text(item, "type"); {
	case kind == "" || kind == "message":
		content := r.get(item, "content")
		if content == nil {
			r.unbounded("a reference to a stored item") // Such a reference may leave its type out.
		}
		r.readOpenAIContent(content)
	case kind == "function_call_output" || kind == "custom_tool_call_output":
		r.readOpenAIContent(r.get(item, "output"))
	case kind == "reasoning":
		if r.text(item, "encrypted_content") == "" {
			r.unbounded("stored reasoning")
		}
	case !slices.Contains(textItems, kind):
		r.unbounded(typeName("an input item", kind))
	}
}

// readOpenAIContent reads the content of a message, in a chat or a response.
func (r *reader) readOpenAIContent(content value) {
	if content.kind() == '"' {
		return
	}
	for part := range r.objects("content", content) {
		switch kind := r.text(part, "type"); kind {
		case "text", "input_text", "output_text", "refusal":
		case "image_url", "input_image":
			r.readOpenAIImage(part)
		case "input_audio":
			r.atOtherRate("audio")
		default:
			r.unbounded(typeName("content", kind))
		}
	}
}

func (r *reader) readOpenAIImage(part object) {
	address := r.get(part, "image_url")
	if address.kind() == '{' {
		address = r.get(r.object("image_url", address), "url")
	}
	if r.get(part, "file_id") != nil || !bytes.HasPrefix(address, []byte(`"data:image`)) {
		r.unbounded("a remote image")
		return
	}
	r.addImage(address)
}

func (r *reader) readOpenAITools(tools value) {
	if tools != nil {
		r.addedTokens += toolPromptTokens
	}
	for tool := range r.objects("tools", tools) {
		switch kind := r.text(tool, "type"); kind {
		case "function", "custom", "namespace":
		case "local_shell", "apply_patch":
			r.addedTokens += builtInToolTokens
		case "image_generation":
			r.atOtherRate(typeName("a tool", kind))
		default:
			r.unbounded(typeName("a tool", kind))
		}
	}
}
