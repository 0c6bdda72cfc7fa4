package web_test

import (
	"net/url"

	"github.com/sluice-console/sluice/queue/notify/notifytest"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/views"
)

// onChannel is a request about a new channel, which leads to a server of the test's own.
func onChannel(verb string, body any) func(*fixture) (string, any) {
	return func(f *fixture) (string, any) {
		ctx := f.T.Context()
		_ = f.Notifications.Remove(ctx, f.owner, "team") // there may be none
		_, err := f.Notifications.Add(ctx, f.owner, "team", notifytest.NewReceiver(f.T).As(outbound.Webhook))
		f.OK(err)
		return views.ChannelPath("team") + verb, body
	}
}

var notificationAccess = []accessRule{
	{"GET /settings/notifications", auditors, nil},
	{"GET /settings/notifications/new", "admin", nil},
	{"POST /settings/notifications/new", "admin", func(f *fixture) (string, any) {
		return "/settings/notifications/new", url.Values{
			"kind": {"slack"},
			"name": {f.name()},
			"url":  {notifytest.NewReceiver(f.T).URL},
		}
	}},
	{"GET /settings/notifications/channels/:name", auditors, onChannel("", nil)},
	{"POST /settings/notifications/channels/:name", "admin", onChannel("", url.Values{"renew": {"true"}})},
	{"POST /settings/notifications/channels/:name/test", "admin", onChannel("/test", nil)},
	{"POST /settings/notifications/channels/:name/enabled", "admin",
		onChannel("/enabled", url.Values{"enabled": {"false"}})},
	{"POST /settings/notifications/channels/:name/remove", "admin", onChannel("/remove", nil)},
	{"POST /settings/notifications/deliveries/:id/resend", "admin", nil},
}
