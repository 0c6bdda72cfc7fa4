package incident_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
)

func TestWorkThatKeepsRetryingIsNotQuiet(t *testing.T) {
	eachGateFixture(t, func(t *testing.T, f gateFixture) {
		ofTheRun := firing("Slow", "", incident.Warning)
		ofTheRun.RunID = "run-t1"
		f.send(firing("Slow", "t1", incident.Warning), ofTheRun)
		wantBoth := func(want incident.Safety) {
			t.Helper()
			for _, i := range f.list(incident.Filter{}) {
				f.expectSafety(i.ID, want, incident.HaltWork, incident.Acknowledge)
			}
		}

		for range 3 {
			f.report(f.begin(render("shot", "t1", "acme")), gate.Failed)
			f.Advance(4 * time.Minute)
			wantBoth(incident.Uncontained)
		}
		f.report(f.begin(render("unrelated", "t2", "acme")), gate.Succeeded)
		f.Advance(time.Minute)
		wantBoth(incident.Contained)
	})
}
