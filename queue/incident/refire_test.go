package incident_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/review"
)

func TestAnAlertThatGoesOnFiringAfterItsResolveReopens(t *testing.T) {
	alert := firing("DiskFull", "t1", incident.Critical)
	for name, resolve := range map[string]func(f fixture){
		"its sender's":      func(f fixture) { f.send(ended(alert)) },
		"a later replica's": func(f fixture) { f.send(ended(startingAt(alert, began.Add(time.Second)))) },
		"a person's":        func(f fixture) { f.OK(f.Incidents.Resolve(f.T.Context(), f.operator, f.only().ID, "")) },
	} {
		t.Run(name, func(t *testing.T) {
			eachFixture(t, func(_ *testing.T, f fixture) {
				f.send(alert)
				f.Clock.Advance(10 * time.Minute)
				resolve(f)
				for range 3 { // Notices that lag do not make the wait longer.
					f.Clock.Advance(20 * time.Second)
					f.send(alert)
				}
				f.expect(incident.StateResolved, 1, 0, 4)

				f.Clock.Advance(time.Second)
				f.send(alert)
				f.send(alert)
				f.expect(incident.StateOpen, 1, 1, 6)
				f.expectCalls(incident.Opened, incident.Reopened)
				f.send(ended(alert))
				f.send(alert)
				f.expect(incident.StateResolved, 1, 0, 7)
			})
		})
	}
}

func TestTheWaitAfterAResolveIsThePolicysAndCountsFromTheFirst(t *testing.T) {
	eachFixture(t, func(_ *testing.T, f fixture) {
		f.Policy("incidents: {reopen_after: 10m}")
		alert := firing("DiskFull", "t1", incident.Warning)
		f.send(alert, ended(alert))
		f.Clock.Advance(9 * time.Minute)
		f.send(ended(alert), alert)
		f.expect(incident.StateResolved, 1, 0, 2)
		f.Clock.Advance(2 * time.Minute)
		f.send(alert)
		f.expect(incident.StateOpen, 1, 1, 3)
		f.Policy("incidents: {reopen_after: 1d}") // The replay must not go by this.
	})
}

func TestPlainNewsIsStillWrittenInTheFirstVersion(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		alert := firing("DiskFull", "t1", incident.Warning)
		f.send(alert)
		f.send(ended(alert))
		f.Clock.Advance(time.Hour)
		f.send(alert)
		versions := ""
		for _, e := range f.Events("alerts.received") {
			versions += strconv.Itoa(e.Version)
		}
		if versions != "112" {
			t.Errorf("the versions are %s", versions)
		}
	})
}

func TestANewOutageCallsPeopleBackToAnIncidentThatHasGoneSilent(t *testing.T) {
	onHost := func(host string) incident.Notice {
		n := labelled(under(firing("Down", "shot", incident.Warning), "episode"), "host", host)
		n.Summary = host + " is down"
		return n
	}
	onAnotherTrace := onHost("a")
	onAnotherTrace.TraceID = "cut"
	for name, outage := range map[string]incident.Notice{
		"another host":  onHost("b"),
		"a later start": startingAt(onHost("a"), began.Add(time.Hour)),
		"another trace": onAnotherTrace,
	} {
		t.Run(name, func(t *testing.T) {
			eachFixture(t, func(t *testing.T, f fixture) {
				f.send(onHost("a"))
				f.OK(f.Incidents.Acknowledge(t.Context(), f.operator, f.only().ID, ""))
				f.Advance(6 * time.Hour)
				f.send(onHost("a")) // The same outage is only heard of again.
				f.expect(incident.StateAcknowledged, 1, 1, 2)

				f.Advance(6 * time.Hour)
				f.send(outage)
				f.send(onHost("c"))
				f.expectCalls(incident.Opened, incident.Reopened)
				i := f.story(f.only().ID)
				if i.State != incident.StateOpen || i.Title != outage.Summary || !i.OpenedAt.Equal(f.Clock.Now()) {
					t.Errorf("got %+v", i.Incident)
				}
				if first := i.Episodes.Items[1]; !first.EndedAt.Equal(i.OpenedAt) || first.ResolvedBy != "" {
					t.Errorf("the first episode is %+v", first)
				}
			})
		})
	}
}

