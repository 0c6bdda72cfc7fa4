package incident_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue/incident"
)

// onChildren is one alert on several traces under the root "episode".
func onChildren(count int) []incident.Notice {
	notices := make([]incident.Notice, count)
	for i := range notices {
		notices[i] = under(firing("Timeout", "shot-"+strconv.Itoa(i), incident.Warning), "episode")
	}
	return notices
}

func allEnded(notices []incident.Notice) []incident.Notice {
	resolves := make([]incident.Notice, len(notices))
	for i, n := range notices {
		resolves[i] = ended(n)
	}
	return resolves
}

func onTrace(n incident.Notice, traceID string) incident.Notice {
	n.TraceID = traceID
	return n
}

func TestAnAlertFiresUntilEveryTraceHasResolved(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		children := onChildren(20)
		children[3].Severity = incident.Critical
		children[19].StartsAt = began.Add(time.Second)
		f.send(children...)
		f.send(ended(children[3]), ended(children[3]), ended(children[19]), ended(onTrace(children[0], "never-fired")))
		f.send(children[3]) // from a replica that lags
		i := f.expect(incident.StateOpen, 1, 1, 21)
		if alert := f.alerts(i.ID)[0]; alert.FiringTraces != 18 || i.Severity != incident.Warning {
			t.Errorf("it is %s, and fires on %d traces", i.Severity, alert.FiringTraces)
		}
		f.send(allEnded(children[1:])...)
		f.expect(incident.StateOpen, 1, 1, 21)
		f.send(ended(children[0]))
		f.expect(incident.StateResolved, 1, 0, 21)

		f.Clock.Advance(2 * time.Minute)
		f.send(children[7])
		f.expect(incident.StateOpen, 1, 1, 22)
		f.send(ended(children[7]))
		f.expect(incident.StateResolved, 1, 0, 22)
	})
}

func TestAResolveWithNoTraceOfItsOwnEndsEveryTrace(t *testing.T) {
	children := onChildren(4)
	whole := ended(onTrace(children[0], ""))
	for name, resolve := range map[string]func(f fixture){
		"only the root":         func(f fixture) { f.send(whole) },
		"no start time":         func(f fixture) { f.send(startingAt(whole, time.Time{})) },
		"the root as its trace": func(f fixture) { f.send(onTrace(whole, "episode")) },
		"its request's trace": func(f fixture) {
			f.monitor.Trace = "the-monitors-own"
			f.send(whole)
		},
		"a person": func(f fixture) { f.OK(f.Incidents.Resolve(f.T.Context(), f.operator, f.only().ID, "")) },
	} {
		t.Run(name, func(t *testing.T) {
			eachFixture(t, func(_ *testing.T, f fixture) {
				f.send(children[:3]...)
				f.send(startingAt(whole, began.Add(-time.Hour))) // of an earlier episode
				f.expect(incident.StateOpen, 1, 1, 3)
				resolve(f)
				f.send(children[0], children[3]) // from a replica that lags
				f.expect(incident.StateResolved, 1, 0, 5)

				f.Clock.Advance(2 * time.Minute)
				f.send(children[1])
				f.expect(incident.StateOpen, 1, 1, 6)
				f.send(ended(children[1]))
				f.expect(incident.StateResolved, 1, 0, 6)
			})
		})
	}
}

func TestATraceThatCameWithItsRequestsResolvesOnlyItself(t *testing.T) {
	eachFixture(t, func(_ *testing.T, f fixture) {
		alert := onTrace(onChildren(1)[0], "")
		sendFrom := func(traceID string, n incident.Notice) {
			f.monitor.Trace = traceID
			f.send(n)
		}
		sendFrom("shot", alert)
		sendFrom("cut", alert)
		sendFrom("shot", ended(alert))
		f.expect(incident.StateOpen, 1, 1, 2)
		sendFrom("cut", ended(alert))
		f.expect(incident.StateResolved, 1, 0, 2)
	})
}

func TestAMergeKeepsAnAlertFiringOnEachOfItsTraces(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		children := onChildren(200) // more than one piece
		well := under(onTrace(children[0], "well"), "")
		ill := under(onTrace(children[0], "ill"), "")
		f.send(children...)
		f.send(ended(children[0]), well, ended(well), ill, firing("Down", "season", incident.Critical))
		f.link("well", "ill")
		if got := f.list(incident.Filter{Trace: "well"}); len(got) != 1 {
			t.Fatalf("one trace's resolve ended the other's alert: %+v", got)
		}
		f.link("episode", "season")
		f.link("ill", "season")
		i := f.expect(incident.StateOpen, 2, 2, 203)

		f.send(allEnded(children)...)
		f.send(ended(firing("Down", "season", incident.Critical)))
		f.expect(incident.StateOpen, 2, 1, 203)
		f.send(ended(ill))
		f.expect(incident.StateResolved, 2, 0, 203)
		for _, alert := range f.alerts(i.ID) {
			if alert.FiringTraces != 0 {
				t.Errorf("got %+v", alert)
			}
		}
	})
}
