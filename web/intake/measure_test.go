package intake_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/web/intake"
)

// Each export ends in a span that cannot be decoded, so too_large shows that no decoding was tried.
func TestSpansAreCountedBeforeTheyAreDecoded(t *testing.T) {
	shortTraceID := wrapped([]byte("x"), 1, 2)
	for count, want := range map[int]string{incident.MaxBatch - 1: "malformed", incident.MaxBatch: "too_large"} {
		for encoding, body := range map[intake.Encoding][]byte{
			intake.Protobuf: wrapped(append(bytes.Repeat(wrapped(nil, 2), count), shortTraceID...), 2, 1),
			intake.JSON:     exportOf(strings.Repeat(`{"links": [{}]},`, count) + `{"traceId": "x"}`),
		} {
			if _, err := intake.ParseTraces(body, encoding); problem.Code(err) != want {
				t.Errorf("%d spans in %s: got %v, want %s", count+1, encoding, err, want)
			}
		}
	}
	nulls := exportOf(`{"links": [` + strings.Repeat("null,", 1_000_000) + `null]}`)
	if _, err := intake.ParseTraces(nulls, intake.JSON); problem.Code(err) != "too_large" {
		t.Errorf("a million nulls: got %v", err)
	}
}

func TestAnAlertWithCountlessLabelsCostsOnlyItsOwnPlace(t *testing.T) {
	var labels strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&labels, `"%d": "", `, i)
	}
	countless := `{` + labels.String() + `"last": ""}`
	body := []byte(`{"alerts": [{"labels": ` + countless + `}, {"labels": {"a": "b"}}]}`)
	offers, err := intake.ParseAlerts(body)
	if err != nil {
		t.Fatal(err)
	}
	if offers[0].Fault == nil || len(offers[0].Labels) > 0 || offers[1].Fault != nil {
		t.Errorf("%d labels were decoded; the faults are %v and %v", len(offers[0].Labels), offers[0].Fault, offers[1].Fault)
	}
	offers, err = intake.ParseWebhook(body, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	if len(offers[0].Labels) != incident.MaxLabels || !strings.Contains(offers[0].Summary, "too many labels to read") {
		t.Errorf("a webhook's alert kept %d labels, and says %q", len(offers[0].Labels), offers[0].Summary)
	}
	_, err = intake.ParseWebhook([]byte(`{"alerts": [], "groupLabels": `+countless+`}`), time.Time{})
	if problem.Code(err) != "invalid" {
		t.Errorf("countless group labels: got %v", err)
	}
}
