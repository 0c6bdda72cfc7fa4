package metrics

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/queue/review"
)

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

// gauge adds a series. label holds the names of its labels, if it has any, and then their values.
func (s *state) gauge(name, help string, value float64, label ...string) {
	names := label[:len(label)/2]
	values := label[len(label)/2:]
	description := prometheus.NewDesc(name, help, names, nil)
	*s = append(*s, prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, values...))
}

func (m *Metrics) read(ctx context.Context, actor policy.Actor) (state, error) {
	totals, err := m.q.Totals(ctx, actor)
	if err != nil {
		return nil, err
	}
	waits := m.waits.Held(actor.Project)
	sockets := m.sockets.Held(actor.Project)
	var s state
	s.gauge("sluice_waits_open", "Long polls that this process holds for the project.", float64(waits))
	s.gauge("sluice_sockets_open", "Live pages that this process holds for the project.", float64(sockets))
	s.addPressure(totals.Pressure)
	for _, team := range totals.Teams {
		s.addTeam(team, totals.Counts.Backlog)
	}
	s.addWork(totals)
	s.addGate(totals)
	return s, nil
}

func (s *state) addPressure(status pressure.Status) {
	for _, level := range []pressure.Level{pressure.Open, pressure.Slowed, pressure.Paused} {
		current := oneIf(level == status.Level)
		s.gauge("sluice_pressure_level", "1 for the level of backpressure that holds.", current, "level", string(level))
	}
	s.gauge("sluice_pressure_room", "How much more work would be admitted now.", float64(status.Room))
	s.gauge("sluice_review_wait_seconds", "The median wait of approvals.", status.MedianWaitSeconds)
	s.gauge("sluice_review_slo_seconds", "The policy's target for that wait.", status.SLOSeconds)
}

func (s *state) addWork(totals queue.Totals) {
	counts := totals.Counts
	for _, kind := range review.KindNames {
		pending := float64(counts.ByKind[kind])
		s.gauge("sluice_reviews_pending", "Reviews that wait for a person.", pending, "kind", string(kind))
	}
	s.gauge("sluice_reviews_overdue", "Pending reviews past their deadline, up to 100.", float64(totals.Overdue))
	s.gauge("sluice_incidents_unresolved", "Incidents that are open or acknowledged.", float64(counts.Incidents))
	s.gauge("sluice_outcomes_unknown", "Actions of which nobody knows whether they were applied.",
		float64(counts.Outcomes))
	s.gauge("sluice_findings_open", "Experiment findings that are neither fixed nor accepted.",
		float64(totals.OpenFindings))
	events := prometheus.NewDesc("sluice_events_total", "Events in the project's log.", nil, nil)
	*s = append(*s, prometheus.MustNewConstMetric(events, prometheus.CounterValue, float64(totals.Events)))
}

func (s *state) addGate(totals queue.Totals) {
	s.gauge("sluice_halts_active", "Halts in force, up to 100.", float64(totals.Halts))
	s.gauge("sluice_breakers_open", "Vendors whose breaker is open.", float64(totals.OpenBreakers))
	for _, b := range totals.Budgets {
		s.gauge("sluice_budget_authorized", "A budget's ceiling with its top-ups, in the project's currency.",
			units(b.Authorized), "budget", b.Name)
		s.gauge("sluice_budget_spent", "What has been spent of it.", units(b.Spent), "budget", b.Name)
		s.gauge("sluice_budget_held", "What running and unknown actions hold of it.", units(b.Held), "budget", b.Name)
	}
}

func units(amount money.Amount) float64 { return float64(amount) / float64(money.Unit) }
