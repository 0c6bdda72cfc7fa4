package incident_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
)

func TestWorkThatKeepsRetryingIsNotQuiet(t *testing.T) {
	eachStudio(t, func(t *testing.T, s studio) {
		ofTheRun := firing("Slow", "", incident.Warning)
		ofTheRun.RunID = "run-t1"
		s.send(firing("Slow", "t1", incident.Warning), ofTheRun)
		wantBoth := func(want incident.Safety) {
			t.Helper()
			for _, i := range s.list(incident.Filter{}) {
				s.expectSafety(i.ID, want, incident.HaltWork, incident.Acknowledge)
			}
		}

		for range 3 {
			s.report(s.begin(render("shot", "t1", "acme")), gate.Failed)
			s.Advance(4 * time.Minute)
			wantBoth(incident.Uncontained)
		}
		s.report(s.begin(render("unrelated", "t2", "acme")), gate.Succeeded)
		s.Advance(time.Minute)
		wantBoth(incident.Contained)
	})
}
