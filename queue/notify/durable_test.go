package notify_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/notify"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/review"
)

func TestAnEndpointThatHangsHoldsUpNoSubmissionAndNoOtherChannel(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		hanging, healthy := o.channel("hanging", outbound.Webhook), o.channel("healthy", outbound.Webhook)
		release := hanging.Hang()
		o.run()
		o.ask("first", risk.Irreversible)
		hanging.Await(1)
		for i := range 20 {
			o.ask(fmt.Sprint(i), risk.Irreversible)
		}
		healthy.Await(21)
		if tried := len(hanging.Requests()); tried > 10 { // only the first, unless a slow machine has let some time out
			t.Fatalf("all that waited for %d attempts at the endpoint that hangs", tried)
		}
		release(http.StatusOK)
		hanging.Await(21)
	})
}

func TestRetriesBackOffUnderOneIDAndSurviveARestart(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		team := o.channel("team", outbound.Webhook)
		team.Answer(http.StatusNotFound)
		o.ask("publish", risk.Irreversible) // and the process ends before it has routed this
		for i, wait := range []time.Duration{5 * time.Second, 10 * time.Second, 20 * time.Second} {
			o = o.replica()
			o.pass(0)
			o.pass(wait - time.Millisecond)
			team.Want(i + 1)
			o.Clock.Advance(time.Millisecond)
		}
		team.Answer(http.StatusNoContent)
		o.pass(0)
		o.pass(time.Hour)
		delivery := o.wantLog(notify.Delivered)[0]
		equal(t, "the number of attempts", delivery.Attempts, 4)
		for _, request := range team.Want(4) {
			equal(t, "the ID", request.Header.Get("webhook-id"), "msg_"+delivery.ID)
		}
	})
}

func TestARebuildRepeatsNothingAndLosesNothing(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		team := o.channel("team", outbound.Webhook)
		o.ask("sent", risk.Irreversible)
		o.ask("held", risk.Costly)
		o.pass(0)
		o.ask("queued", risk.Irreversible)
		o.Advance(0)
		o.ask("not yet routed", risk.Irreversible)
		_, err := o.Store.Rebuild(t.Context(), nil)
		o.OK(err)
		o.pass(digestAfter)
		const grave = "Irreversible action to approve: "
		requests := team.Want(4)
		equal(t, "the first two", requests[0].Text+requests[1].Text, grave+"sent"+grave+"queued")
		contains(t, requests[2].Text+requests[3].Text, grave+"not yet routed", "Digest: 1 item")
	})
}

func TestReplicasSendEachNotificationOnce(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		team := o.channel("team", outbound.Webhook)
		replicas := []office{o, o.replica(), o.replica()}
		for round := range 5 {
			for i := range 6 {
				replicas[i%3].ask(fmt.Sprint(round, "-", i), risk.Irreversible)
			}
			o.ask(fmt.Sprint(round), risk.Costly)
			o.Clock.Advance(digestAfter)
			var racing sync.WaitGroup
			for _, replica := range replicas {
				racing.Go(func() {
					if err := errors.Join(replica.Notifications.Sweep(t.Context(), o.Project), replica.Notifications.Deliver(t.Context())); err != nil {
						t.Error(err)
					}
				})
			}
			racing.Wait()
		}
		distinct := map[string]bool{}
		for _, request := range team.Want(5 * 7) {
			distinct[request.Body] = true
		}
		equal(t, "the number of different messages", len(distinct), 5*7)
	})
}

func TestAnotherReplicaTakesOverFromOneThatStopsMidAttempt(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		team := o.channel("team", outbound.Webhook)
		release := team.Hang()
		o.ask("first", risk.Irreversible)
		o.ask("second", risk.Irreversible)
		o.Advance(0)
		stalled, late := o.replica(), make(chan error, 1)
		go func() { late <- stalled.Notifications.Deliver(t.Context()) }()
		team.Await(1)
		team.Answer(http.StatusOK)

		o.pass(notify.Lease - time.Second)
		team.Want(1)
		o.pass(time.Second)
		requests := team.Want(3)
		equal(t, "the repeat's ID", requests[1].Header.Get("webhook-id"), requests[0].Header.Get("webhook-id"))

		release(http.StatusGone) // what the stalled replica hears at last no longer counts
		o.OK(<-late)
		o.wantLog(notify.Delivered, notify.Delivered)
		equal(t, "the number of channels turned off", len(o.Events("channel.disabled")), 0)
	})
}

func TestAShutdownLetsAnAttemptFinish(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		team := o.channel("team", outbound.Webhook)
		ctx, shutDown := context.WithCancel(t.Context())
		team.Handle(func(http.ResponseWriter, *http.Request) { shutDown() })
		o.ask("first", risk.Irreversible)
		o.ask("second", risk.Irreversible)
		o.Run(ctx)
		o.wantLog(notify.Delivered, notify.Pending)
	})
}

func TestOneReviewsEventsKeepTheirOrderAndHoldUpNoOthers(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		o.Policy(`notifications: {routes: [{channels: [agent], events: ["review.*"]}]}`)
		agent := o.channel("agent", outbound.Webhook)
		agent.Answer(http.StatusBadGateway)
		first := o.ask("first", risk.Costly)
		o.pass(0)
		agent.Answer(http.StatusOK)
		o.Decide(o.dana, first, review.Approve)
		o.ask("second", risk.Costly)
		o.pass(0)
		o.pass(5 * time.Second)
		wantTexts(t, agent, "Approval needed: first", "Approval needed: second", "Approval needed: first", "Review decided: first")
	})
}

func TestSlackIsPacedAndACriticalIncidentGoesFirst(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		slack := o.channel("team", outbound.Slack)
		o.ask("first", risk.Irreversible)
		o.ask("second", risk.Irreversible)
		o.raise(alert("DiskFull", "root", incident.Critical))
		o.pass(0)
		wantTexts(t, slack, "Critical incident: DiskFull")
		slack.Handle(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "120")
			w.WriteHeader(http.StatusTooManyRequests)
		})
		o.pass(time.Second)
		slack.Answer(http.StatusOK)
		o.pass(119 * time.Second)
		slack.Want(2)
		o.pass(time.Second)
		o.pass(time.Second)
		o.wantLog(notify.Delivered, notify.Delivered, notify.Delivered)
	})
}

func TestADeliveryExpiresCanBeSentAgainAndThenLeavesTheLog(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		team := o.channel("team", outbound.Webhook)
		team.Answer(http.StatusInternalServerError)
		o.ask("publish", risk.Irreversible)
		o.pass(0)
		o.pass(duration.Day)
		team.Want(1)
		expired := o.wantLog(notify.Expired)[0]
		equal(t, "its last result", expired.Result, "500 Internal Server Error")

		team.Answer(http.StatusOK)
		o.OK(o.Notifications.Resend(t.Context(), o.dana, expired.ID))
		o.pass(0)
		o.Refused(o.Notifications.Resend(t.Context(), o.dana, expired.ID), "not_failed")
		o.pass(7*duration.Day - time.Second)
		o.wantLog(notify.Delivered)
		o.pass(time.Second)
		o.wantLog()
	})
}
