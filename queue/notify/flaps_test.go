package notify_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/notify/notifytest"
	"github.com/sluice-console/sluice/queue/notify/outbound"
)

const (
	steadyAfter = 15 * time.Minute

	opened   = "Critical incident: Down"
	resolved = "Incident resolved: Down"
	reopened = "Incident reopened as critical: Down"
	flapping = "Critical incident is flapping: Down"
)

// report sends the one alert of these tests, and lets two minutes pass once people have been told.
func (f fixture) report(status incident.Status, severity incident.Severity) {
	f.T.Helper()
	down := alert("Down", "root", severity)
	down.Status = status
	if status == incident.Firing {
		down.StartsAt = f.Clock.Now()
	}
	f.raise(down)
	f.pass(0)
	f.pass(2 * time.Minute)
}

func (f fixture) fire() { f.report(incident.Firing, incident.Critical) }

func (f fixture) flap(times int) {
	f.T.Helper()
	for range times {
		f.fire()
		f.report(incident.Ended, "")
	}
}

// followers adds a chat that hears of each call and resolve, and a pager.
func (f fixture) followers(morePolicy string) (chat, pager *notifytest.Receiver) {
	f.T.Helper()
	f.Policy("notifications: {routes: [{channels: [chat, agent], events: [incident.raised, incident.resolved]}]}\n" +
		morePolicy)
	return f.channel("chat", outbound.Slack), f.channel("pager", outbound.PagerDuty)
}

func TestTenFlapsAreThreeCallsAndTheAllClearWaitsUntilItHasLasted(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		chat, pager := f.followers("")
		team, agent := f.channel("team", outbound.Webhook), f.channel("agent", outbound.Webhook)
		f.flap(10)
		f = f.replica()
		f.pass(steadyAfter - 2*time.Minute - time.Second)
		wantTexts(t, chat, opened, resolved, reopened, resolved, flapping)
		wantTexts(t, pager, "trigger", "resolve", "trigger", "resolve", "trigger")

		f.pass(time.Second)
		f.pass(time.Hour)
		wantTexts(t, team, opened, reopened, flapping)
		wantTexts(t, chat, opened, resolved, reopened, resolved, flapping, resolved)
		pages := wantTexts(t, pager, "trigger", "resolve", "trigger", "resolve", "trigger", "resolve")
		equal(t, "what was resolved", pages[5].Key, pages[4].Key)
		agent.Want(20)

		f.fire()
		equal(t, "the next outage", team.Want(4)[3].Text, reopened)
	})
}

func TestAnAlertThatFlapsWithOneStartTimeIsHeldBackToo(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		chat, _ := f.followers("")
		down := alert("Down", "root", incident.Critical)
		down.StartsAt = f.Clock.Now()
		for range 5 {
			for _, status := range []incident.Status{incident.Firing, incident.Ended} {
				down.Status = status
				f.raise(down)
				f.pass(0)
				f.pass(2 * time.Minute)
			}
		}
		wantTexts(t, chat, opened, resolved, reopened, resolved, flapping)
		f.pass(steadyAfter)
		equal(t, "once steady", chat.Want(6)[5].Text, resolved)
	})
}

func TestANewOutageAmongSilentAlertsIsNoFlap(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		chat, _ := f.followers("incidents: {silent_after: 1m}")
		for i, name := range []string{"A", "B", "C", "D", "E", "F"} {
			f.raise(alert(name, "root", incident.Critical))
			f.pass(0)
			contains(t, chat.Want(i + 1)[i].Text, ": "+name)
			f.pass(2 * time.Minute)
		}
	})
}

func TestAFlapThatEndsInAnOutageCallsAgainOnce(t *testing.T) {
	for remindAfter, want := range map[string]string{
		"10m": "Critical incident still unacknowledged: Down",
		"15m": "Critical incident still unacknowledged: Down",
		"9h":  reopened,
	} {
		t.Run(remindAfter, func(t *testing.T) {
			eachFixture(t, func(t *testing.T, f fixture) {
				chat, pager := f.followers("incidents: {remind_after: " + remindAfter + "}")
				f.flap(3)
				f.fire()
				chat.Want(5)
				f.pass(8 * time.Minute)
				f.pass(5 * time.Minute)
				f.pass(time.Minute)
				equal(t, "the last message", chat.Want(6)[5].Text, want)
				pages := wantTexts(t, pager, "trigger", "resolve", "trigger", "resolve", "trigger", "trigger", "resolve")
				equal(t, "one key for both, which might ring nobody", pages[5].Key == pages[4].Key, false)
			})
		})
	}
}

func TestFlappingHidesNeitherAWorseSeverityNorAPersonsResolve(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		chat, pager := f.followers("")
		f.flap(2)
		for range 2 { // The pager hears nothing of these, so the last that it heard is a resolve.
			f.report(incident.Firing, incident.Warning)
			f.report(incident.Ended, "")
		}
		chat.Want(5)
		f.fire()
		equal(t, "the message", chat.Want(6)[5].Text, flapping)
		wantTexts(t, pager, "trigger", "resolve", "trigger", "resolve", "trigger")

		f.OK(f.Incidents.Resolve(t.Context(), f.dana, f.incident().ID, ""))
		f.pass(0)
		equal(t, "the message", chat.Want(7)[6].Text, resolved)
		equal(t, "the page", pager.Want(6)[5].Action, outbound.Resolve)
		f.pass(2 * time.Minute)
		f.fire()
		equal(t, "the message", chat.Want(8)[7].Text, reopened)
	})
}

