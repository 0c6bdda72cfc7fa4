package queue_test

import (
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/queue/notify"
	"github.com/sluice-console/sluice/queue/notify/notifytest"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store/storetest"
)

func TestNotificationsGoOnWhereTheyWereAfterARestoreOrACopy(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		ctx := t.Context()
		agent := w.Agent("payer")
		team := notifytest.NewReceiver(t)
		to := team.As(outbound.Webhook)
		must(w.Notifications.Add(ctx, w.Local(), "team", to))
		deliverAfter := func(w *queuetest.World, wait time.Duration) {
			w.Advance(wait)
			w.OK(w.Notifications.Deliver(ctx))
		}
		w.Submit(agent, review.Request{Key: "delivered", Irreversibility: risk.Irreversible})
		deliverAfter(w, 0)
		team.Answer(http.StatusServiceUnavailable)
		w.Submit(agent, review.Request{Key: "to-retry", Irreversibility: risk.Irreversible})
		deliverAfter(w, 0)
		w.Submit(agent, review.Request{Key: "not-yet-routed", Irreversibility: risk.Irreversible})
		team.Answer(http.StatusNoContent)
		firstTry := team.Want(2)[1]
		log := must(w.Notifications.Deliveries(ctx, w.Local(), notify.Filter{}))

		goesOn := func(moved *queuetest.World) {
			if got := must(moved.Notifications.Deliveries(ctx, moved.Local(), notify.Filter{})); !reflect.DeepEqual(got, log) {
				t.Errorf("the delivery log is %+v, want %+v", got, log)
			}
			earlier := len(team.Requests())
			deliverAfter(moved, time.Minute)
			var sent []string
			for _, request := range team.Requests()[earlier:] {
				if !strings.HasPrefix(request.Type, "review.") {
					continue // a restore's halt is news of its own
				}
				w.OK(must(standardwebhooks.NewWebhook(to.Secret)).VerifyIgnoringTimestamp([]byte(request.Body), request.Header))
				sameID := request.Header.Get("webhook-id") == firstTry.Header.Get("webhook-id")
				if sameID != (request.Text == firstTry.Text) {
					t.Errorf("%q has the ID of the first try: %t", request.Text, sameID)
				}
				sent = append(sent, request.Text)
			}
			slices.Sort(sent)
			if len(sent) != 2 || !strings.Contains(sent[0], "not-yet-routed") || !strings.Contains(sent[1], "to-retry") {
				t.Errorf("it went on to send %q", sent)
			}
		}
		// From SQLite it is copied into PostgreSQL, and from either it is restored into SQLite.
		if w.Database.Options.PostgresURL == "" {
			db := storetest.Postgres(t)
			must(w.CopyTo(ctx, db.Options))
			goesOn(queuetest.New(t, db))
		}
		restored := queuetest.New(t, storetest.SQLite(t))
		restore(restored, backUp(w))
		goesOn(restored)
	})
}
