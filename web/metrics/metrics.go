// Package metrics shows one project, and the process that serves it, to Prometheus.
package metrics

import (
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/sluice-console/sluice/internal/build"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/web/wire"
)

var latencyBuckets = []float64{.001, .005, .025, .1, .25, 1, 5}

// Metrics keeps each project's series apart, so a scrape cannot reach another's.
type Metrics struct {
	q              *queue.Queue
	waits, sockets *wire.Slots
	process        *prometheus.Registry
	traffic        sync.Map // a project's name to its *traffic
}

// traffic is what this process has answered to one project's tokens.
type traffic struct {
	requests *prometheus.CounterVec
	latency  *prometheus.HistogramVec
}

// New returns the metrics of one server.
func New(q *queue.Queue, waits, sockets *wire.Slots) *Metrics {
	m := &Metrics{q: q, waits: waits, sockets: sockets, process: prometheus.NewRegistry()}
	info := prometheus.NewGauge(prometheus.GaugeOpts{
		Name:        "sluice_build_info",
		Help:        "The version that is running.",
		ConstLabels: prometheus.Labels{"version": build.Read().Version},
	})
	info.Set(1)
	m.process.MustRegister(
		info,
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	return m
}

// Count records an answer to a token. A wait is left out of the latency, since people decide how long it is.
func (m *Metrics) Count(exchange *wire.Exchange, route string, status int, took time.Duration) {
	t := m.trafficOf(exchange.Actor.Project)
	t.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	if !exchange.Waits {
		t.latency.WithLabelValues(route).Observe(took.Seconds())
	}
}

func (m *Metrics) trafficOf(project string) *traffic {
	t, known := m.traffic.Load(project)
	if !known {
		t, _ = m.traffic.LoadOrStore(project, &traffic{
			requests: prometheus.NewCounterVec(prometheus.CounterOpts{
				Name: "sluice_requests_total", Help: "Requests by the project's tokens that this process has answered.",
			}, []string{"route", "status"}),
			latency: prometheus.NewHistogramVec(prometheus.HistogramOpts{
				Name:    "sluice_request_duration_seconds",
				Help:    "How long those requests took, waits apart.",
				Buckets: latencyBuckets,
			}, []string{"route"}),
		})
	}
	return t.(*traffic)
}

// Serve answers a scrape of the actor's project.
// If the database fails, so does the scrape, because zeros would say that nothing is wrong.
func (m *Metrics) Serve(w http.ResponseWriter, r *http.Request, actor policy.Actor) error {
	current, err := m.read(r.Context(), actor)
	if err != nil {
		return err
	}
	t := m.trafficOf(actor.Project)
	scrape := prometheus.NewRegistry()
	labelled := prometheus.WrapRegistererWith(prometheus.Labels{"project": actor.Project}, scrape)
	labelled.MustRegister(current, t.requests, t.latency)
	promhttp.HandlerFor(prometheus.Gatherers{m.process, scrape}, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	return nil
}
