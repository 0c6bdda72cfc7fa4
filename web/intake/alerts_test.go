package intake_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/web/intake"
)

const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"

var now = time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)

const mixedAlerts = `{"alerts": [
	{"name": "Good", "severity": "critical", "labels": {"shot": "12"}, "starts_at": "2027-01-05T08:00:00Z"},
	{"name": "Typo", "sevrity": "info"},
	{"name": "Twice", "name": "Again"},
	{"name": "Nul\u0000"},
	{"name": "Number", "labels": {"shot": 12}},
	7,
	{"name": "AlsoGood"}]}`

func TestAFaultInOneNativeAlertStaysWithIt(t *testing.T) {
	offers, err := intake.ParseAlerts([]byte("\ufeff" + mixedAlerts))
	if err != nil {
		t.Fatal(err)
	}
	faults := []string{
		"",
		"sevrity is not a known field",
		"name is a duplicate key",
		"name holds a NUL",
		"labels.shot must be a string",
		"must be an object",
		"",
	}
	if len(offers) != len(faults) {
		t.Fatalf("got %d alerts", len(offers))
	}
	for i, want := range faults {
		if got := offers[i].Fault; (got == nil) != (want == "") || (got != nil && !strings.Contains(got.Error(), want)) {
			t.Errorf("alert %d: got %v, want %q", i, got, want)
		}
	}
}

func TestABodyThatIsNoBatchIsRefusedWhole(t *testing.T) {
	for body, code := range map[string]string{
		``: "malformed", `{"alerts": [{}`: "malformed", `{"alerts": []} {}`: "malformed", `{"alerts": [{]}`: "malformed",
		`[]`: "invalid", `{}`: "invalid", `{"alerts": {}}`: "invalid", `{"alerts": [], "alerts": []}`: "invalid",
		`{"alerts": [` + strings.Repeat("{},", incident.MaxBatch) + `{}]}`: "too_large",
	} {
		_, native := intake.ParseAlerts([]byte(body))
		_, webhook := intake.ParseWebhook([]byte(body), now)
		if problem.Code(native) != code || problem.Code(webhook) != code {
			t.Errorf("%.40q: got %v and %v, want %s", body, native, webhook, code)
		}
	}
	if _, err := intake.ParseAlerts([]byte(`{"alerts": [], "source": "x"}`)); problem.Code(err) != "invalid" {
		t.Errorf("an unknown field: got %v", err)
	}
}

const mixedWebhook = `{"version": "4", "state": "ok", "groupKey": "{}:{team=\"render\"}", "alerts": [
	{"labels": {"alertname": "VendorTimeout", "severity": "P1", "job": "render", "traceID": "` + traceID + `"},
	 "annotations": {"summary": "Renders time out", "runbook_url": "https://wiki.example.org/render",
	  "run_id": "ep4", "root_trace_id": "<no value>"},
	 "startsAt": "2027-01-05T08:00:00Z", "endsAt": "0001-01-01T00:00:00Z", "values": {"A": 1}},
	{"status": "resolved", "labels": {"host": "a"},
	 "annotations": {"description": "Disk", "runbook_url": "wiki/disk",
	  "traceparent": "00-` + traceID + `-00f067aa0ba902b7-01"}},
	{"labels": {"alertname": "Bad"}, "startsAt": "yesterday"},
	{"labels": {"alertname": 5}}], "status": "firing"}`

func TestAWebhookIsReadAlertByAlert(t *testing.T) {
	offers, err := intake.ParseWebhook([]byte(mixedWebhook), now)
	if err != nil || len(offers) != 4 {
		t.Fatal(offers, err)
	}
	const group = `{}:{team="render"}`
	want := []incident.Offer{{Notice: incident.Notice{
		About: incident.About{
			Name:       "VendorTimeout",
			Service:    "render",
			Summary:    "Renders time out",
			RunbookURL: "https://wiki.example.org/render",
			Labels:     map[string]string{"severity": "P1", "job": "render", "traceID": traceID},
			Origin:     trace.Origin{RunID: "ep4", TraceID: traceID},
		},
		Status: incident.Firing, Severity: incident.Critical, StartsAt: now.Add(-time.Hour), Group: group,
	}}, {Notice: incident.Notice{
		About: incident.About{
			Name:    "Unnamed alert",
			Summary: "Disk",
			Labels:  map[string]string{"host": "a"},
			Origin:  trace.Origin{TraceID: traceID},
		},
		Status: incident.Ended, Severity: incident.Warning, Group: group,
	}}}
	if diff := cmp.Diff(want, offers[:2]); diff != "" {
		t.Error(diff)
	}
	for i, field := range []string{"startsAt", "labels"} {
		if odd := offers[2+i]; odd.Fault != nil || !strings.Contains(odd.Summary, field) {
			t.Errorf("got %+v, want a remark on %s", odd, field)
		}
	}
}

func TestWithNoStatusAtAllTheEndTimeDecides(t *testing.T) {
	for end, want := range map[string]incident.Status{
		"":                     incident.Firing,
		"0001-01-01T00:00:00Z": incident.Firing,
		"2027-01-05T09:04:00Z": incident.Firing,
		"2027-01-05T08:59:00Z": incident.Ended,
	} {
		body := `{"groupKey": 17, "alerts": [{"labels": {"a": "b"}, "endsAt": "` + end + `"}]}`
		offers, err := intake.ParseWebhook([]byte(body), now)
		if err != nil || offers[0].Status != want {
			t.Errorf("ending at %q: got %+v, %v; want %s", end, offers, err, want)
		}
	}
}

func TestOverlongLabelsAreCutButStayApart(t *testing.T) {
	long := strings.Repeat("é", 2*incident.MaxLabelValue)
	alert := func(last string) string {
		return `{"labels": {"alertname": "Two\nlines", "query": "` + long + last + `"},
			"annotations": {"summary": "\u0000` + long + long + `"}}`
	}
	offers, err := intake.ParseWebhook([]byte(`{"alerts": [`+alert("1")+`,`+alert("2")+`]}`), now)
	if err != nil {
		t.Fatal(err)
	}
	if err := offers[0].Validate(); err != nil || offers[0].Labels["query"] == offers[1].Labels["query"] {
		t.Errorf("the alerts are invalid (%v) or have become one", err)
	}
}

func requireProblem(t *testing.T, err error) {
	t.Helper()
	if _, explained := problem.As(err); err != nil && !explained {
		t.Fatalf("an error that no sender would be shown: %v", err)
	}
}

func FuzzParseAlerts(f *testing.F) {
	f.Add([]byte(mixedAlerts))
	f.Fuzz(func(t *testing.T, body []byte) {
		offers, err := intake.ParseAlerts(body)
		requireProblem(t, err)
		for _, offer := range offers {
			requireProblem(t, offer.Fault)
			requireProblem(t, offer.Validate())
		}
	})
}

func FuzzParseWebhook(f *testing.F) {
	f.Add([]byte(mixedWebhook))
	f.Fuzz(func(t *testing.T, body []byte) {
		offers, err := intake.ParseWebhook(body, now)
		requireProblem(t, err)
		for _, offer := range offers {
			if err := offer.Validate(); offer.Fault != nil || err != nil {
				t.Fatalf("an alert would be rejected: %v, %v", offer.Fault, err)
			}
		}
	})
}
