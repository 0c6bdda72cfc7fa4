package intake_test

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice-console/sluice/web/intake"
)

// withScopesAs is a protobuf export of failedSpan, whose list of scopes has another number.
func withScopesAs(t *testing.T, number protowire.Number) []byte {
	t.Helper()
	export := asProtobuf(t, exportOf(failedSpan))
	resource, _ := protowire.ConsumeBytes(export[1:])
	var fields []byte
	for len(resource) > 0 {
		field := protowire.Number(resource[0] >> 3)
		content, size := protowire.ConsumeBytes(resource[1:])
		if field == 2 {
			field = number
		}
		fields = append(fields, wrapped(content, field)...)
		resource = resource[1+size:]
	}
	return wrapped(fields, 1)
}

func renamed(export []byte, name, to string) []byte {
	return bytes.Replace(export, []byte(`"`+name+`"`), []byte(`"`+to+`"`), 1)
}

func TestTheOlderShapeGivesTheSameSpans(t *testing.T) {
	today := exportOf(failedSpan)
	want, err := intake.ParseTraces(today, intake.JSON)
	if err != nil || len(want.Spans) != 1 {
		t.Fatal(want, err)
	}
	withLibrary := bytes.Replace(today, []byte(`{"spans"`), []byte(`{"instrumentationLibrary": {"name": "x"}, "spans"`), 1)
	for _, c := range []struct {
		body     []byte
		encoding intake.Encoding
	}{
		{renamed(withLibrary, "scopeSpans", "instrumentationLibrarySpans"), intake.JSON},
		{renamed(today, "scopeSpans", "instrumentation_library_spans"), intake.JSON},
		{withScopesAs(t, 1000), intake.Protobuf},
	} {
		got, err := intake.ParseTraces(c.body, c.encoding)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%.200q: %v %s", c.body, err, diff)
		}
	}
}

func TestSpansThatAreNotUnderstoodDoNotVanishBehindA200(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		whole := exportOf(failedSpan)
		for name, to := range map[string]string{"resourceSpans": "batches", "scopeSpans": "scopes", "spans": "logRecords"} {
			f.sender().Post(intake.TracesPath, renamed(whole, name, to)).Want(http.StatusBadRequest, "unknown field", to)
		}
		protobuf := f.sender("Content-Type", string(intake.Protobuf))
		protobuf.Post(intake.TracesPath, withScopesAs(t, 77)).Want(http.StatusBadRequest, "number 77")
		for _, empty := range []string{`{}`, `{"resourceSpans": []}`, string(exportOf())} {
			f.sender().Post(intake.TracesPath, empty).Want(http.StatusOK, "{}")
		}
		if got := f.incidents(); len(got) != 0 {
			t.Fatalf("got %+v", got)
		}

		half := slices.Concat(withScopesAs(t, 77), withScopesAs(t, 1000))
		protobuf.Post(intake.TracesPath, half).Want(http.StatusOK, "number 77")
		later := bytes.Replace(whole, []byte(`{"spans"`), []byte(`{"aLaterField": [1], "spans"`), 1)
		if got := f.sender().Post(intake.TracesPath, later).Want(http.StatusOK).Body; got != "{}" {
			t.Errorf("a field of a later OTLP gave %s", got)
		}
		if got := f.incidents(); len(got) != 1 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestSpansComeInDeflateAndZstd(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		export := func(digit string) []byte {
			return asProtobuf(t, exportOf(strings.Replace(failedSpan, "4BF9", digit+"BF9", 1)))
		}
		var deflated bytes.Buffer
		deflater := zlib.NewWriter(&deflated)
		_, err := deflater.Write(export("1"))
		f.OK(err)
		f.OK(deflater.Close())
		encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
		f.OK(err)
		for encoding, body := range map[string][]byte{
			"deflate": deflated.Bytes(),
			"zstd":    encoder.EncodeAll(export("2"), nil),
		} {
			f.sender("Content-Type", string(intake.Protobuf), "Content-Encoding", encoding).
				Post(intake.TracesPath, body).Want(http.StatusOK)
		}
		if got := f.incidents(); len(got) != 2 {
			t.Errorf("got %+v", got)
		}
	})
}

