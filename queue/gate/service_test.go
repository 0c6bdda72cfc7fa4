package gate_test

import (
	"fmt"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/queue/review"
)

func TestAGateThatCannotFollowTracesLetsNothingThrough(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		incomplete := []func(*gate.Service){
			func(*gate.Service) {},
			func(s *gate.Service) { s.UseRoots(incident.Ancestors) },
			func(s *gate.Service) { s.UseLinker(f.Incidents.Link) },
		}
		for _, wire := range incomplete {
			guard := policy.NewGuard(f.Database.Open(t), account.Refresh)
			policies := policy.NewPolicies(guard)
			reviews := review.New(guard, policies, pressure.New(guard, policies, review.MeasureLoad))
			service := gate.New(guard, policies, reviews)
			wire(service)

			request := pay("a", unpriced)
			_, err := service.Begin(t.Context(), f.agent, request)
			wantText(t, fmt.Sprint(err), "UseRoots and UseLinker")
			_, err = service.Check(t.Context(), f.agent, review.Request{Action: &request.Action})
			wantText(t, fmt.Sprint(err), "UseRoots and UseLinker")
		}
		equal(t, "grants", len(f.Events("action.")), 0)
	})
}
