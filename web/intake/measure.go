package intake

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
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

func measureProtobuf(body []byte) error { return measureMessage(body, "Request", 1, new(int)) }

// measureMessage walks one message of a kind, and adds it and all that it holds to seen.
func measureMessage(data []byte, kind string, depth int, seen *int) error {
	*seen++
	if *seen > maxMessages {
		return errTooMany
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
			if err := measureMessage(content, inner, depth+1, seen); err != nil {
				return err
			}
		}
		data = data[size:]
	}
	return nil
}

func measureJSON(body []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true),
		jsontext.AllowInvalidUTF8(true))
	seen := 0
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return explain(err)
		}
		if container, _ := decoder.StackIndex(decoder.StackDepth()); token.Kind() == '{' || container == '[' {
			seen++
		}
		switch {
		case seen > 2*maxMessages: // an object in a list counts as it opens and as it closes
			return errTooMany
		case decoder.StackDepth() > exactjson.MaxDepth:
			return errTooDeep
		case decoder.StackDepth() > 0:
			continue
		}
		if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
			return malformed("the JSON goes on after its first value")
		}
		return nil
	}
}
