package meter

import "strings"

// mostNesting is how deep blocks may lie in each other. A document's blocks in a tool's result are three deep.
const mostNesting = 4

func (r *reader) readMessages(top object) {
	r.OutputCap = r.number(top, "max_tokens", 0, mostOutputCap)
	r.noOutput = r.OutputCap == 0 && r.get(top, "max_tokens") != nil
	r.readTier(top)
	if speed := r.text(top, "speed"); speed != "" && speed != "standard" {
		r.atOtherRate("a more expensive speed")
	}
	r.atOtherRateIfAny(top, "fallbacks")
	r.unboundedIfAny(top, "container", "mcp_servers", "thread", "compaction")
	management := r.object("context_management", r.get(top, "context_management"))
	for edit := range r.objects("edits", r.get(management, "edits")) {
		// Clearing makes the input smaller. Compacting calls the model once more.
		if kind := r.text(edit, "type"); !strings.HasPrefix(kind, "clear_") {
			r.unbounded(typeName("a context edit", kind))
		}
	}
	output := r.object("output_config", r.get(top, "output_config"))
	r.instructed = r.get(output, "format") != nil || r.get(top, "output_format") != nil
	r.readAnthropicTools(r.get(top, "tools"))
	r.readBlocks(r.get(top, "system"), 1)
	for message := range r.objects("messages", r.get(top, "messages")) {
		r.readBlocks(r.get(message, "content"), 1)
	}
}

func (r *reader) readBlocks(content value, depth int) {
	if content == nil || content.kind() == '"' {
		return
	}
	if depth > mostNesting {
		r.fail("content", "is nested more than %d deep", mostNesting)
		return
	}
	for block := range r.objects("content", content) {
		r.instructed = r.instructed || r.get(block, "citations").kind() == '{' // A list there quotes earlier citations.
		switch kind := r.text(block, "type"); kind {
		case "text", "thinking", "redacted_thinking", "tool_use":
		case "tool_reference":
			r.addedTokens += r.toolBytes[r.text(block, "tool_name")] // The vendor puts the tool's definition here.
		case "tool_result", "search_result":
			r.readBlocks(r.get(block, "content"), depth+1)
		case "image":
			r.readAnthropicImage(r.object("source", r.get(block, "source")))
		case "document":
			r.readDocument(r.object("source", r.get(block, "source")), depth)
		default:
			r.unbounded(typeName("content", kind))
		}
	}
}

func (r *reader) readAnthropicImage(source object) {
	if r.text(source, "type") != "base64" {
		r.unbounded("a remote image")
		return
	}
	r.addImage(r.get(source, "data"))
}

func (r *reader) readDocument(source object, depth int) {
	switch r.text(source, "type") {
	case "text":
	case "content":
		r.readBlocks(r.get(source, "content"), depth+1)
	default:
		r.unbounded("a file") // Even a PDF in the body is compressed, and each page is read as an image too.
	}
}

func (r *reader) readAnthropicTools(tools value) {
	if tools != nil {
		r.addedTokens += toolPromptTokens
	}
	r.toolBytes = map[string]int64{}
	for tool := range r.objects("tools", tools) {
		r.toolBytes[r.text(tool, "name")] += int64(len(tool.encode()))
		kind := r.text(tool, "type")
		switch strings.TrimRight(kind, "_0123456789") { // A built-in tool's type ends with the date of its version.
		case "", "custom":
		case "bash", "text_editor", "memory":
			r.addedTokens += builtInToolTokens
		case "advisor":
			r.atOtherRate(typeName("a tool", kind))
		default:
			r.unbounded(typeName("a tool", kind))
		}
	}
}
