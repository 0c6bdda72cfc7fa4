package metrics

import (
	"cmp"
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// firstHundred bounds the lists that a scrape reads. All else is a kept counter or already in memory.
var firstHundred = store.Paging{Limit: 100}

// state is a project as one scrape finds it.
type state []prometheus.Metric

func (s state) Describe(descriptions chan<- *prometheus.Desc) {
	prometheus.DescribeByCollect(s, descriptions)
}

func (s state) Collect(metrics chan<- prometheus.Metric) {
	for _, metric := range s {
		metrics <- metric
	}
}

// gauge adds a series. label is its one label's name and value, if it has one.
func (s *state) gauge(name, help string, value float64, label ...string) {
	names, values := label[:len(label)/2], label[len(label)/2:]
	*s = append(*s, prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, names, nil), prometheus.GaugeValue, value, values...))
}

func (m *Metrics) read(ctx context.Context, project string) (state, error) {
	var s state
	s.gauge("sluice_waits_open", "Long polls that this process holds for the project.", float64(m.waits.Held(project)))
	s.gauge("sluice_sockets_open", "Live pages that this process holds for the project.", float64(m.sockets.Held(project)))
	s.addPressure(m.q.Pressure.Latest(project))
	err := cmp.Or(s.addWork(ctx, m.q, project), s.addGate(ctx, m.q, project))
	return s, err
}

func (s *state) addPressure(status pressure.Status) {
	for _, level := range []pressure.Level{pressure.Open, pressure.Slowed, pressure.Paused} {
		var current float64
		if level == status.Level {
			current = 1
		}
		s.gauge("sluice_pressure_level", "1 for the level of backpressure that holds.", current, "level", string(level))
	}
	s.gauge("sluice_pressure_room", "How much more work would be admitted now.", float64(status.Room))
	s.gauge("sluice_review_wait_seconds", "The median wait of approvals.", status.MedianWaitSeconds)
	s.gauge("sluice_review_slo_seconds", "The policy's target for that wait.", status.SLOSeconds)
}

func (s *state) addWork(ctx context.Context, q *queue.Queue, project string) error {
	r := q.Store.Read(ctx)
	counts, countsErr := queue.ReadCounts(r, project)
	overdue, overdueErr := review.CountDueBy(r, project, q.Store.Now())
	findings, findingsErr := experiment.CountFindings(r, project)
	seq, seqErr := store.LastSeq(r, project)
	for _, kind := range review.KindNames {
		s.gauge("sluice_reviews_pending", "Reviews that wait for a person.", float64(counts.ByKind[kind]), "kind", string(kind))
	}
	s.gauge("sluice_reviews_overdue", "Pending reviews past their deadline, up to 100.", float64(overdue))
	s.gauge("sluice_incidents_unresolved", "Incidents that are open or acknowledged.", float64(counts.Incidents))
	s.gauge("sluice_outcomes_unknown", "Actions of which nobody knows whether they were applied.", float64(counts.Outcomes))
	s.gauge("sluice_findings_open", "Experiment findings that are neither fixed nor accepted.", float64(findings[experiment.Open]))
	events := prometheus.NewDesc("sluice_events_total", "Events in the project's log.", nil, nil)
	*s = append(*s, prometheus.MustNewConstMetric(events, prometheus.CounterValue, float64(seq)))
	return cmp.Or(countsErr, overdueErr, findingsErr, seqErr)
}

// addGate reads as the server itself: a monitor token may see these totals, though not the lists behind them.
func (s *state) addGate(ctx context.Context, q *queue.Queue, project string) error {
	server := policy.LocalActor(project)
	halts, haltsErr := q.Gate.Halts(ctx, server, firstHundred)
	breakers, breakersErr := gate.OpenBreakers(q.Store.Read(ctx), project)
	budgets, budgetsErr := q.Budgets.List(ctx, server, firstHundred)
	if err := cmp.Or(haltsErr, breakersErr, budgetsErr); err != nil {
		return err
	}
	s.gauge("sluice_halts_active", "Halts in force, up to 100.", float64(len(halts.Items)))
	s.gauge("sluice_breakers_open", "Vendors whose breaker is open.", float64(len(breakers)))
	for _, b := range budgets.Items {
		s.gauge("sluice_budget_authorized", "A budget's ceiling with its top-ups, in the project's currency.", units(b.Authorized), "budget", b.Name)
		s.gauge("sluice_budget_spent", "What has been spent of it.", units(b.Spent), "budget", b.Name)
		s.gauge("sluice_budget_held", "What running and unknown actions hold of it.", units(b.Held), "budget", b.Name)
	}
	return nil
}

func units(amount money.Amount) float64 { return float64(amount) / float64(money.Unit) }