// attributesOf writes names and values, given in pairs, as a field of OTLP.
func attributesOf(pairs ...string) string {
	var list []string
	for pair := range slices.Chunk(pairs, 2) {
		list = append(list, fmt.Sprintf(`{"key": %q, "value": {"stringValue": %q}}`, pair[0], pair[1]))
	}
	return `"attributes": [` + strings.Join(list, ",") + `]`
}

func errorSpan(number int, message, fields string) string {
	const span = `{"traceId": "%032x", "spanId": "%016[1]x", "name": "approve", "status": {"code": 2, "message": %q}, %s}`
	return fmt.Sprintf(span, number, message, fields)
}

func thrown(name, message string) string {
	return `"events": [{"name": "exception", ` + attributesOf("exception.type", name, "exception.message", message) + `}]`
}

func TestTheCurrentNamesOfRPCAttributesAreKept(t *testing.T) {
	sent := attributesOf("rpc.system.name", "grpc", "rpc.response.status_code", "ABORTED", "rpc.status_code", "ABORTED")
	export, err := intake.ParseTraces(exportOf(errorSpan(1, "", sent)), intake.JSON)
	want := map[string]string{
		"rpc.system.name": "grpc", "rpc.response.status_code": "ABORTED", "rpc.status_code": "ABORTED",
	}
	if err != nil || !cmp.Equal(export.Spans[0].Attributes, want) {
		t.Errorf("got %+v, %v", export, err)
	}
}

func TestAPauseForAPersonOpensNoIncident(t *testing.T) {
	const printed = "GraphInterrupt((Interrupt(value='SECRET'),))"
	pauses := exportOf(
		errorSpan(1, "", thrown("langgraph.errors.GraphInterrupt", "SECRET")),
		errorSpan(2, "", thrown("NodeInterrupt", "")),
		errorSpan(3, "", attributesOf("error.type", "ParentCommand")),
		errorSpan(4, "", attributesOf("error.type", "_OTHER")+", "+thrown("GraphDrained", "")),
		errorSpan(5, printed, attributesOf()),
		errorSpan(6, "", thrown("Exception", printed)),
		errorSpan(7, "", thrown("pydantic_ai.exceptions.ApprovalRequired", "")),
	)
	failures := exportOf(
		errorSpan(11, "", thrown("langgraph.errors.GraphRecursionError", "")),
		errorSpan(12, printed, thrown("TypeError", printed)),
		errorSpan(13, "", attributesOf("error.type", "Timeout")+", "+thrown("GraphInterrupt", "")),
		errorSpan(14, "could not save the GraphInterrupt", attributesOf()),
		errorSpan(15, "", thrown("GraphInterruptError", "")),
		errorSpan(16, "", thrown("bank.ApprovalRequired", "")),
	)
	export, err := intake.ParseTraces(pauses, intake.JSON)
	if err != nil || len(export.Spans) != 7 {
		t.Fatal(export, err)
	}
	for _, span := range export.Spans {
		if span.Failed || span.Attributes["sluice.paused_by"] == "" || strings.Contains(fmt.Sprint(span), "SECRET") {
			t.Errorf("got %+v", span)
		}
	}
	eachFixture(t, func(t *testing.T, f fixture) {
		f.sender().Post(intake.TracesPath, pauses).Want(http.StatusOK)
		if got := f.incidents(); len(got) != 0 {
			t.Fatalf("the pauses opened %+v", got)
		}
		f.sender().Post(intake.TracesPath, failures).Want(http.StatusOK)
		if got := f.incidents(); len(got) != 6 {
			t.Errorf("six failures opened %+v", got)
		}
	})
}
