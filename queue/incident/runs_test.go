package incident_test

import (
	"testing"

	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
)

func TestAnIncidentWithNoTraceWaitsForTheUnknownOutcomesOfItsRuns(t *testing.T) {
	eachGateFixture(t, func(t *testing.T, f gateFixture) {
		slow := firing("Slow", "", incident.Warning)
		slow.RunID = "run-t1"
		f.send(slow)
		id := f.only().ID
		first := f.begin(render("one", "t1", "acme"))
		second := f.begin(render("two", "t1", ""))
		elsewhere := f.begin(render("three", "t2", "acme"))
		for _, grant := range []gate.Answer{first, second, elsewhere} {
			f.report(grant, gate.Unknown)
		}

		f.send(ended(slow))
		for settled, grant := range []gate.Answer{first, second} {
			if got := f.story(id); got.State != incident.StateOpen || got.Work.Unknown != 2-settled {
				t.Fatalf("it is %s, with %d unknown", got.State, got.Work.Unknown)
			}
			f.findApplied(grant)
		}
		if got := f.story(id).State; got != incident.StateResolved {
			t.Errorf("with its own outcomes known it is %s", got)
		}
	})
}
