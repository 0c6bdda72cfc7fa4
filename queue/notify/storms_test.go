package notify_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/review"
)

func (f fixture) beginAtAcme(count int) (statement string) {
	f.T.Helper()
	statement = "key,status\n"
	for i := range count {
		key := fmt.Sprint("shot-", i)
		_, err := f.Gate.Begin(f.T.Context(), f.agent, gate.Request{
			Key:             key,
			Action:          review.Action{Name: "render." + key},
			Vendor:          "acme",
			Irreversibility: risk.Irreversible,
			Origin:          trace.Origin{TraceID: fmt.Sprintf("%032x", i+1)},
		})
		f.OK(err)
		statement += key + ",applied\n"
	}
	return statement
}

func TestAVendorOutageOver300TracesIsOneNotification(t *testing.T) {
	testenv.Slow(t, "it makes 300 calls")
	eachFixture(t, func(t *testing.T, f fixture) {
		team, pager := f.channel("team", outbound.Webhook), f.channel("pager", outbound.PagerDuty)
		statement := f.beginAtAcme(300)
		f.pass(time.Minute) // every lease lapses
		equal(t, "the number of outcomes in the queue", len(f.Events("review.opened")), 300)
		f.pass(10 * time.Minute)
		equal(t, "the notification", team.Want(1)[0].Type, "incident.raised")
		wantTexts(t, pager, "trigger")

		preview, err := f.Gate.PreviewStatement(t.Context(), f.dana, gate.Statement{File: []byte(statement), Vendor: "acme"})
		f.OK(err)
		settlements := make([]gate.Settlement, len(preview.Settle))
		for i, proposal := range preview.Settle {
			settlements[i] = proposal.Settlement
		}
		_, err = f.Gate.SettleMany(t.Context(), f.dana, "from the statement", settlements)
		f.OK(err)
		f.OK(f.Gate.CloseBreaker(t.Context(), f.dana, "acme"))
		f.pass(0)
		f.pass(time.Hour)
		equal(t, "the incident's state", f.incident().State, incident.StateResolved)
		team.Want(1)
		wantTexts(t, pager, "trigger", "resolve")
	})
}

func TestOutcomesThatStayUnknownComeBackInTheDigest(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		team := f.channel("team", outbound.Webhook)
		f.beginAtAcme(2)
		f.pass(time.Minute)
		f.OK(f.Incidents.Acknowledge(t.Context(), f.dana, f.incident().ID, ""))
		f.pass(digestAfter)
		wantTexts(t, team,
			"Critical incident: Calls to acme are ending with unknown outcomes", "Digest: 2 items in default")
	})
}

func TestAStormOf5000AlertsOnOneRootIsOneNotification(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		team, pager := f.channel("team", outbound.Slack), f.channel("pager", outbound.PagerDuty)
		for batch := range 10 {
			alerts := make([]incident.Offer, 500)
			for i := range alerts {
				alerts[i] = alert("VendorTimeout", "root", incident.Critical)
				alerts[i].Labels = map[string]string{"shot": fmt.Sprint(batch, "-", i)}
			}
			f.raise(alerts...)
			f.pass(time.Second)
		}
		equal(t, "the number of alerts", f.incident().Tally.Alerts, 5000)
		f.OK(f.Incidents.Acknowledge(t.Context(), f.dana, f.incident().ID, ""))
		f.pass(time.Hour)
		wantTexts(t, team, "Critical incident: VendorTimeout")
		wantTexts(t, pager, "trigger", "acknowledge")
	})
}

func TestPeopleAreToldAgainWhenACriticalAlertJoinsAnAcknowledgedWarning(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.Policy(`notifications: {routes: [{channels: [pager], events: [incident.raised]}]}`)
		team, pager := f.channel("team", outbound.Webhook), f.channel("pager", outbound.PagerDuty)
		f.raise(alert("SlowDisk", "root", incident.Warning))
		f.pass(digestAfter)
		f.OK(f.Incidents.Acknowledge(t.Context(), f.dana, f.incident().ID, ""))
		f.pass(0)
		f.raise(alert("DiskFull", "root", incident.Critical))
		f.pass(0)
		wantTexts(t, team, "Digest: 1 item in default", "Incident is now critical: DiskFull")

		f.pass(15 * time.Minute)
		contains(t, team.Want(3)[2].Text, "Critical incident still unacknowledged")
		pages := wantTexts(t, pager, "trigger", "acknowledge", "trigger", "resolve", "trigger")
		warning, critical := pages[0].Key, pages[2].Key
		equal(t, "one key for both, which would ring nobody", warning == critical, false)
		later := [3]string{pages[1].Key, pages[3].Key, pages[4].Key}
		equal(t, "the later keys", later, [3]string{warning, warning, critical})
	})
}

func TestAMergeResolvesOneOfTwoPages(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		pager := f.channel("pager", outbound.PagerDuty)
		child := alert("Timeout", "child", incident.Critical)
		f.raise(child, alert("DiskFull", "root", incident.Critical))
		f.pass(0)
		child.RootTraceID = "root"
		f.raise(child)
		f.pass(0)
		contains(t, wantTexts(t, pager, "trigger", "trigger", "resolve")[2].Key, f.Events("incident.merged")[0].Subject)
	})
}
