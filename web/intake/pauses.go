package intake

import (
	"cmp"
	"regexp"
	"slices"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// pauseAttribute is added to a span that ended in a pause, and names the exception.
const pauseAttribute = "sluice.paused_by"

// pauseException matches the start of a text that names an exception with which an agent framework pauses a run for
// a person, or hands it on. Tracing libraries give the span the status ERROR, as for any exception.
// LangGraph's names count with any module or none. Pydantic AI's are common words, so they need theirs.
var pauseException = regexp.MustCompile(`^(` +
	`(?:\w+\.)*(?:GraphInterrupt|NodeInterrupt|ParentCommand|GraphDrained|GraphBubbleUp)|` +
	`pydantic_ai\.exceptions\.(?:ApprovalRequired|CallDeferred))(?:$|[(:])`)

// vagueTypes are what libraries put for an error whose own type is only in its message.
var vagueTypes = []string{"", "_OTHER", "Exception", "Error"}

// pauseOf names the exception if a span with the status ERROR only paused, and otherwise returns "".
// The most exact word decides, so a real error that mentions a pause is still an error.
func pauseOf(span ptrace.Span) string {
	types := []string{scalar(span.Attributes(), "error.type"), lastException(span, "exception.type")}
	text := cmp.Or(lastException(span, "exception.message"), span.Status().Message())
	if i := slices.IndexFunc(types, func(name string) bool { return !slices.Contains(vagueTypes, name) }); i >= 0 {
		text = types[i]
	}
	match := pauseException.FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	return fitLine(match[1])
}
