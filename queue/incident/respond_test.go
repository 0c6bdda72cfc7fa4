package incident_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/store"
)

func TestACriticalAlertCallsPeopleBackToAnAcknowledgedWarning(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.send(firing("Slow", "t1", incident.Warning))
		f.OK(f.Incidents.Acknowledge(t.Context(), f.operator, f.only().ID, ""))
		f.send(firing("AlsoSlow", "t1", incident.Warning))
		if i := f.expect(incident.StateAcknowledged, 2, 2, 2); i.Assignee != "dana" {
			t.Errorf("it is assigned to %q", i.Assignee)
		}

		down := firing("Down", "t1", incident.Critical)
		f.send(down)
		if i := f.expect(incident.StateOpen, 3, 3, 3); i.Severity != incident.Critical || i.Title != "Down" {
			t.Errorf("got %+v", i.Headline)
		}
		f.send(ended(down))
		if i := f.only(); i.Severity != incident.Warning {
			t.Errorf("with only warnings left it is %s", i.Severity)
		}
		f.Advance(time.Hour)
		f.expectCalls(incident.Opened, incident.SeverityRose)
	})
}

func TestACriticalIncidentCallsAgainUntilSomeoneAnswers(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.send(firing("Down", "t1", incident.Critical))
		f.Advance(14 * time.Minute)
		f.expectCalls(incident.Opened)
		f.Advance(time.Minute)
		f.Advance(29 * time.Minute)
		f.expectCalls(incident.Opened, incident.Unacknowledged)
		f.Advance(time.Minute)
		f.OK(f.Incidents.Acknowledge(t.Context(), f.operator, f.only().ID, "looking"))
		f.Advance(4 * time.Hour)
		f.expectCalls(incident.Opened, incident.Unacknowledged, incident.Unacknowledged)
	})
}

func TestASnoozeHoldsBackRemindersAndReopenings(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		down := firing("Down", "t1", incident.Critical)
		f.send(down)
		f.OK(f.Incidents.Snooze(t.Context(), f.operator, f.only().ID, time.Hour))
		f.Advance(30 * time.Minute)
		f.send(ended(down))
		f.send(startingAt(down, f.Clock.Now()))
		f.Advance(29 * time.Minute)
		f.expect(incident.StateOpen, 1, 1, 2)
		f.expectCalls(incident.Opened)
		f.Advance(time.Minute)
		f.expectCalls(incident.Opened, incident.Reopened)

		f.OK(f.Incidents.Snooze(t.Context(), f.operator, f.only().ID, time.Hour))
		f.Advance(20 * time.Minute)
		f.OK(f.Incidents.Snooze(t.Context(), f.operator, f.only().ID, 0))
		f.Advance(0)
		f.expectCalls(incident.Opened, incident.Reopened, incident.Unacknowledged)
	})
}

func TestASnoozedIncidentCallsWhenItGetsWorse(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.send(firing("Slow", "t1", incident.Warning))
		f.OK(f.Incidents.Snooze(t.Context(), f.operator, f.only().ID, time.Hour))
		f.send(firing("Down", "t1", incident.Critical))
		f.expectCalls(incident.Opened, incident.SeverityRose)
		if f.only().IsSnoozed(f.Clock.Now()) {
			t.Error("it is still snoozed")
		}
	})
}

func TestResolvingKeepsItsNoteIfTheIncidentResolvedItselfMeanwhile(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		slow := firing("Slow", "t1", incident.Warning)
		f.send(slow)
		id := f.only().ID
		slow.Status = "resolved"
		f.send(slow)
		for _, note := range []string{"", "the disk was full", "the disk was full"} {
			f.OK(f.Incidents.Resolve(t.Context(), f.operator, id, note))
		}
		notes := f.Events("incident.noted")
		if len(notes) != 1 || string(notes[0].Data) != `{"text":"the disk was full"}` {
			t.Errorf("the timeline has the notes %v", notes)
		}
	})
}

func TestAPersonResolvesAndOnlyANewAlertReopens(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		slow := firing("Slow", "t1", incident.Warning)
		f.send(slow)
		id := f.only().ID
		for range 2 {
			f.OK(f.Incidents.Resolve(t.Context(), f.operator, id, "a false alarm"))
		}
		f.Refused(f.Incidents.Acknowledge(t.Context(), f.operator, id, ""), "already_resolved")
		f.send(slow)
		f.expect(incident.StateResolved, 1, 0, 2)
		f.send(firing("Down", "t1", incident.Warning))
		f.expect(incident.StateOpen, 2, 1, 3)
		f.expectCalls(incident.Opened, incident.Reopened)
		if got := len(f.Events("incident.resolved")); got != 1 {
			t.Errorf("it was resolved %d times", got)
		}
		if got := len(f.Events("incident.noted")); got != 0 {
			t.Errorf("repeating the request wrote its note %d more times", got)
		}
	})
}

func TestAnIncidentThatAPersonReopenedWaitsForAPerson(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		slow := firing("Slow", "t1", incident.Warning)
		f.send(ended(slow))
		f.OK(f.Incidents.Reopen(t.Context(), f.operator, f.only().ID, "the cause is still there"))
		f.send(ended(slow))
		f.expect(incident.StateOpen, 1, 0, 0)
		f.expectCalls(incident.Reopened)
	})
}

func TestOnlyTheProjectsOperatorsRespond(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.send(firing("Slow", "t1", incident.Warning))
		id := f.only().ID
		approver := f.Person("ari", policy.Approver)
		f.Refused(f.Incidents.Resolve(t.Context(), approver, id, ""), "forbidden")
		f.Refused(f.Incidents.Resolve(t.Context(), f.Agent("render"), id, ""), "forbidden")
		f.Refused(f.Incidents.Resolve(t.Context(), f.AddProject("other").Person("sam", policy.Admin), id, ""), "not_found")
		f.Refused(f.Incidents.Assign(t.Context(), f.operator, id, "ari"), "invalid")
		f.Refused(f.Incidents.AddNote(t.Context(), f.operator, id, " "), "invalid")
		f.Refused(f.Incidents.Snooze(t.Context(), f.operator, id, incident.MaxSnooze+1), "invalid")
		_, err := f.Incidents.Receive(t.Context(), approver, nil)
		f.Refused(err, "forbidden")

		f.OK(f.Incidents.Assign(t.Context(), f.operator, id, "Dana"))
		if mine := f.list(incident.Filter{Assignee: "dana"}); len(mine) != 1 || mine[0].State != incident.StateOpen {
			t.Errorf("got %+v", mine)
		}
	})
}

func TestAStalePageDoesNotResolveAnAlertThatHasFiredAgain(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		slow, full := firing("Slow", "t1", incident.Warning), firing("DiskFull", "t1", incident.Warning)
		f.send(slow, full, ended(full))
		read := f.only()
		f.Clock.Advance(2 * time.Minute)
		f.send(full)
		stale := store.WithSeen(t.Context(), read.SeenWithAlerts())
		f.Refused(f.Incidents.Resolve(stale, f.operator, read.ID, ""), "revision_changed")

		read = f.only()
		f.send(full, ended(slow))
		f.OK(f.Incidents.Resolve(store.WithSeen(t.Context(), read.SeenWithAlerts()), f.operator, read.ID, ""))
		f.expect(incident.StateResolved, 2, 0, 4)
	})
}
