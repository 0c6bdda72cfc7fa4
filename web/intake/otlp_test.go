package intake_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/web/intake"
)

func exportOf(spans ...string) []byte {
	return []byte(`{"resourceSpans": [{
		"resource": {"attributes": [{"key": "service.name", "value": {"stringValue": "render"}}]},
		"scopeSpans": [{"spans": [` + strings.Join(spans, ",") + `]}]}]}`)
}

func asProtobuf(t testing.TB, export []byte) []byte {
	t.Helper()
	traces, err := (&ptrace.JSONUnmarshaler{}).UnmarshalTraces(export)
	if err != nil {
		t.Fatal(err)
	}
	body, err := (&ptrace.ProtoMarshaler{}).MarshalTraces(traces)
	if err != nil {
		t.Fatal(err)
	}
	return body
}

const failedSpan = `{
	"traceId": "4BF92F3577B34DA6A3CE929D0E0E4736", "spanId": "00F067AA0BA902B7", "name": "render.submit",
	"startTimeUnixNano": "1799139600000000000", "endTimeUnixNano": "1799139601000000000",
	"status": {"code": 2, "message": "SECRET"},
	"attributes": [
		{"key": "gen_ai.input.messages", "value": {"stringValue": "SECRET"}},
		{"key": "gen_ai.prompt.0.content", "value": {"stringValue": "SECRET"}},
		{"key": "gen_ai.tool.name", "value": {"arrayValue": {"values": [{"stringValue": "SECRET"}]}}},
		{"key": "gen_ai.request.model", "value": {"stringValue": "painter-2"}},
		{"key": "sluice.run_id", "value": {"stringValue": "ep4"}}],
	"events": [{"name": "exception", "attributes": [
		{"key": "exception.type", "value": {"stringValue": "Timeout"}},
		{"key": "exception.message", "value": {"stringValue": "SECRET"}}]}]}`

func TestBothEncodingsGiveTheSameSpansAndOnlyListedAttributes(t *testing.T) {
	body := exportOf(failedSpan, `{"name": "no IDs"}`)
	fromJSON, err := intake.ParseTraces(body, intake.JSON)
	if err != nil || len(fromJSON.Spans) != 1 || fromJSON.Rejected != 1 {
		t.Fatal(fromJSON, err)
	}
	fromProtobuf, err := intake.ParseTraces(asProtobuf(t, body), intake.Protobuf)
	if diff := cmp.Diff(fromJSON, fromProtobuf); err != nil || diff != "" {
		t.Fatal(diff, err)
	}
	got, _ := json.Marshal(fromJSON.Spans[0])
	const want = `{"trace_id":"` + traceID + `","span_id":"00f067aa0ba902b7","name":"render.submit","service":"render",` +
		`"starts_at":"2027-01-05T09:00:00Z","ends_at":"2027-01-05T09:00:01Z","failed":true,"cause":"Timeout",` +
		`"run_id":"ep4","attributes":{"gen_ai.request.model":"painter-2"}}`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestOnlyALinkToExactlyOneOtherTraceNamesAParent(t *testing.T) {
	one := strings.Repeat("1", 32)
	two := strings.Repeat("2", 32)
	linking := func(more string, traces ...string) string {
		var links []string
		for _, id := range traces {
			links = append(links, `{"traceId": "`+id+`", "spanId": "00f067aa0ba902b7"}`)
		}
		return `{"traceId": "` + traceID + `", "spanId": "00f067aa0ba902b8", ` + more +
			`"links": [` + strings.Join(links, ",") + `]}`
	}
	const statedRoot = `"attributes": [{"key": "root_trace_id", "value": {"stringValue": "ep4"}}], `
	for name, c := range map[string]struct {
		spans []string
		want  string
	}{
		"one link":                {[]string{linking("", one)}, one},
		"and one within itself":   {[]string{linking("", traceID, one)}, one},
		"two links":               {[]string{linking("", one, two)}, ""},
		"one that is left":        {[]string{linking(`"droppedLinksCount": 9, `, one)}, ""},
		"a span for each message": {[]string{linking("", one), linking("", two), linking("", one)}, ""},
		"a stated root":           {[]string{linking(statedRoot, one, two)}, "ep4"},
	} {
		export, err := intake.ParseTraces(exportOf(c.spans...), intake.JSON)
		if err != nil || export.Spans[0].StartedBy != c.want {
			t.Errorf("%s: got %+v, %v; want %q", name, export, err, c.want)
		}
	}
}

func wrapped(content []byte, fields ...protowire.Number) []byte {
	for _, field := range fields {
		content = protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), content)
	}
	return content
}

func TestAnExportOfAnInsaneShapeIsRefusedBeforeItIsDecoded(t *testing.T) {
	var deep []byte
	for range 100 {
		deep = wrapped(deep, 1, 5)
	}
	for name, c := range map[string]struct {
		body     []byte
		encoding intake.Encoding
		code     string
	}{
		"deep protobuf":    {wrapped(deep, 2, 9, 2, 2, 1), intake.Protobuf, "invalid"},
		"countless spans":  {wrapped(bytes.Repeat(wrapped(nil, 2), 1_000_001), 2, 1), intake.Protobuf, "too_large"},
		"cut protobuf":     {asProtobuf(t, exportOf(failedSpan))[:40], intake.Protobuf, "malformed"},
		"deep JSON":        {[]byte(`{"x":` + strings.Repeat("[", 100)), intake.JSON, "invalid"},
		"an ID not in hex": {exportOf(`{"traceId": "S/kvNXezTaajzpKdDg5HNg=="}`), intake.JSON, "malformed"},
	} {
		if _, err := intake.ParseTraces(c.body, c.encoding); problem.Code(err) != c.code {
			t.Errorf("%s: got %v, want %s", name, err, c.code)
		}
	}
}

func FuzzParseTraces(f *testing.F) {
	f.Add(exportOf(failedSpan), true)
	f.Add(asProtobuf(f, exportOf(failedSpan)), false)
	f.Fuzz(func(t *testing.T, body []byte, isJSON bool) {
		export, err := intake.ParseTraces(body, map[bool]intake.Encoding{true: intake.JSON, false: intake.Protobuf}[isJSON])
		requireProblem(t, err)
		for _, span := range export.Spans {
			for _, text := range []string{span.Name, span.Service, span.Cause, span.RunID, span.StartedBy} {
				err := check.Line("text", text, check.MaxKey)
				if err != nil || len(span.TraceID) != 32 || span.EndsAt.Before(span.StartsAt) {
					t.Fatalf("a span that cannot be stored: %+v (%v)", span, err)
				}
			}
		}
	})
}
