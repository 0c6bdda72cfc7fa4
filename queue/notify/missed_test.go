package notify_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/notify"
	"github.com/sluice-console/sluice/queue/notify/notifytest"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/review"
)

func (f fixture) mailChannel() notifytest.MailServer {
	f.T.Helper()
	server := notifytest.NewMailServer(f.T, outbound.NoTLS)
	_, err := f.Notifications.Add(f.T.Context(), f.dana, "team", server.Destination)
	f.OK(err)
	return server
}

// wantMail checks the recipients of each mail that has come since the last call.
func wantMail(t *testing.T, server notifytest.MailServer, want string) {
	t.Helper()
	var got [][]string
	for len(server.Inbox) > 0 {
		got = append(got, (<-server.Inbox).Recipients)
	}
	equal(t, "the mail", fmt.Sprint(got), want)
}

func TestADeferredRecipientIsTriedAgainAloneAndHoldsUpNobody(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.Policy(`notifications: {routes: [{events: [incident.raised]}]}`)
		server := f.mailChannel()
		server.Answer("z@example.org", 451)
		f.raise(alert("SlowDisk", "root", incident.Warning))
		f.pass(0)
		wantMail(t, server, "[[a@example.org]]")
		contains(t, f.wantLog(notify.Pending)[0].Result, "z@example.org", "451")
		f.pass(5 * time.Second)
		wantMail(t, server, "[]")

		f.raise(alert("DiskFull", "root", incident.Critical))
		f.pass(0)
		wantMail(t, server, "[[a@example.org]]")

		server.Answer("z@example.org", 0)
		f = f.replica()
		f.pass(time.Minute)
		wantMail(t, server, "[[z@example.org] [z@example.org]]")
		equal(t, "partly delivered", f.wantLog(notify.Delivered, notify.Delivered)[0].IsPartial(), false)
	})
}

func TestARefusedRecipientCanBeSentTheMessageAgain(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		server := f.mailChannel()
		server.Answer("z@example.org", 550)
		f.ask("publish", risk.Irreversible)
		f.pass(0)
		f.pass(time.Hour)
		wantMail(t, server, "[[a@example.org]]")
		partial := f.wantLog(notify.Delivered)[0]
		equal(t, "partly delivered", partial.IsPartial(), true)

		server.Destination.To = "a@example.org, zoe@example.org"
		f.OK(f.Notifications.Change(t.Context(), f.dana, "team", server.Destination))
		f.OK(f.Notifications.Resend(t.Context(), f.dana, partial.ID))
		f.pass(0)
		wantMail(t, server, "[[zoe@example.org]]")
		f.Refused(f.Notifications.Resend(t.Context(), f.dana, partial.ID), "not_failed")
	})
}

func TestWhatWaitedWhenAChannelWasTurnedOffCanBeSentAgain(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		team := f.channel("team", outbound.Slack)
		f.raise(alert("DiskFull", "root", incident.Critical))
		crop := f.ask("crop", risk.Reversible)
		f.Advance(0)
		f.OK(f.Notifications.SetEnabled(t.Context(), f.dana, "team", false))
		skipped := f.wantLog(notify.Skipped, notify.Skipped)
		f.Refused(f.Notifications.Resend(t.Context(), f.dana, skipped[0].ID), "channel_disabled")
		f.Decide(f.dana, crop, review.Approve)

		f.OK(f.Notifications.SetEnabled(t.Context(), f.dana, "team", true))
		f.pass(time.Minute)
		team.Want(0)
		for _, d := range skipped {
			f.OK(f.Notifications.Resend(t.Context(), f.dana, d.ID))
			f.pass(time.Second)
		}
		digest := wantTexts(t, team, "Critical incident: DiskFull", "Digest: 1 item in default")[1]
		contains(t, digest.Body, "crop", "(since closed)")
	})
}

func TestSendingAgainPagesNobodyForWhatEndedWhileTheChannelWasOff(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		pager := f.channel("pager", outbound.PagerDuty)
		f.raise(alert("DiskFull", "root", incident.Critical))
		publish := f.ask("publish", risk.Irreversible)
		f.ask("still waiting", risk.Irreversible)
		f.Advance(0)
		f.OK(f.Notifications.SetEnabled(t.Context(), f.dana, "pager", false))
		f.OK(f.Incidents.Resolve(t.Context(), f.dana, f.incident().ID, ""))
		f.Decide(f.dana, publish, review.Approve)
		f.OK(f.Notifications.SetEnabled(t.Context(), f.dana, "pager", true))
		for _, d := range f.wantLog(notify.Skipped, notify.Skipped, notify.Skipped) {
			f.OK(f.Notifications.Resend(t.Context(), f.dana, d.ID))
		}
		f.pass(0)
		contains(t, wantTexts(t, pager, "trigger")[0].Body, "still waiting")
		needless := f.wantLog(notify.Skipped, notify.Skipped, notify.Delivered)[0]
		f.Refused(f.Notifications.Resend(t.Context(), f.dana, needless.ID), "not_failed")
	})
}

func TestAChannelsStateIsThatOfItsLatestAttempt(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		team := f.channel("team", outbound.Slack)
		wantLast := func(want notify.State) {
			t.Helper()
			status, err := f.Notifications.Get(t.Context(), f.dana, "team")
			f.OK(err)
			equal(t, "the last attempt", status.Last.State, want)
		}
		team.Answer(http.StatusBadGateway)
		f.ask("older", risk.Irreversible)
		f.pass(0)
		team.Answer(http.StatusNotFound)
		f.ask("newer", risk.Irreversible)
		f.pass(time.Second)
		wantLast(notify.Failed)

		team.Answer(http.StatusOK)
		f.pass(time.Minute)
		newer := f.wantLog(notify.Delivered, notify.Failed)[1]
		wantLast(notify.Delivered)

		f.ask("newest", risk.Irreversible)
		f.pass(time.Second)
		team.Answer(http.StatusNotFound)
		f.OK(f.Notifications.Resend(t.Context(), f.dana, newer.ID))
		f.pass(time.Second)
		wantLast(notify.Failed)

		f.OK(f.Notifications.Change(t.Context(), f.dana, "team", notifytest.NewReceiver(t).As(outbound.Slack)))
		wantLast("")
	})
}
