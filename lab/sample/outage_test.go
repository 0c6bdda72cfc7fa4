package sample_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/lab/sample"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestTheOutageGoesFromItsAlertToContainedAndResolved(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		s.Policy("incidents: {quiet_after: 10s}")
		you := s.Client(s.PersonalToken(s.Person("you", policy.Admin)))
		monitor := s.MachineToken("monitor", policy.Monitor)
		_, err := you.CreateBudget(t.Context(), client.BudgetRequest{Name: "renders", Ceiling: "60"})
		s.OK(err)
		say := func(format string, args ...any) {
			t.Logf(format, args...)
			if strings.Contains(format, "the trailer is rendered") {
				s.Clock.Advance(10 * time.Second) // In the demo, this much passes before the monitor's all-clear.
			}
		}
		outage := sample.Outage{
			Agent:   s.Client(s.MachineToken("agent", policy.Agent)),
			Monitor: s.Client(monitor),
			Tracer:  sample.NewTracer(s.URL, monitor),
			Budget:  "renders",
			Say:     say,
			Beat:    5 * time.Millisecond,
		}
		var running sync.WaitGroup
		t.Cleanup(running.Wait)
		running.Go(func() {
			if err := outage.Run(t.Context()); err != nil && t.Context().Err() == nil {
				t.Error(err)
			}
		})
		bothAre := func(state client.IncidentState, safety, spent string) {
			t.Helper()
			testenv.Eventually(t, "the trace's incident and the vendor's to be "+string(state)+" and "+safety, func() bool {
				matching := 0
				filter := client.IncidentFilter{State: state, RootTraceID: outage.Tracer.TraceID}
				for i, err := range you.Incidents(t.Context(), filter) {
					s.OK(err)
					if i.SafeState.State == safety && (i.Vendor != "" || string(i.Impact.Spent) == spent) {
						matching++
					}
				}
				return matching == 2
			})
		}

		bothAre(client.IncidentOpen, "uncontained", "10.10")
		for action, err := range you.Actions(t.Context(), client.ActionFilter{State: client.Unknown}) {
			s.OK(err)
			_, err = you.ReportFinding(t.Context(), action.ID, client.Finding{Applied: true, Note: "on the vendor's dashboard"})
			s.OK(err)
		}
		s.Advance(10 * time.Second)
		bothAre(client.IncidentOpen, "contained", "12.60")
		s.Advance(20 * time.Second) // the breaker lets probes through
		testenv.Eventually(t, "both incidents to resolve", func() bool { return len(s.Events("incident.resolved")) == 2 })
		bothAre(client.IncidentResolved, "contained", "16.35")
	})
}
