package intake

import (
	"fmt"
	"iter"
	"regexp"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice-console/sluice/internal/textfile"
)

// OTLP asks a receiver to ignore the fields that it does not know. Spans in such a field would then vanish behind a
// 200. So the shape from before OTLP 0.15 is rewritten into today's, and the sender is told of any export that has
// both an unknown field and a list with nothing in it that Sluice could read.

// The field numbers on the way from an export to its spans.
const (
	resourceSpansField protowire.Number = 1
	scopeSpansField    protowire.Number = 2
	oldScopeSpansField protowire.Number = 1000 // instrumentation_library_spans
	lastKnownField     protowire.Number = 3    // of ResourceSpans and of ScopeSpans
)

// oldScopeSpansName matches only a name, since inside a string the second quote would have a backslash before it.
var oldScopeSpansName = regexp.MustCompile(`"instrumentation(LibrarySpans|_library_spans)"\s*:`)

// decodeTraces decodes a body that measure has accepted. If spans may have been missed, unread says where.
func decodeTraces(body []byte, encoding Encoding) (traces ptrace.Traces, unread string, err error) {
	decode := decodeProtobuf
	if encoding == JSON {
		decode = decodeJSON
	}
	traces, unknownField, err := decode(body)
	if err != nil {
		return traces, "", notAnExport(encoding, err.Error())
	}
	if unknownField == "" || !hasEmptyList(traces) {
		return traces, "", nil
	}
	unread = "spans must be under resourceSpans, scopeSpans and spans, and there is an " + fitProse(unknownField, 100)
	if traces.SpanCount() == 0 {
		return traces, "", notAnExport(encoding, unread)
	}
	return traces, unread, nil
}

func notAnExport(encoding Encoding, why string) error {
	return malformed("the body is not an OTLP trace export in %s: %s", encoding, fitProse(why, 200))
}

func hasEmptyList(traces ptrace.Traces) bool {
	for _, resource := range traces.ResourceSpans().All() {
		if resource.ScopeSpans().Len() == 0 {
			return true
		}
		for _, scope := range resource.ScopeSpans().All() {
			if scope.Spans().Len() == 0 {
				return true
			}
		}
	}
	return traces.ResourceSpans().Len() == 0
}

func decodeJSON(body []byte) (traces ptrace.Traces, unknownField string, err error) {
	body = textfile.TrimBOM(body)
	if oldScopeSpansName.Match(body) {
		body = oldScopeSpansName.ReplaceAllLiteral(body, []byte(`"scopeSpans":`))
	}
	traces, strictErr := (&ptrace.JSONUnmarshaler{DisallowUnknownFields: true}).UnmarshalTraces(body)
	if strictErr == nil {
		return traces, "", nil
	}
	// The library's message goes on to quote the body.
	unknownField, _, _ = strings.Cut(strings.TrimPrefix(strictErr.Error(), "UnmarshalJSON: "), ", error found")
	traces, err = (&ptrace.JSONUnmarshaler{}).UnmarshalTraces(body)
	return traces, unknownField, err
}

func decodeProtobuf(body []byte) (traces ptrace.Traces, unknownField string, err error) {
	numbers := surveyProtobuf(body)
	if numbers.old {
		body = renumberOldScopeSpans(body)
	}
	if numbers.unknown != 0 {
		unknownField = fmt.Sprintf("unknown field with the number %d", numbers.unknown)
	}
	traces, err = (&ptrace.ProtoUnmarshaler{}).UnmarshalTraces(body)
	return traces, unknownField, err
}

// unusualFields is what lies on the way to an export's spans, beside today's fields.
type unusualFields struct {
	old     bool
	unknown protowire.Number // one of them, or 0
}

func surveyProtobuf(export []byte) (found unusualFields) {
	for number, resource := range messagesIn(export) {
		if number != resourceSpansField {
			found.unknown = number
			continue
		}
		for number, scope := range messagesIn(resource) {
			found.old = found.old || number == oldScopeSpansField
			switch {
			case number == scopeSpansField, number == oldScopeSpansField:
				found.surveyScope(scope)
			case number > lastKnownField:
				found.unknown = number
			}
		}
	}
	return found
}

func (found *unusualFields) surveyScope(scope []byte) {
	for number := range messagesIn(scope) {
		if number > lastKnownField {
			found.unknown = number
		}
	}
}

// renumberOldScopeSpans gives the old field today's number. What it holds has not changed.
func renumberOldScopeSpans(export []byte) []byte {
	renumbered := make([]byte, 0, len(export))
	for number, resource := range messagesIn(export) {
		if number != resourceSpansField {
			continue
		}
		fields := make([]byte, 0, len(resource))
		for number, content := range messagesIn(resource) {
			if number == oldScopeSpansField {
				number = scopeSpansField
			}
			fields = appendMessage(fields, number, content)
		}
		renumbered = appendMessage(renumbered, resourceSpansField, fields)
	}
	return renumbered
}

func appendMessage(to []byte, number protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(to, number, protowire.BytesType), content)
}

// messagesIn yields the fields of a protobuf message that hold a message or text. It stops at any damage.
func messagesIn(message []byte) iter.Seq2[protowire.Number, []byte] {
	return func(yield func(protowire.Number, []byte) bool) {
		for rest := message; len(rest) > 0; {
			number, wireType, size := protowire.ConsumeField(rest)
			if size < 0 {
				return
			}
			field := rest[:size]
			rest = rest[size:]
			if wireType != protowire.BytesType {
				continue
			}
			_, _, tagSize := protowire.ConsumeTag(field)
			content, _ := protowire.ConsumeBytes(field[tagSize:])
			if !yield(number, content) {
				return
			}
		}
	}
}
