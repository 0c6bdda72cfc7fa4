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
	eachFixture(t, func(t *testing.T, f fixture) {
		hanging, healthy := f.channel("hanging", outbound.Webhook), f.channel("healthy", outbound.Webhook)
		release := hanging.Hang()
		f.run()
		f.ask("first", risk.Irreversible)
		hanging.Await(1)
		for i := range 20 {
			f.ask(fmt.Sprint(i), risk.Irreversible)
		}
		healthy.Await(21)
		// Only the first has been tried, unless a slow machine has let some attempts time out.
		if tried := len(hanging.Requests()); tried > 10 {
			t.Fatalf("all that waited for %d attempts at the endpoint that hangs", tried)
		}
		release(http.StatusOK)
		hanging.Await(21)
	})
}

func TestRetriesBackOffUnderOneIDAndSurviveARestart(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		team := f.channel("team", outbound.Webhook)
		team.Answer(http.StatusNotFound)
		f.ask("publish", risk.Irreversible) // and the process ends before it has routed this
		for i, wait := range []time.Duration{5 * time.Second, 10 * time.Second, 20 * time.Second} {
			f = f.replica()
			f.pass(0)
			f.pass(wait - time.Millisecond)
			team.Want(i + 1)
			f.Clock.Advance(time.Millisecond)
		}
		team.Answer(http.StatusNoContent)
		f.pass(0)
		f.pass(time.Hour)
		delivery := f.wantLog(notify.Delivered)[0]
		equal(t, "the number of attempts", delivery.Attempts, 4)
		for _, request := range team.Want(4) {
			equal(t, "the ID", request.Header.Get("webhook-id"), "msg_"+delivery.ID)
		}
	})
}

func TestARebuildRepeatsNothingAndLosesNothing(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		team := f.channel("team", outbound.Webhook)
		f.ask("sent", risk.Irreversible)
		f.ask("held", risk.Costly)
		f.pass(0)
		f.ask("queued", risk.Irreversible)
		f.Advance(0)
		f.ask("not yet routed", risk.Irreversible)
		_, err := f.Store.Rebuild(t.Context(), nil)
		f.OK(err)
		f.pass(digestAfter)
		const grave = "Irreversible action to approve: "
		requests := team.Want(4)
		equal(t, "the first two", requests[0].Text+requests[1].Text, grave+"sent"+grave+"queued")
		contains(t, requests[2].Text+requests[3].Text, grave+"not yet routed", "Digest: 1 item")
	})
}

func TestReplicasSendEachNotificationOnce(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		team := f.channel("team", outbound.Webhook)
		replicas := []fixture{f, f.replica(), f.replica()}
		for round := range 5 {
			for i := range 6 {
				replicas[i%3].ask(fmt.Sprint(round, "-", i), risk.Irreversible)
			}
			f.ask(fmt.Sprint(round), risk.Costly)
			f.Clock.Advance(digestAfter)
			var racing sync.WaitGroup
			for _, replica := range replicas {
				racing.Go(func() {
					sweepErr := replica.Notifications.Sweep(t.Context(), f.Project)
					deliverErr := replica.Notifications.Deliver(t.Context())
					if err := errors.Join(sweepErr, deliverErr); err != nil {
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
	eachFixture(t, func(t *testing.T, f fixture) {
		team := f.channel("team", outbound.Webhook)
		release := team.Hang()
		f.ask("first", risk.Irreversible)
		f.ask("second", risk.Irreversible)
		f.Advance(0)
		stalled := f.replica()
		late := make(chan error, 1)
		go func() { late <- stalled.Notifications.Deliver(t.Context()) }()
		team.Await(1)
		team.Answer(http.StatusOK)

		f.pass(notify.Lease - time.Second)
		team.Want(1)
		f.pass(time.Second)
		requests := team.Want(3)
		equal(t, "the repeat's ID", requests[1].Header.Get("webhook-id"), requests[0].Header.Get("webhook-id"))

		release(http.StatusGone) // what the stalled replica hears at last no longer counts
		f.OK(<-late)
		f.wantLog(notify.Delivered, notify.Delivered)
		equal(t, "the number of channels turned off", len(f.Events("channel.disabled")), 0)
	})
}

func TestAShutdownLetsAnAttemptFinish(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		team := f.channel("team", outbound.Webhook)
		ctx, shutDown := context.WithCancel(t.Context())
		team.Handle(func(http.ResponseWriter, *http.Request) { shutDown() })
		f.ask("first", risk.Irreversible)
		f.ask("second", risk.Irreversible)
		f.Run(ctx)
		f.wantLog(notify.Delivered, notify.Pending)
	})
}

func TestOneReviewsEventsKeepTheirOrderAndHoldUpNoOthers(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.Policy(`notifications: {routes: [{channels: [agent], events: ["review.*"]}]}`)
		agent := f.channel("agent", outbound.Webhook)
		agent.Answer(http.StatusBadGateway)
		first := f.ask("first", risk.Costly)
		f.pass(0)
		agent.Answer(http.StatusOK)
		f.Decide(f.dana, first, review.Approve)
		f.ask("second", risk.Costly)
		f.pass(0)
		f.pass(5 * time.Second)
		wantTexts(t, agent,
			"Approval needed: first", "Approval needed: second", "Approval needed: first", "Review decided: first")
	})
}

func TestSlackIsPacedAndACriticalIncidentGoesFirst(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		slack := f.channel("team", outbound.Slack)
		f.ask("first", risk.Irreversible)
		f.ask("second", risk.Irreversible)
		f.raise(alert("DiskFull", "root", incident.Critical))
		f.pass(0)
		wantTexts(t, slack, "Critical incident: DiskFull")
		slack.Handle(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "120")
			w.WriteHeader(http.StatusTooManyRequests)
		})
		f.pass(time.Second)
		slack.Answer(http.StatusOK)
		f.pass(119 * time.Second)
		slack.Want(2)
		f.pass(time.Second)
		f.pass(time.Second)
		f.wantLog(notify.Delivered, notify.Delivered, notify.Delivered)
	})
}

func TestADeliveryExpiresCanBeSentAgainAndThenLeavesTheLog(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		team := f.channel("team", outbound.Webhook)
		team.Answer(http.StatusInternalServerError)
		f.ask("publish", risk.Irreversible)
		f.pass(0)
		f.pass(duration.Day)
		team.Want(1)
		expired := f.wantLog(notify.Expired)[0]
		equal(t, "its last result", expired.Result, "500 Internal Server Error")

		team.Answer(http.StatusOK)
		f.OK(f.Notifications.Resend(t.Context(), f.dana, expired.ID))
		f.pass(0)
		f.Refused(f.Notifications.Resend(t.Context(), f.dana, expired.ID), "not_failed")
		f.pass(7*duration.Day - time.Second)
		f.wantLog(notify.Delivered)
		f.pass(time.Second)
		f.wantLog()
	})
}
