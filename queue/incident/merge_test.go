package incident_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue/incident"
)

func TestAResolveUnderOneRootEndsNothingUnderAnotherThatJoinsItLater(t *testing.T) {
	well := under(firing("Down", "", incident.Warning), "well")
	for name, resolve := range map[string]func(f fixture){
		"its sender's": func(f fixture) { f.send(ended(well)) },
		"a person's":   func(f fixture) { f.OK(f.Incidents.Resolve(f.T.Context(), f.operator, f.idOf("well"), "")) },
	} {
		t.Run(name, func(t *testing.T) {
			eachFixture(t, func(_ *testing.T, f fixture) {
				ill := under(well, "ill")
				f.send(well, ill)
				f.Clock.Advance(time.Second)
				resolve(f)
				f.link("well", "ill")
				f.expect(incident.StateOpen, 1, 1, 2)
				f.send(ended(ill))
				f.expect(incident.StateResolved, 1, 0, 2)
			})
		})
	}
}

func TestAnOldResolveThatIsStillMovingEndsNothingThatFiresAgain(t *testing.T) {
	for name, alerts := range map[string][]incident.Notice{
		"on one trace":      numbered("episode", 150),
		"on several traces": onChildren(150),
	} {
		t.Run(name, func(t *testing.T) {
			eachFixture(t, func(t *testing.T, f fixture) {
				f.send(alerts...)
				f.send(allEnded(alerts)...)
				f.Clock.Advance(time.Hour)
				down := firing("Down", "season", incident.Critical)
				f.send(down)
				// The alerts bring the link, so they are heard before their old rows have followed the merge.
				f.send(under(firing("Link", "episode", incident.Info), "season"), alerts[99], ended(down))
				f.send(ended(firing("Link", "episode", incident.Info)))
				f.Advance(0)
				if i := f.only(); !i.Unresolved() || i.Tally.Firing() != 1 {
					t.Errorf("it is %s, and %d alerts fire", i.State, i.Tally.Firing())
				}
			})
		})
	}
}

func TestAMergeIntoASilentIncidentSwallowsNoNewOutage(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.send(firing("Old", "episode", incident.Critical))
		f.OK(f.Incidents.Acknowledge(t.Context(), f.operator, f.only().ID, ""))
		f.Advance(6 * time.Hour)
		f.send(firing("New", "shot", incident.Critical))
		f.link("shot", "episode")
		f.expect(incident.StateOpen, 2, 2, 2)
		f.expectHeadline("New", incident.Critical)
		f.expectCalls(incident.Opened, incident.Opened, incident.Reopened)
	})
}
