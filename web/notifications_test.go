package web_test

import (
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/notify/notifytest"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/webtest"
)

func addTestChannel(s *webtest.Site, name string, kind outbound.Kind) *notifytest.Receiver {
	s.T.Helper()
	receiver := notifytest.NewReceiver(s.T)
	_, err := s.Notifications.Add(s.T.Context(), s.Local(), name, receiver.As(kind))
	s.OK(err)
	return receiver
}

func notifyAfter(s *webtest.Site, d time.Duration) {
	s.T.Helper()
	s.Advance(d)
	s.OK(s.Notifications.Deliver(s.T.Context()))
}

func TestAScannerThatFetchesEveryLinkOfANotificationChangesNothing(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		s.Policy(`notifications: {routes: [{events: [policy.applied]}]}`)
		var receivers []*notifytest.Receiver
		for _, kind := range []outbound.Kind{outbound.Slack, outbound.PagerDuty, outbound.Webhook} {
			receivers = append(receivers, addTestChannel(s, string(kind), kind))
		}
		agent := s.Agent("render")
		admin := s.SignedIn(s.Person("dana", policy.Admin))
		s.Submit(agent, review.Request{Key: "publish", Irreversibility: risk.Irreversible})
		s.Submit(agent, review.Request{Key: "crop", Irreversibility: risk.Reversible})
		monitor := s.WithToken(s.MachineToken("prometheus", policy.Monitor))
		monitor.Post("/api/v1/alerts", `{"alerts": [{"name": "DiskFull", "severity": "critical"}]}`).Want(http.StatusOK)
		s.Policy(`notifications: {digest_after: 1s, routes: [{events: [policy.applied]}]}`)
		for range 4 {
			notifyAfter(s, time.Second)
		}

		links := map[string]bool{}
		for _, receiver := range receivers {
			for _, request := range receiver.Requests() {
				for _, link := range regexp.MustCompile(`https?://[^"|>\s]+`).FindAllString(request.Body, -1) {
					links[link] = true
				}
			}
		}
		if len(links) != 6 {
			t.Fatalf("want links to two reviews (one also in its document), the incident, the queue and the audit trail: %v",
				links)
		}
		before := lastSeqs(&fixture{Site: s})
		for link := range links {
			path, ours := strings.CutPrefix(link, s.URL)
			if !ours {
				t.Fatalf("%s leads elsewhere", link)
			}
			scanner := s.WithToken("")
			scanner.Get(scanner.Get(path).Want(http.StatusSeeOther).Header.Get("Location")).Want(http.StatusOK, "password")
			scanner.Do(http.MethodHead, path, nil)
			admin.Get(path).Want(http.StatusOK)
		}
		if after := lastSeqs(&fixture{Site: s}); !maps.Equal(before, after) {
			t.Errorf("the logs went from %v to %v", before, after)
		}
	})
}

func TestAWebhooksSecretIsShownOnceAndSignsItsTest(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		receiver := notifytest.NewReceiver(t)
		admin := s.SignedIn(s.Person("dana", policy.Admin))
		channel := views.ChannelPath("agent")
		form := url.Values{
			"kind": {"webhook"},
			"name": {"my agent"},
			"url":  {" " + receiver.URL + notifytest.SecretPath + "\n"},
		}
		admin.Post(views.NotificationsPath+"/new", form).
			Want(http.StatusUnprocessableEntity, `value="my agent"`, `aria-invalid="true"`)
		form.Set("name", "agent")
		for i, submit := range []func() webtest.Response{
			func() webtest.Response { return admin.Post(views.NotificationsPath+"/new", form) },
			func() webtest.Response { return admin.Post(channel, url.Values{"renew": {"true"}}) },
		} {
			secret := regexp.MustCompile(`whsec_[^<]+`).FindString(submit().Want(http.StatusOK).Body)
			admin.Post(channel+"/test", nil).Want(http.StatusSeeOther)
			verifier, err := standardwebhooks.NewWebhook(secret)
			s.OK(err)
			test := receiver.Want(i + 1)[i]
			s.OK(verifier.Verify([]byte(test.Body), test.Header))
			for _, page := range []string{views.NotificationsPath, channel} {
				body := admin.Get(page).Want(http.StatusOK, "Working").Body
				if strings.Contains(body, secret) || strings.Contains(body, notifytest.SecretPath) {
					t.Errorf("%s shows a secret", page)
				}
			}
		}
		receiver.Answer(http.StatusForbidden)
		admin.Post(channel+"/test", nil).Want(http.StatusConflict, "The test did not reach agent: 403 Forbidden", "Failing")
	})
}

func TestAnAdminSetsUpChannelsAndReadsTheDeliveryLogInABrowser(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	b := newScriptlessTypist(t, s).as(s.Person("dana", policy.Admin))
	agent := s.Agent("release-agent")
	slack := notifytest.NewReceiver(t)
	b.Open(views.NotificationsPath)
	b.Inspect("notifications-empty")
	b.Follow("Add a channel")
	b.Follow("E-mail")
	b.Inspect("notifications-new")
	b.Follow("Slack")
	b.Fill("[name=name]", "studio")
	b.Fill("[name=url]", slack.As(outbound.Slack).URL)
	b.Follow("Add the channel")
	b.Follow("Send a test")
	b.Sees("main", "The test reached studio")

	addTestChannel(s, "on-call", outbound.PagerDuty)
	addTestChannel(s, "render-agent", outbound.Webhook).Answer(http.StatusBadGateway)
	s.Policy(`notifications: {routes: [{channels: [render-agent, finance], events: ["review.*"]}]}`)
	mail := notifytest.NewMailServer(t, outbound.NoTLS)
	mail.Answer("z@example.org", 550)
	_, err := s.Notifications.Add(t.Context(), s.Local(), "producers", mail.Destination)
	s.OK(err)
	slack.Handle(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "channel_not_found", http.StatusNotFound) })
	s.Submit(agent, review.Request{Key: "Publish episode 4 to all channels", Irreversibility: risk.Irreversible})
	notifyAfter(s, 0)
	notifyAfter(s, 5*time.Second)
	b.Open(views.NotificationsPath)
	b.Sees("main", "502 Bad Gateway · 2 attempts · again in")
	b.Sees("main", "Partly delivered")
	b.Sees("main", "Partly working")
	b.Inspect("notifications")
	b.Open(views.NotificationsPath + "?channel=studio")
	slack.Answer(http.StatusOK)
	b.Follow("Send again")
	notifyAfter(s, time.Second)
	slack.Want(3)

	b.Follow("studio")
	b.Inspect("notifications-channel")
	b.Toggle("summary", "Remove this channel")
	b.Follow("Remove studio")
	b.Sees("main", "Removed studio")

	b.Follow("render-agent")
	b.Follow("Turn off")
	b.Open(views.ChannelPath("render-agent"))
	b.Follow("Turn on")
	b.Open(views.NotificationsPath + "?channel=render-agent")
	b.Sees("main", "the channel was turned off")
	b.Inspect("notifications-skipped")
	b.Follow("Send again")
	b.Open(views.ChannelPath("render-agent"))
	b.Toggle("[type=checkbox]", "")
	b.Follow("Save")
	b.Inspect("notifications-secret")
}