func TestASnoozeHoldsBackTheCallForANewOutage(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.send(firing("Slow", "t1", incident.Warning))
		f.OK(f.Incidents.Acknowledge(t.Context(), f.operator, f.only().ID, ""))
		f.OK(f.Incidents.Snooze(t.Context(), f.operator, f.only().ID, 7*time.Hour))
		f.Advance(6 * time.Hour)
		f.send(firing("AlsoSlow", "t1", incident.Warning))
		f.expectCalls(incident.Opened)
		f.Advance(time.Hour)
		f.expectCalls(incident.Opened, incident.Reopened)
		if got := f.story(f.only().ID).Episode.Number; got != 2 {
			t.Errorf("it is in episode %d", got)
		}
	})
}

func TestANewOutageCallsPeopleBackToAnIncidentThatOnlyWaitsForAnOutcome(t *testing.T) {
	eachGateFixture(t, func(t *testing.T, f gateFixture) {
		slow := firing("Slow", "t1", incident.Warning)
		f.send(slow)
		id := f.only().ID
		f.OK(f.Incidents.Acknowledge(t.Context(), f.operator, id, ""))
		f.report(f.begin(render("shot", "t1", "acme")), gate.Unknown)
		f.send(ended(slow))
		f.send(firing("Down", "t1", incident.Warning))
		if got := f.story(id); got.State != incident.StateOpen || got.Title != "Down" {
			t.Errorf("got %+v", got.Incident)
		}
	})
}

func TestAPlaceholderForAnIDJoinsNothing(t *testing.T) {
	eachGateFixture(t, func(t *testing.T, f gateFixture) {
		f.send(under(firing("Slow", "t1", incident.Warning), "None"), under(firing("Slow", "t2", incident.Warning), "None"))
		f.send(under(firing("Slow", "null", incident.Warning), "t3"), under(firing("Slow", "null", incident.Warning), "t4"))
		f.send(firing("Down", "undefined", incident.Warning), firing("Lost", "undefined", incident.Warning))
		for _, id := range []string{"t1", "t2"} {
			f.link(id, "<nil>")
			f.Submit(f.agent, review.Request{Key: id, Origin: trace.Origin{TraceID: id, RootTraceID: "None"}})
			request := render(id, id, "")
			request.RootTraceID = "None"
			f.report(f.begin(request), gate.Unknown)
		}
		if got := f.list(incident.Filter{}); len(got) != 6 {
			t.Errorf("got %d incidents, want 6: %+v", len(got), got)
		}
	})
}

func TestAGroupsResolveEndsWhatItsMessagesLeftOut(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		inGroup := func(group string, notices ...incident.Notice) {
			for i := range notices {
				notices[i].Group = group
			}
			f.send(notices...)
		}
		tell := func(status incident.GroupStatus) {
			f.OK(f.Incidents.ReceiveGroupStatus(t.Context(), f.monitor, status))
		}
		expectFiring := func(want int64) {
			t.Helper()
			var got int64
			for _, i := range f.list(incident.Filter{}) {
				got += i.Tally.Firing()
			}
			if got != want {
				t.Fatalf("%d alerts fire, want %d", got, want)
			}
		}
		inGroup("disks", append(numbered("", 150), onChildren(3)...)...)
		inGroup("other", firing("Slow", "episode", incident.Warning))
		resolved := incident.GroupStatus{Group: "disks", Resolved: true, EndedAt: f.Clock.Now()}
		tell(resolved)
		tell(incident.GroupStatus{Group: "disks", Truncated: true})
		expectFiring(152)

		inGroup("disks", startingAt(firing("Later", "", incident.Warning), f.Clock.Now().Add(time.Second)))
		f.Refused(f.Incidents.ReceiveGroupStatus(t.Context(), f.Person("vic", policy.Viewer), resolved), "forbidden")
		tell(resolved)
		expectFiring(2)
		resolved.EndedAt = time.Time{}
		tell(resolved) // Nothing has been left out since.
		expectFiring(2)
	})
}
