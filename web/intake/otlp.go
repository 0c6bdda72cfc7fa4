package intake

import (
	"cmp"
	"math"
	"strconv"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/queue/incident"
)

// Encoding is one of OTLP's two wire formats, named by its media type.
type Encoding string

// The encodings.
const (
	Protobuf Encoding = "application/x-protobuf"
	JSON     Encoding = "application/json"
)

// keptAttributes are the only ones stored. Prompts, tool arguments, URLs and error messages
// live in attributes too, under names that nobody could list. OpenTelemetry has renamed several of these,
// and libraries send the old names and the new side by side.
var keptAttributes = []string{
	"error.type", "http.request.method", "http.method", "http.response.status_code", "http.status_code", "http.route",
	"rpc.system.name", "rpc.system", "rpc.service", "rpc.method",
	"rpc.status_code", "rpc.response.status_code", "rpc.grpc.status_code",
	"db.system.name", "db.system", "db.response.status_code", "messaging.system.name", "messaging.system",
	"gen_ai.operation.name", "gen_ai.provider.name", "gen_ai.system", "gen_ai.request.model", "gen_ai.response.model",
	"gen_ai.agent.name", "gen_ai.tool.name", "gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens",
}

// Export is what an OTLP request held.
type Export struct {
	Spans    []incident.Span
	Rejected int // spans with no trace ID or span ID, or an impossible time
	// Warning tells the sender that a part of the export held no spans that Sluice could find.
	Warning string
}

// ParseTraces reads an OTLP export request.
func ParseTraces(body []byte, encoding Encoding) (export Export, err error) {
	if _, err := measure(body, encoding); err != nil {
		return Export{}, err
	}
	return parseMeasured(body, encoding)
}

// parseMeasured is ParseTraces for a body that measure has accepted.
func parseMeasured(body []byte, encoding Encoding) (export Export, err error) {
	traces, unread, err := decodeTraces(body, encoding)
	if err != nil {
		return Export{}, err
	}
	export.Warning = unread
	linked := linkedTraces{}
	for _, resource := range traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				if !isStorable(span) {
					export.Rejected++
					continue
				}
				export.Spans = append(export.Spans, keep(span, resource.Resource().Attributes()))
				linked.add(span)
			}
		}
	}
	for i := range export.Spans {
		span := &export.Spans[i]
		if trace.IsPlaceholder(span.StartedBy) {
			span.StartedBy = linked[span.TraceID]
		}
	}
	return export, nil
}

func isStorable(span ptrace.Span) bool {
	hasIDs := !span.TraceID().IsEmpty() && !span.SpanID().IsEmpty()
	return hasIDs && max(span.StartTimestamp(), span.EndTimestamp()) <= math.MaxInt64
}

// linkedTraces holds, for each trace, the one other trace that its spans link to. Where they link
// to several it holds "": that trace handles a batch, and belongs to none of them.
type linkedTraces map[string]string

func (l linkedTraces) add(span ptrace.Span) {
	own := span.TraceID().String()
	if span.DroppedLinksCount() > 0 {
		l[own] = ""
	}
	for _, link := range span.Links().All() {
		other := link.TraceID().String()
		switch known, seen := l[own]; {
		case other == "" || other == own:
		case !seen:
			l[own] = other
		case known != other:
			l[own] = ""
		}
	}
}

// keep copies the parts of a span that Sluice stores.
func keep(span ptrace.Span, resource pcommon.Map) incident.Span {
	attributes := span.Attributes()
	either := func(key string) string {
		return cmp.Or(
			scalar(attributes, "sluice."+key),
			scalar(attributes, key),
			scalar(resource, "sluice."+key),
			scalar(resource, key),
		)
	}
	kept := incident.Span{
		TraceID: span.TraceID().String(), SpanID: span.SpanID().String(), ParentID: span.ParentSpanID().String(),
		Name: fitLine(span.Name()), Service: scalar(resource, "service.name"),
		StartsAt: span.StartTimestamp().AsTime(), EndsAt: max(span.StartTimestamp(), span.EndTimestamp()).AsTime(),
		Failed: span.Status().Code() == ptrace.StatusCodeError,
		RunID:  either("run_id"), StartedBy: trace.NormalizeID(either("root_trace_id")),
		Attributes: map[string]string{},
	}
	for _, key := range keptAttributes {
		if value := scalar(attributes, key); value != "" {
			kept.Attributes[key] = value
		}
	}
	if !kept.Failed {
		return kept
	}
	if pause := pauseOf(span); pause != "" {
		kept.Failed = false
		kept.Attributes[pauseAttribute] = pause
		return kept
	}
	kept.Cause = cmp.Or(
		kept.Attributes["error.type"], lastException(span, "exception.type"), kept.Attributes["http.response.status_code"])
	return kept
}

// lastException reads an attribute of the last of a span's events that has it.
func lastException(span ptrace.Span, key string) (value string) {
	for _, event := range span.Events().All() {
		value = cmp.Or(scalar(event.Attributes(), key), value)
	}
	return value
}

// scalar reads an attribute that is a string or a whole number, as one short line.
func scalar(attributes pcommon.Map, key string) string {
	switch value, found := attributes.Get(key); {
	case found && value.Type() == pcommon.ValueTypeStr:
		return fitLine(value.Str())
	case found && value.Type() == pcommon.ValueTypeInt:
		return strconv.FormatInt(value.Int(), 10)
	default:
		return ""
	}
}
