package intake_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	oteltrace "go.opentelemetry.io/otel/trace"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/web/webtest"
)

const alertmanagerConfig = `
route: {receiver: sluice, group_by: [alertname], group_wait: 0s, group_interval: 100ms, repeat_interval: 1s}
receivers:
  - name: sluice
    webhook_configs:
      - url: %s/api/v1/alerts/alertmanager
        http_config: {authorization: {credentials: %q}}
`

// startAlertmanager runs the real one on loopback, with clustering off, until the test ends. It returns its address.
func startAlertmanager(t *testing.T, f fixture) string {
	t.Helper()
	testenv.Slow(t, "it runs Alertmanager")
	program := testenv.Program(t, "prometheus-alertmanager", "alertmanager")
	dir := t.TempDir()
	config := filepath.Join(dir, "alertmanager.yml")
	f.OK(os.WriteFile(config, fmt.Appendf(nil, alertmanagerConfig, f.URL, f.monitor), 0o600))
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	f.OK(err)
	address := free.Addr().String()
	f.OK(free.Close())

	command := exec.CommandContext(t.Context(), program, "--config.file="+config, "--storage.path="+dir,
		"--web.listen-address="+address, "--cluster.listen-address=", "--log.level=warn")
	command.Stderr = t.Output()
	f.OK(command.Start())
	t.Cleanup(func() { _ = command.Wait() }) // the test's context has killed it
	testenv.Eventually(t, "Alertmanager to listen", func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		return err == nil && conn.Close() == nil
	})
	return address
}

func TestARealAlertmanagerFiresAndResolves(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		alertmanager := webtest.NewCaller(t, "http://"+startAlertmanager(t, f), "")
		began := time.Now().Add(-time.Minute)
		report := func(host string, until time.Time) {
			alertmanager.Post("/api/v2/alerts", []map[string]any{{
				"labels":      map[string]string{"alertname": "DiskFull", "severity": "page", "job": "render", "host": host},
				"annotations": map[string]string{"summary": "The disk is full", "trace_id": traceID},
				"startsAt":    began, "endsAt": until,
			}}).Want(http.StatusOK)
		}
		await := func(state client.IncidentState, firing int) {
			testenv.Eventually(t, fmt.Sprintf("an incident that is %s with %d firing", state, firing), func() bool {
				all := f.incidents()
				return len(all) == 1 && all[0].State == state && all[0].AlertCount == 2 && all[0].FiringCount == firing
			})
		}
		report("a", began.Add(time.Hour))
		report("b", began.Add(time.Hour))
		await(client.IncidentOpen, 2)
		report("a", began.Add(time.Second))
		await(client.IncidentOpen, 1)
		report("b", began.Add(time.Second))
		await(client.IncidentResolved, 0)
		i := f.incidents()[0]
		if i.RootTraceID != traceID || i.Severity != client.SeverityCritical || i.Title != "The disk is full" ||
			len(f.Events("incident.raised")) != 1 {
			t.Errorf("got %+v", i)
		}
	})
}

func TestTheOpenTelemetryExporterRaisesAnIncidentOnTheRoot(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		exporter, err := otlptracehttp.New(t.Context(), otlptracehttp.WithEndpointURL(f.URL+"/v1/traces"),
			otlptracehttp.WithHeaders(map[string]string{"Authorization": "Bearer " + f.monitor}),
			otlptracehttp.WithCompression(otlptracehttp.GzipCompression))
		f.OK(err)
		provider := sdktrace.NewTracerProvider(sdktrace.WithSyncer(exporter),
			sdktrace.WithResource(resource.NewSchemaless(attribute.String("service.name", "render"))))
		defer func() { f.OK(provider.Shutdown(context.Background())) }()
		tracer := provider.Tracer("studio")

		episodeContext, episode := tracer.Start(t.Context(), "episode.produce")
		shotContext, shot := tracer.Start(t.Context(), "shot.render",
			oteltrace.WithLinks(oteltrace.LinkFromContext(episodeContext)))
		_, submit := tracer.Start(shotContext, "render.submit",
			oteltrace.WithAttributes(attribute.String("gen_ai.input.messages", "SECRET")))
		submit.RecordError(errors.New("SECRET"))
		submit.SetStatus(codes.Error, "SECRET")
		submit.End() // before its parent, so the link to the root arrives late
		shot.End()
		episode.End()

		all := f.incidents()
		if len(all) != 1 || all[0].RootTraceID != episode.SpanContext().TraceID().String() ||
			!strings.HasPrefix(all[0].Title, "render.submit failed") {
			t.Fatalf("got %+v", all)
		}
		stored, err := store.All(f.Read(), store.Column[string], "SELECT record FROM spans UNION ALL SELECT data FROM events")
		f.OK(err)
		if text := strings.Join(stored, "\n"); strings.Count(text, `"span_id"`) != 3 || strings.Contains(text, "SECRET") {
			t.Errorf("stored: %s", text)
		}
		_, err = f.Client(f.operator).ResolveIncident(t.Context(), all[0].ID, "retried by hand")
		f.OK(err)
	})
}
