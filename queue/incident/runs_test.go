package incident_test

import (
	"testing"

	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
)

func TestAnIncidentWithNoTraceWaitsForTheUnknownOutcomesOfItsRuns(t *testing.T) {
	eachStudio(t, func(t *testing.T, s studio) {
		slow := firing("Slow", "", incident.Warning)
		slow.RunID = "run-t1"
		s.send(slow)
		id := s.only().ID
		first, second, elsewhere := s.begin(render("one", "t1", "acme")), s.begin(render("two", "t1", "")), s.begin(render("three", "t2", "acme"))
		for _, grant := range []gate.Answer{first, second, elsewhere} {
			s.report(grant, gate.Unknown)
		}

		s.send(ended(slow))
		for settled, grant := range []gate.Answer{first, second} {
			if got := s.story(id); got.State != incident.StateOpen || got.Work.Unknown != 2-settled {
				t.Fatalf("it is %s, with %d unknown", got.State, got.Work.Unknown)
			}
			s.find(grant, true)
		}
		if got := s.story(id).State; got != incident.StateResolved {
			t.Errorf("with its own outcomes known it is %s", got)
		}
	})
}
