package notify_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/notify"
	"github.com/sluice-console/sluice/queue/notify/notifytest"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/store"
)

func TestOnlyAnAdminOfTheProjectTouchesAChannel(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		team, ctx := o.channel("team", outbound.Webhook), t.Context()
		for _, actor := range []policy.Actor{o.Person("olga", policy.Operator, policy.Approver), o.agent} {
			_, addErr := o.Notifications.Add(ctx, actor, "mine", team.As(outbound.Webhook))
			_, testErr := o.Notifications.SendTest(ctx, actor, "team")
			_, readErr := o.Notifications.Overview(ctx, actor)
			for _, err := range []error{
				addErr, testErr, readErr, o.Notifications.Change(ctx, actor, "team", team.As(outbound.Webhook)),
				o.Notifications.SetEnabled(ctx, actor, "team", false), o.Notifications.Remove(ctx, actor, "team"),
			} {
				o.Refused(err, "forbidden")
			}
		}
		o.Refused(o.Notifications.Remove(ctx, o.AddProject("other").Person("erin", policy.Admin), "team"), "not_found")
		_, err := o.Notifications.Add(ctx, o.dana, "team", team.As(outbound.Slack))
		o.Refused(err, "name_taken")
		team.Want(0)
	})
}

func TestSecretsReachNeitherLogAndGoWithTheirChannel(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		hook, pager := o.channel("hook", outbound.Webhook), o.channel("pager", outbound.PagerDuty)
		hook.Handle(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
		pager.Handle(func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, "no "+notifytest.RoutingKey+" at "+r.URL.Path, http.StatusBadRequest)
		})
		o.ask("publish", risk.Irreversible)
		o.pass(0)
		overview, err := o.Notifications.Overview(t.Context(), o.dana)
		o.OK(err)
		shown := fmt.Sprint(overview, o.wantLog(notify.Pending, notify.Failed))
		for _, e := range o.Events("") {
			shown += string(e.Data)
		}
		for _, secret := range []string{notifytest.SecretPath, notifytest.RoutingKey, hook.As(outbound.Webhook).Secret} {
			equal(t, "showing "+secret, strings.Contains(shown, secret), false)
		}

		o.OK(o.Notifications.Remove(t.Context(), o.dana, "hook"))
		o.wantLog(notify.Skipped, notify.Failed)
		kept, err := store.All(o.Read(), store.Column[string], "SELECT channel FROM destinations")
		o.OK(err)
		equal(t, "the destinations kept", fmt.Sprint(kept), "[pager]")
	})
}

func TestGoneTurnsAChannelOffUntilAnAdminTurnsItOn(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		team := o.channel("team", outbound.Webhook)
		team.Answer(http.StatusGone)
		o.ask("first", risk.Irreversible)
		o.ask("second", risk.Irreversible)
		o.pass(0)
		o.ask("while it is off", risk.Irreversible)
		o.pass(time.Hour)
		o.Refused(o.Notifications.Resend(t.Context(), o.dana, o.wantLog(notify.Failed, notify.Skipped)[0].ID), "channel_disabled")

		team.Answer(http.StatusOK)
		o.OK(o.Notifications.SetEnabled(t.Context(), o.dana, "team", true))
		o.ask("afterwards", risk.Irreversible)
		o.pass(0)
		wantTexts(t, team, "Irreversible action to approve: first", "Irreversible action to approve: afterwards")
	})
}

func TestAMendedAddressGetsWhatWasWaitingAndKeepsOnlyTheSecretsThatItMay(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		wrong, right := o.channel("team", outbound.Webhook), notifytest.NewReceiver(t)
		wrong.Answer(http.StatusNotFound)
		o.ask("publish", risk.Irreversible)
		o.pass(0)
		o.OK(o.Notifications.Change(t.Context(), o.dana, "team", outbound.Destination{URL: right.URL}))
		o.pass(0)
		right.Want(1)

		o.channel("pager", outbound.PagerDuty)
		o.Refused(o.Notifications.Change(t.Context(), o.dana, "pager", outbound.Destination{URL: right.URL}), "invalid")
	})
}

func TestATestPageResolvesItself(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		pager := o.channel("pager", outbound.PagerDuty)
		test, err := o.Notifications.SendTest(t.Context(), o.dana, "pager")
		o.OK(err)
		equal(t, "the test's state", test.State, notify.Delivered)
		o.pass(0)
		wantTexts(t, pager, "trigger")
		o.pass(time.Minute)
		pages := wantTexts(t, pager, "trigger", "resolve")
		equal(t, "what was resolved", pages[1].Key, pages[0].Key)
	})
}
