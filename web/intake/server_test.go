package intake_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/web/intake"
	"github.com/sluice-console/sluice/web/webtest"
)

// fixture is a site with a monitor's token and an operator's.
type fixture struct {
	*webtest.Site
	monitor, operator string
}

func newFixture(site *webtest.Site) fixture {
	return fixture{
		Site:     site,
		monitor:  site.MachineToken("prometheus", policy.Monitor),
		operator: site.PersonalToken(site.Person("dana", policy.Operator)),
	}
}

func eachFixture(t *testing.T, test func(t *testing.T, f fixture)) {
	t.Helper()
	webtest.Each(t, func(t *testing.T, site *webtest.Site) { test(t, newFixture(site)) })
}

// sender calls as the monitor, with header names and values in pairs.
func (f fixture) sender(headers ...string) *webtest.Caller {
	caller := f.WithToken(f.monitor)
	for i := 0; i < len(headers); i += 2 {
		caller.Header.Set(headers[i], headers[i+1])
	}
	return caller
}

func (f fixture) incidents() (all []client.Incident) {
	f.T.Helper()
	everyState := client.IncidentFilter{State: client.AnyIncidentState}
	for i, err := range f.Client(f.operator).Incidents(f.T.Context(), everyState) {
		f.OK(err)
		all = append(all, i)
	}
	return all
}

func gzipped(t *testing.T, content []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	if _, err := compressor.Write(content); err != nil {
		t.Fatal(err)
	}
	if err := compressor.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestOneTraceInEverySpellingIsOneIncident(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.sender().Post("/api/v1/alerts", `{"alerts": [{"name": "Upper", "trace_id": "`+strings.ToUpper(traceID)+`"}]}`).
			Want(http.StatusOK)
		f.sender().Post("/api/v1/alerts",
			`{"alerts": [{"name": "Dashes", "root_trace_id": "4bf92f35-77b3-4da6-a3ce-929d0e0e4736"}]}`).Want(http.StatusOK)
		traced := f.sender("Traceparent", "00-"+traceID+"-00f067aa0ba902b7-01")
		traced.Post("/api/v1/alerts", `{"alerts": [{"name": "Header"}]}`).Want(http.StatusOK)
		exporter := f.sender("Content-Type", string(intake.Protobuf), "Content-Encoding", "gzip")
		exporter.Post(intake.TracesPath, gzipped(t, asProtobuf(t, exportOf(failedSpan)))).Want(http.StatusOK)
		alertmanager := f.sender("Traceparent", "00-"+strings.Repeat("7", 32)+"-00f067aa0ba902b7-01")
		alertmanager.Post("/api/v1/alerts/alertmanager", mixedWebhook).Want(http.StatusOK, `"accepted":4`)
		// The webhook's two odd alerts have no trace, so they are their group's.
		got := slices.DeleteFunc(f.incidents(), func(i client.Incident) bool { return i.Group != "" && i.AlertCount == 2 })
		if len(got) != 1 || got[0].RootTraceID != traceID || got[0].AlertCount != 6 || got[0].FiringCount != 5 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestOneBadAlertDoesNotLoseItsRequest(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.sender().Post("/api/v1/alerts", mixedAlerts).
			Want(http.StatusOK, `"accepted":2`, `{"index":1,"detail":"sevrity is not a known field`, `{"index":5,`)
		err := f.Client(f.monitor).SendAlerts(t.Context(), client.Alert{Name: "Good"}, client.Alert{})
		rejected, ok := errors.AsType[*client.RejectedAlertsError](err)
		if !ok || rejected.Accepted != 1 || rejected.Rejected[0].Index != 1 {
			t.Errorf("got %v", err)
		}
		if got := f.incidents(); len(got) != 2 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestACompressedBodyPastTheLimitIsRefusedWithoutBeingInflatedWhole(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		mebibyte := gzipped(t, bytes.Repeat([]byte(" "), 1<<20))
		bomb := bytes.Repeat(mebibyte, 4096) // 4 GiB once inflated
		for _, path := range []string{"/api/v1/alerts", "/api/v1/alerts/alertmanager", intake.TracesPath} {
			sent := bytes.NewReader(bomb)
			answer := httptest.NewRecorder()
			request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, sent)
			request.Header = f.sender("Content-Encoding", "gzip", "Content-Type", "application/json").Header
			f.Server.ServeHTTP(answer, request)
			inflated := (len(bomb) - sent.Len()) / len(mebibyte)
			if answer.Code != http.StatusRequestEntityTooLarge || inflated > 25 {
				t.Errorf("%s: status %d after about %d MiB", path, answer.Code, inflated)
			}
		}
	})
}

