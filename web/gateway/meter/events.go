package meter

import (
	"bytes"

	"github.com/go-json-experiment/json"
)

// Verdict says what to do with an event of a stream.
type Verdict int

// The verdicts.
const (
	// Pass means that the event goes to the caller.
	Pass Verdict = iota
	// Hide means that the event is there only because the gateway asked for it.
	Hide
	// Last means that the event goes to the caller, and ends the stream properly. A stream without one was cut.
	Last
)

// size is the length of any JSON value that is not null.
type size int64

func (s *size) UnmarshalJSON(data []byte) error {
	if string(data) != "null" {
		*s = size(len(data))
	}
	return nil
}

// Event reads the data of one server-sent event. An event that it cannot read is passed on, and tells it nothing.
func (t *Tally) Event(data []byte) Verdict {
	t.streamed = true
	switch t.api {
	case Responses:
		return t.responsesEvent(data)
	case Messages:
		return t.messagesEvent(data)
	default:
		return t.chatEvent(data)
	}
}

func (t *Tally) chatEvent(data []byte) Verdict {
	if string(bytes.TrimSpace(data)) == "[DONE]" {
		t.final = t.final || !t.failed
		return Last
	}
	var chunk struct {
		Choices []struct {
			Delta size `json:"delta"`
		} `json:"choices"`
		Usage *openAIUsage `json:"usage"`
		Error size         `json:"error"`
	}
	if json.Unmarshal(data, &chunk, lenient) != nil {
		return Pass
	}
	for _, choice := range chunk.Choices {
		t.outputBytes += int64(choice.Delta)
	}
	t.failed = t.failed || chunk.Error > 0
	if chunk.Usage == nil {
		return Pass
	}
	t.report(chunk.Usage.usage(Chat))
	// Some servers put a running total on every chunk. Only a chunk with no choices is known to have the last one.
	t.final = len(chunk.Choices) == 0
	if t.final && t.hideUsage && chunk.Error == 0 {
		return Hide
	}
	return Pass
}

func (t *Tally) responsesEvent(data []byte) Verdict {
	var event struct {
		Type     string       `json:"type"`
		Delta    size         `json:"delta"`
		Response openAIAnswer `json:"response"`
	}
	if json.Unmarshal(data, &event, lenient) != nil {
		return Pass
	}
	t.outputBytes += int64(event.Delta)
	t.failed = t.failed || event.Type == "error" || event.Type == "response.failed"
	switch event.Type {
	case "response.completed", "response.incomplete", "response.failed":
		t.report(event.Response.Usage.usage(Responses))
		t.final = true
		return Last
	default:
		return Pass
	}
}

func (t *Tally) messagesEvent(data []byte) Verdict {
	var event struct {
		Type    string         `json:"type"`
		Delta   size           `json:"delta"`
		Usage   anthropicUsage `json:"usage"`
		Message struct {
			Usage anthropicUsage `json:"usage"`
		} `json:"message"`
	}
	if json.Unmarshal(data, &event, lenient) != nil {
		return Pass
	}
	switch event.Type {
	case "message_start":
		t.anthropic = event.Message.Usage
		t.report(t.anthropic.usage())
	case "content_block_delta":
		t.outputBytes += int64(event.Delta)
		t.final = false // More has been written since any total so far.
	case "message_delta":
		t.anthropic = t.anthropic.overwrite(event.Usage)
		usage, ok := t.anthropic.usage()
		t.report(usage, ok)
		t.final = ok && event.Usage.Output.given
	case "error":
		t.failed = true
	case "message_stop":
		return Last
	}
	return Pass
}