func TestWhatWasHeldIsDroppedOnceItIsUntrueOrAnswered(t *testing.T) {
	for name, meanwhile := range map[string]func(f fixture){
		"acknowledged": func(f fixture) {
			f.fire()
			f.OK(f.Incidents.Acknowledge(f.T.Context(), f.dana, f.incident().ID, ""))
		},
		"reopened during a snooze": func(f fixture) {
			f.fire()
			f.OK(f.Incidents.Snooze(f.T.Context(), f.dana, f.incident().ID, 4*time.Hour))
			f.report(incident.Ended, "")
			f.fire()
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachFixture(t, func(t *testing.T, f fixture) {
				chat, _ := f.followers("")
				f.flap(3)
				meanwhile(f)
				f.pass(time.Hour)
				wantTexts(t, chat, opened, resolved, reopened, resolved, flapping)
			})
		})
	}
}

func TestACallIsNeverHeldAfterAResolveThatPeopleHeard(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		_, pager := f.followers("")
		f.flap(1)
		f.fire()
		f.OK(f.Incidents.Snooze(t.Context(), f.dana, f.incident().ID, 5*time.Minute))
		f.report(incident.Ended, "")
		f.flap(1) // It reopens quietly, so people hear of two resolves in a row.
		f.fire()
		wantTexts(t, pager, "trigger", "resolve", "trigger", "resolve", "trigger")
	})
}

func TestAnIncidentThatGoesOnFlappingIsToldAgain(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.Policy("notifications: {steady_after: 3m}")
		team := f.channel("team", outbound.Webhook)
		f.flap(7)
		wantTexts(t, team, opened, reopened, flapping, flapping)
	})
}

func TestALateMessageSaysWhatHasBecomeOfItsIncident(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		chat, _ := f.followers("")
		team := f.channel("team", outbound.Webhook)
		last := func(r *notifytest.Receiver) notifytest.Request { return r.Requests()[len(r.Requests())-1] }
		chat.Answer(http.StatusBadGateway)
		team.Answer(http.StatusBadGateway)
		f.fire()
		equal(t, "the first attempts", last(chat).Text, opened)
		f.OK(f.Incidents.Acknowledge(t.Context(), f.dana, f.incident().ID, ""))
		f.pass(time.Minute)
		equal(t, "once acknowledged", last(chat).Text, "Critical incident (since acknowledged): Down")
		f.report(incident.Ended, "")
		equal(t, "once resolved", last(chat).Text, "Critical incident (since resolved): Down")
		contains(t, last(team).Body, "(since resolved)", `"incident_state":"resolved"`)

		f.fire()
		chat.Answer(http.StatusOK)
		tried := len(chat.Requests())
		f.pass(6 * time.Minute)
		f.pass(time.Second)
		f.pass(time.Second)
		late := chat.Want(tried + 3)[tried:]
		equal(t, "the late all-clear", late[1].Text, "Incident resolved (since reopened): Down")
		equal(t, "the call before it", late[0].Text, "Critical incident (an earlier episode): Down")
		equal(t, "the call after it", late[2].Text, reopened)
	})
}

func TestALateMessageGivesNoAllClearWhileItsIncidentFlaps(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		team := f.channel("team", outbound.Webhook)
		team.Answer(http.StatusBadGateway)
		f.flap(3)
		team.Answer(http.StatusOK)
		tried := len(team.Requests())
		f.pass(12 * time.Minute)
		late := team.Want(tried + 3)[tried:]
		equal(t, "the first", late[0].Text, "Critical incident (now flapping): Down")
		equal(t, "the last", late[2].Text, flapping)
	})
}

func TestAnAlertThatFlapsBesideAnotherIsHeldBackToo(t *testing.T) {
	for name, c := range map[string]struct {
		other incident.Severity
		wait  time.Duration
		call  string
	}{
		"a milder one": {incident.Warning, 0, "Incident is now critical: Down"},
		"a silent one": {incident.Critical, 6 * time.Hour, reopened},
	} {
		t.Run(name, func(t *testing.T) {
			eachFixture(t, func(t *testing.T, f fixture) {
				f.Policy("incidents: {remind_after: 9h}")
				f.raise(alert("Other", "root", c.other))
				f.OK(f.Incidents.Acknowledge(t.Context(), f.dana, f.incident().ID, ""))
				f.pass(c.wait)
				team := f.channel("team", outbound.Webhook)
				f.flap(10)
				wantTexts(t, team, c.call, c.call, flapping)

				f.fire()
				f.pass(steadyAfter)
				wantTexts(t, team, c.call, c.call, flapping, c.call)
			})
		})
	}
}

func TestARecoveryInStepsIsNoFlap(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		team := f.channel("team", outbound.Webhook)
		slow := alert("Slow", "root", incident.Warning)
		for range 2 {
			slow.Status = incident.Firing
			f.raise(slow)
			f.flap(1)
			slow.Status = incident.Ended
			f.raise(slow)
		}
		wantTexts(t, team, "Incident is now critical: Down", "Incident is now critical: Down")
	})
}