func TestOTLPIsAnsweredInItsOwnEncoding(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		if got := f.sender().Post(intake.TracesPath, exportOf(failedSpan)).Want(http.StatusOK).Body; got != "{}" {
			t.Errorf("a full success is %q", got)
		}
		f.sender().Post(intake.TracesPath, exportOf(failedSpan, `{"name": "no IDs"}`)).
			Want(http.StatusOK, `"rejectedSpans":"1"`)
		f.sender("Content-Type", "text/plain").Post(intake.TracesPath, "{}").
			Want(http.StatusUnsupportedMediaType, `"message"`)

		answer := f.sender("Content-Type", string(intake.Protobuf)).Post(intake.TracesPath, "\xff\xff").
			Want(http.StatusBadRequest)
		var refusal status.Status
		err := proto.Unmarshal([]byte(answer.Body), &refusal)
		if err != nil || !strings.Contains(refusal.GetMessage(), "damaged") ||
			answer.Header.Get("Content-Type") != string(intake.Protobuf) {
			t.Errorf("got %v, %v", &refusal, err)
		}
		if got := f.incidents(); len(got) != 1 || got[0].Occurrences != 1 {
			t.Errorf("a span that came twice gave %+v", got)
		}
	})
}

func TestTheClientFollowsAnIncidentThroughItsLife(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		dana := f.Client(f.operator)
		alert := client.Alert{
			Name:        "Slow",
			Service:     "render",
			RunID:       "ep4",
			TraceID:     "shot",
			RootTraceID: "episode",
			StartsAt:    now,
		}
		f.OK(f.Client(f.monitor).SendAlerts(ctx, alert, alert))
		id := f.incidents()[0].ID
		expect := func(state client.IncidentState) func(client.Incident, error) client.Incident {
			return func(i client.Incident, err error) client.Incident {
				t.Helper()
				f.OK(err)
				if i.State != state {
					t.Fatalf("it is %s, want %s", i.State, state)
				}
				return i
			}
		}
		i := expect(client.IncidentOpen)(dana.Incident(ctx, id))
		if i.Occurrences != 2 || i.Impact.Runs != 1 || i.Impact.Held != "0.00" || i.SafeState.State != "unknown" ||
			i.NextActions[0].URL != i.URL+"/halt" {
			t.Errorf("got %+v", i)
		}
		expect(client.IncidentAcknowledged)(dana.AcknowledgeIncident(ctx, id, ""))
		expect(client.IncidentAcknowledged)(dana.AddIncidentNote(ctx, id, "the disk is full"))
		expect(client.IncidentAcknowledged)(dana.AssignIncident(ctx, id, ""))
		i = expect(client.IncidentAcknowledged)(dana.SnoozeIncident(ctx, id, time.Hour))
		if i.Assignee != "" || !i.SnoozedUntil.Equal(now.Add(time.Hour)) {
			t.Errorf("got %+v", i)
		}
		f.OK(f.Client(f.monitor).SendAlerts(ctx, alert.Resolved()))
		expect(client.IncidentOpen)(dana.ReopenIncident(ctx, id, "not yet"))
		expect(client.IncidentResolved)(dana.ResolveIncident(ctx, id, "now"))
		var held []client.IncidentAlert
		for a, err := range dana.IncidentAlerts(ctx, id) {
			f.OK(err)
			held = append(held, a)
		}
		if len(held) != 1 || held[0].Status != client.AlertResolved || held[0].TraceID != "shot" {
			t.Errorf("got %+v", held)
		}
		var episodes []string
		for e, err := range dana.IncidentEpisodes(ctx, id) {
			f.OK(err)
			episodes = append(episodes, e.Title, e.ResolvedBy, e.SafeState.State, e.Notes[0].Text)
		}
		const want = "Slow, dana, unknown, not yet, Slow, sluice, unknown, the disk is full"
		if got := strings.Join(episodes, ", "); got != want {
			t.Errorf("the episodes are %s", got)
		}
		f.WithToken(f.operator).Get("/api/v1/incidents/"+id+"/export").Want(http.StatusOK, "# Slow", "the disk is full")
		f.WithToken(f.operator).Get("/api/v1/incidents/"+id+"/timeline").Want(http.StatusOK, "dana acknowledged")
	})
}
