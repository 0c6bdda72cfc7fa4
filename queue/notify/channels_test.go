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
	eachFixture(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		team := f.channel("team", outbound.Webhook)
		for _, actor := range []policy.Actor{f.Person("olga", policy.Operator, policy.Approver), f.agent} {
			_, addErr := f.Notifications.Add(ctx, actor, "mine", team.As(outbound.Webhook))
			_, testErr := f.Notifications.SendTest(ctx, actor, "team")
			_, readErr := f.Notifications.Overview(ctx, actor)
			for _, err := range []error{
				addErr,
				testErr,
				readErr,
				f.Notifications.Change(ctx, actor, "team", team.As(outbound.Webhook)),
				f.Notifications.SetEnabled(ctx, actor, "team", false),
				f.Notifications.Remove(ctx, actor, "team"),
			} {
				f.Refused(err, "forbidden")
			}
		}
		f.Refused(f.Notifications.Remove(ctx, f.AddProject("other").Person("erin", policy.Admin), "team"), "not_found")
		_, err := f.Notifications.Add(ctx, f.dana, "team", team.As(outbound.Slack))
		f.Refused(err, "name_taken")
		team.Want(0)
	})
}

func TestSecretsReachNeitherLogAndGoWithTheirChannel(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		hook, pager := f.channel("hook", outbound.Webhook), f.channel("pager", outbound.PagerDuty)
		hook.Handle(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
		pager.Handle(func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, "no "+notifytest.RoutingKey+" at "+r.URL.Path, http.StatusBadRequest)
		})
		f.ask("publish", risk.Irreversible)
		f.pass(0)
		overview, err := f.Notifications.Overview(t.Context(), f.dana)
		f.OK(err)
		shown := fmt.Sprint(overview, f.wantLog(notify.Pending, notify.Failed))
		for _, e := range f.Events("") {
			shown += string(e.Data)
		}
		for _, secret := range []string{notifytest.SecretPath, notifytest.RoutingKey, hook.As(outbound.Webhook).Secret} {
			equal(t, "showing "+secret, strings.Contains(shown, secret), false)
		}

		f.OK(f.Notifications.Remove(t.Context(), f.dana, "hook"))
		f.wantLog(notify.Skipped, notify.Failed)
		kept, err := store.All(f.Read(), store.Column[string], "SELECT channel FROM destinations")
		f.OK(err)
		equal(t, "the destinations kept", fmt.Sprint(kept), "[pager]")
	})
}

func TestGoneTurnsAChannelOffUntilAnAdminTurnsItOn(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		team := f.channel("team", outbound.Webhook)
		team.Answer(http.StatusGone)
		f.ask("first", risk.Irreversible)
		f.ask("second", risk.Irreversible)
		f.pass(0)
		f.ask("while it is off", risk.Irreversible)
		f.pass(time.Hour)
		failed := f.wantLog(notify.Failed, notify.Skipped)[0]
		f.Refused(f.Notifications.Resend(t.Context(), f.dana, failed.ID), "channel_disabled")

		team.Answer(http.StatusOK)
		f.OK(f.Notifications.SetEnabled(t.Context(), f.dana, "team", true))
		f.ask("afterwards", risk.Irreversible)
		f.pass(0)
		wantTexts(t, team, "Irreversible action to approve: first", "Irreversible action to approve: afterwards")
	})
}

func TestAMendedAddressGetsWhatWasWaitingAndKeepsOnlyTheSecretsThatItMay(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		wrong := f.channel("team", outbound.Webhook)
		right := notifytest.NewReceiver(t)
		wrong.Answer(http.StatusNotFound)
		f.ask("publish", risk.Irreversible)
		f.pass(0)
		f.OK(f.Notifications.Change(t.Context(), f.dana, "team", outbound.Destination{URL: right.URL}))
		f.pass(0)
		right.Want(1)

		f.channel("pager", outbound.PagerDuty)
		f.Refused(f.Notifications.Change(t.Context(), f.dana, "pager", outbound.Destination{URL: right.URL}), "invalid")
	})
}

func TestATestPageResolvesItself(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		pager := f.channel("pager", outbound.PagerDuty)
		test, err := f.Notifications.SendTest(t.Context(), f.dana, "pager")
		f.OK(err)
		equal(t, "the test's state", test.State, notify.Delivered)
		f.pass(0)
		wantTexts(t, pager, "trigger")
		f.pass(time.Minute)
		pages := wantTexts(t, pager, "trigger", "resolve")
		equal(t, "what was resolved", pages[1].Key, pages[0].Key)
	})
}
