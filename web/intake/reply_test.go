package intake_test

import (
	"net/http"
	"slices"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/web/intake"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestTheReplyIsWhatTheCollectorsLibraryWrites(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	token := s.MachineToken("collector", policy.Monitor)
	send := func(encoding intake.Encoding, body []byte) string {
		sender := s.WithToken(token)
		sender.Header.Set("Content-Type", string(encoding))
		return sender.Post(intake.TracesPath, body).Want(http.StatusOK).Body
	}

	// A full success must not have even an empty partial_success.
	whole := exportOf(failedSpan)
	if got := send(intake.Protobuf, asProtobuf(t, whole)); got != "" {
		t.Errorf("a full success in protobuf is %q", got)
	}
	if got := send(intake.JSON, whole); got != "{}" {
		t.Errorf("a full success in JSON is %q", got)
	}

	for _, rejected := range []int{1, 127, 128, 20_000} { // counts of one, two and three bytes in protobuf
		want := ptraceotlp.NewExportResponse()
		want.PartialSuccess().SetRejectedSpans(int64(rejected))
		want.PartialSuccess().SetErrorMessage("a span needs a trace ID, a span ID, and times before the year 2262")
		wantProtobuf, err := want.MarshalProto()
		s.OK(err)
		wantJSON, err := want.MarshalJSON()
		s.OK(err)

		export := exportOf(slices.Repeat([]string{`{"name": "no IDs"}`}, rejected)...)
		if got := send(intake.Protobuf, asProtobuf(t, export)); got != string(wantProtobuf) {
			t.Errorf("%d rejected, in protobuf: got %q, want %q", rejected, got, wantProtobuf)
		}
		if got := send(intake.JSON, export); got != string(wantJSON) {
			t.Errorf("%d rejected, in JSON: got %s, want %s", rejected, got, wantJSON)
		}
	}
}
