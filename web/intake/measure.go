package intake

import (
	"errors"
	"io"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/textfile"
	"github.com/sluice-console/sluice/queue/incident"
)

// maxMessages bounds the messages in an export. Two bytes of OTLP can decode into a whole span, or into one more
// level of recursion. So a body is measured first, which allocates nothing, and is decoded only if it is in bounds.
const maxMessages = 1_000_000

var (
	errTooMany = problem.New(problem.TooLarge, "too_large",
		"the export has more than %d spans, attributes and other parts; send smaller batches", maxMessages)
	errTooDeep = problem.Field("the export", "is nested more than %d deep", exactjson.MaxDepth)
)

// nested gives, for each message of a trace export, the fields that hold further messages.
var nested = map[string]map[protowire.Number]string{
	"Request":       {1: "ResourceSpans"},
	"ResourceSpans": {1: "Resource", 2: "ScopeSpans", 1000: "ScopeSpans"},
	"Resource":      {1: "KeyValue", 3: "EntityRef"},
	"ScopeSpans":    {1: "Scope", 2: "Span"},
	"Scope":         {3: "KeyValue"},
	"Span":          {9: "KeyValue", 11: "Event", 13: "Link"},
	"Event":         {3: "KeyValue"},
	"Link":          {4: "KeyValue"},
	"KeyValue":      {2: "AnyValue"},
	"AnyValue":      {5: "ArrayValue", 6: "KeyValueList"},
	"ArrayValue":    {1: "AnyValue"},
	"KeyValueList":  {1: "KeyValue"},
}

// measure counts the messages of an export, and refuses one with too many of them, or too many spans.
func measure(body []byte, encoding Encoding) (messages int, err error) {
	var size exportSize
	if encoding == JSON {
		err = size.addJSON(textfile.TrimBOM(body))
	} else {
		err = size.addMessage(body, "Request", 1)
	}
	return size.messages, err
}

// exportSize is what has been counted of an export so far.
type exportSize struct {
	messages, spans int
}

// add counts one message.
func (s *exportSize) add(isSpan bool) error {
	s.messages++
	if s.messages > maxMessages {
		return errTooMany
	}
	if !isSpan {
		return nil
	}
	s.spans++
	return incident.CheckBatch("spans", s.spans)
}

// addMessage counts one protobuf message of a kind, and all that it holds.
func (s *exportSize) addMessage(data []byte, kind string, depth int) error {
	if err := s.add(kind == "Span"); err != nil {
		return err
	}
	if depth > exactjson.MaxDepth {
		return errTooDeep
	}
	fields := nested[kind]
	for len(data) > 0 {
		number, wireType, size := protowire.ConsumeField(data)
		if size < 0 || wireType == protowire.StartGroupType {
			return malformed("the body is not an OTLP trace export in %s: a %s is damaged", Protobuf, kind)
		}
		if inner := fields[number]; inner != "" && wireType == protowire.BytesType {
			_, _, tagSize := protowire.ConsumeTag(data)
			content, _ := protowire.ConsumeBytes(data[tagSize:])
			if err := s.addMessage(content, inner, depth+1); err != nil {
				return err
			}
		}
		data = data[size:]
	}
	return nil
}

// spanListDepth is how deep a list of spans lies in {"resourceSpans": [{"scopeSpans": [{"spans": [.
const spanListDepth = 6

// addJSON counts each item of a list as a message. Even a null there is decoded into one.
// An object that is in no list is left out, since a message has only one or two of those.
func (s *exportSize) addJSON(body []byte) error {
	decoder := lenientDecoder(body)
	inSpans := false
	for {
		depth := decoder.StackDepth()
		container, length := decoder.StackIndex(depth)
		token, err := decoder.ReadToken()
		if err != nil {
			return explain(err)
		}
		if isName := length%2 == 0 && token.Kind() == '"'; isName && depth == spanListDepth-1 {
			inSpans = token.String() == "spans"
		}
		if container == '[' && token.Kind() != ']' {
			if err := s.add(inSpans && depth == spanListDepth); err != nil {
				return err
			}
		}
		if decoder.StackDepth() > exactjson.MaxDepth {
			return errTooDeep
		}
		if decoder.StackDepth() == 0 {
			break
		}
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return malformed("the JSON goes on after its first value")
	}
	return nil
}
