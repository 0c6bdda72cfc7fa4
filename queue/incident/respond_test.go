package incident_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/incident"
)

func TestACriticalAlertCallsPeopleBackToAnAcknowledgedWarning(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		d.send(firing("Slow", "t1", incident.Warning))
		d.OK(d.Incidents.Acknowledge(t.Context(), d.operator, d.only().ID, ""))
		d.send(firing("AlsoSlow", "t1", incident.Warning))
		if i := d.expect(incident.StateAcknowledged, 2, 2, 2); i.Assignee != "dana" {
			t.Errorf("it is assigned to %q", i.Assignee)
		}

		down := firing("Down", "t1", incident.Critical)
		d.send(down)
		if i := d.expect(incident.StateOpen, 3, 3, 3); i.Severity != incident.Critical || i.Title != "Down" {
			t.Errorf("got %+v", i.Headline)
		}
		d.send(ended(down))
		if i := d.only(); i.Severity != incident.Warning {
			t.Errorf("with only warnings left it is %s", i.Severity)
		}
		d.Advance(time.Hour)
		d.expectCalls(incident.Opened, incident.SeverityRose)
	})
}

func TestACriticalIncidentCallsAgainUntilSomeoneAnswers(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		d.send(firing("Down", "t1", incident.Critical))
		d.Advance(14 * time.Minute)
		d.expectCalls(incident.Opened)
		d.Advance(time.Minute)
		d.Advance(29 * time.Minute)
		d.expectCalls(incident.Opened, incident.Unacknowledged)
		d.Advance(time.Minute)
		d.OK(d.Incidents.Acknowledge(t.Context(), d.operator, d.only().ID, "looking"))
		d.Advance(4 * time.Hour)
		d.expectCalls(incident.Opened, incident.Unacknowledged, incident.Unacknowledged)
	})
}

func TestASnoozeHoldsBackRemindersAndReopenings(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		down := firing("Down", "t1", incident.Critical)
		d.send(down)
		d.OK(d.Incidents.Snooze(t.Context(), d.operator, d.only().ID, time.Hour))
		d.Advance(30 * time.Minute)
		d.send(ended(down))
		d.send(startingAt(down, d.Clock.Now()))
		d.Advance(29 * time.Minute)
		d.expect(incident.StateOpen, 1, 1, 2)
		d.expectCalls(incident.Opened)
		d.Advance(time.Minute)
		d.expectCalls(incident.Opened, incident.Reopened)

		d.OK(d.Incidents.Snooze(t.Context(), d.operator, d.only().ID, time.Hour))
		d.Advance(20 * time.Minute)
		d.OK(d.Incidents.Snooze(t.Context(), d.operator, d.only().ID, 0))
		d.Advance(0)
		d.expectCalls(incident.Opened, incident.Reopened, incident.Unacknowledged)
	})
}

func TestASnoozedIncidentCallsWhenItGetsWorse(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		d.send(firing("Slow", "t1", incident.Warning))
		d.OK(d.Incidents.Snooze(t.Context(), d.operator, d.only().ID, time.Hour))
		d.send(firing("Down", "t1", incident.Critical))
		d.expectCalls(incident.Opened, incident.SeverityRose)
		if d.only().IsSnoozed(d.Clock.Now()) {
			t.Error("it is still snoozed")
		}
	})
}

func TestAPersonResolvesAndOnlyANewAlertReopens(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		slow := firing("Slow", "t1", incident.Warning)
		d.send(slow)
		id := d.only().ID
		for range 2 {
			d.OK(d.Incidents.Resolve(t.Context(), d.operator, id, "a false alarm"))
		}
		d.Refused(d.Incidents.Acknowledge(t.Context(), d.operator, id, ""), "already_resolved")
		d.send(slow)
		d.expect(incident.StateResolved, 1, 0, 2)
		d.send(firing("Down", "t1", incident.Warning))
		d.expect(incident.StateOpen, 2, 1, 3)
		d.expectCalls(incident.Opened, incident.Reopened)
		if got := len(d.Events("incident.resolved")); got != 1 {
			t.Errorf("it was resolved %d times", got)
		}
	})
}

func TestAnIncidentThatAPersonReopenedWaitsForAPerson(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		slow := firing("Slow", "t1", incident.Warning)
		d.send(ended(slow))
		d.OK(d.Incidents.Reopen(t.Context(), d.operator, d.only().ID, "the cause is still there"))
		d.send(ended(slow))
		d.expect(incident.StateOpen, 1, 0, 0)
		d.expectCalls(incident.Reopened)
	})
}

func TestOnlyTheProjectsOperatorsRespond(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		d.send(firing("Slow", "t1", incident.Warning))
		id := d.only().ID
		approver := d.Person("ari", policy.Approver)
		d.Refused(d.Incidents.Resolve(t.Context(), approver, id, ""), "forbidden")
		d.Refused(d.Incidents.Resolve(t.Context(), d.Agent("render"), id, ""), "forbidden")
		d.Refused(d.Incidents.Resolve(t.Context(), d.AddProject("other").Person("sam", policy.Admin), id, ""), "not_found")
		d.Refused(d.Incidents.Assign(t.Context(), d.operator, id, "ari"), "invalid")
		d.Refused(d.Incidents.AddNote(t.Context(), d.operator, id, " "), "invalid")
		d.Refused(d.Incidents.Snooze(t.Context(), d.operator, id, incident.MaxSnooze+1), "invalid")
		_, err := d.Incidents.Receive(t.Context(), approver, nil)
		d.Refused(err, "forbidden")

		d.OK(d.Incidents.Assign(t.Context(), d.operator, id, "Dana"))
		if mine := d.list(incident.Filter{Assignee: "dana"}); len(mine) != 1 || mine[0].State != incident.StateOpen {
			t.Errorf("got %+v", mine)
		}
	})
}
