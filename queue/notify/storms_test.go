package notify_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/review"
)

func (o office) beginAtAcme(count int) (statement string) {
	o.T.Helper()
	statement = "key,status\n"
	for i := range count {
		key := fmt.Sprint("shot-", i)
		_, err := o.Gate.Begin(o.T.Context(), o.agent, gate.Request{
			Key: key, Action: review.Action{Name: "render." + key}, Vendor: "acme", Irreversibility: risk.Irreversible,
			Origin: trace.Origin{TraceID: fmt.Sprintf("%032x", i+1)},
		})
		o.OK(err)
		statement += key + ",applied\n"
	}
	return statement
}

func TestAVendorOutageOver300TracesIsOneNotification(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		team, pager := o.channel("team", outbound.Webhook), o.channel("pager", outbound.PagerDuty)
		statement := o.beginAtAcme(300)
		o.pass(time.Minute) // every lease lapses
		equal(t, "the number of outcomes in the queue", len(o.Events("review.opened")), 300)
		o.pass(10 * time.Minute)
		equal(t, "the notification", team.Want(1)[0].Type, "incident.raised")
		wantTexts(t, pager, "trigger")

		preview, err := o.Gate.PreviewStatement(t.Context(), o.dana, gate.Statement{File: []byte(statement), Vendor: "acme"})
		o.OK(err)
		settlements := make([]gate.Settlement, len(preview.Settle))
		for i, proposal := range preview.Settle {
			settlements[i] = proposal.Settlement
		}
		_, err = o.Gate.SettleMany(t.Context(), o.dana, "from the statement", settlements)
		o.OK(err)
		o.OK(o.Gate.CloseBreaker(t.Context(), o.dana, "acme"))
		o.pass(0)
		o.pass(time.Hour)
		equal(t, "the incident's state", o.incident().State, incident.StateResolved)
		team.Want(1)
		wantTexts(t, pager, "trigger", "resolve")
	})
}

func TestOutcomesThatStayUnknownComeBackInTheDigest(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		team := o.channel("team", outbound.Webhook)
		o.beginAtAcme(2)
		o.pass(time.Minute)
		o.OK(o.Incidents.Acknowledge(t.Context(), o.dana, o.incident().ID, ""))
		o.pass(digestAfter)
		wantTexts(t, team, "Critical incident: Calls to acme are ending with unknown outcomes", "Digest: 2 items in default")
	})
}

func TestAStormOf5000AlertsOnOneRootIsOneNotification(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		team, pager := o.channel("team", outbound.Slack), o.channel("pager", outbound.PagerDuty)
		for batch := range 10 {
			alerts := make([]incident.Offer, 500)
			for i := range alerts {
				alerts[i] = alert("VendorTimeout", "root", incident.Critical)
				alerts[i].Labels = map[string]string{"shot": fmt.Sprint(batch, "-", i)}
			}
			o.raise(alerts...)
			o.pass(time.Second)
		}
		equal(t, "the number of alerts", o.incident().Tally.Alerts, 5000)
		o.OK(o.Incidents.Acknowledge(t.Context(), o.dana, o.incident().ID, ""))
		o.pass(time.Hour)
		wantTexts(t, team, "Critical incident: VendorTimeout")
		wantTexts(t, pager, "trigger", "acknowledge")
	})
}

func TestPeopleAreToldAgainWhenACriticalAlertJoinsAnAcknowledgedWarning(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		o.Policy(`notifications: {routes: [{channels: [pager], events: [incident.raised]}]}`)
		team, pager := o.channel("team", outbound.Webhook), o.channel("pager", outbound.PagerDuty)
		o.raise(alert("SlowDisk", "root", incident.Warning))
		o.pass(digestAfter)
		o.OK(o.Incidents.Acknowledge(t.Context(), o.dana, o.incident().ID, ""))
		o.pass(0)
		o.raise(alert("DiskFull", "root", incident.Critical))
		o.pass(0)
		wantTexts(t, team, "Digest: 1 item in default", "Incident is now critical: DiskFull")

		o.pass(15 * time.Minute)
		contains(t, team.Want(3)[2].Text, "Critical incident still unacknowledged")
		pages := wantTexts(t, pager, "trigger", "acknowledge", "trigger", "resolve", "trigger")
		warning, critical := pages[0].Key, pages[2].Key
		equal(t, "one key for both, which would ring nobody", warning == critical, false)
		equal(t, "the later keys", [3]string{pages[1].Key, pages[3].Key, pages[4].Key}, [3]string{warning, warning, critical})
	})
}

func TestAMergeResolvesOneOfTwoPages(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		pager := o.channel("pager", outbound.PagerDuty)
		child := alert("Timeout", "child", incident.Critical)
		o.raise(child, alert("DiskFull", "root", incident.Critical))
		o.pass(0)
		child.RootTraceID = "root"
		o.raise(child)
		o.pass(0)
		contains(t, wantTexts(t, pager, "trigger", "trigger", "resolve")[2].Key, o.Events("incident.merged")[0].Subject)
	})
}
