package demo

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/sluice-console/sluice/queue/notify/outbound"
)

// notificationStory sends the project's notifications to a webhook receiver of its own.
var notificationStory = story{
	policy: `
notifications:
  digest_after: 30s
  routes:
    - channels: [agent-inbox]
      events: [review.decided, review.expired]
`,
	run: func(ctx context.Context, env environment) error {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		receiver := &inbox{secret: outbound.NewSigningSecret()}
		server := &http.Server{Handler: receiver, ReadHeaderTimeout: 10 * time.Second}
		var serving sync.WaitGroup
		defer serving.Wait()
		defer server.Close()
		serving.Go(func() { _ = server.Serve(listener) }) // until Close
		to := outbound.Destination{Kind: outbound.Webhook, URL: "http://" + listener.Addr().String(), Secret: receiver.secret}
		if err := env.addChannels(ctx, to); err != nil {
			return err
		}
		say := env.narrator("notify")
		say("signed webhooks go to a receiver inside this demo; the delivery log is under Settings, Notifications")
		<-ctx.Done()
		return nil
	},
}

// addChannels adds one channel with the default routes, and one that the demo's policy names.
func (env environment) addChannels(ctx context.Context, to outbound.Destination) error {
	for _, name := range []string{"team", "agent-inbox"} {
		if _, err := env.q.Notifications.Add(ctx, localActor(), name, to); err != nil {
			return err
		}
	}
	_, err := env.q.Notifications.SendTest(ctx, localActor(), "team")
	return err
}

// inbox verifies webhooks as an agent would. It turns one away, so that the delivery log shows a retry.
type inbox struct {
	secret   string
	received atomic.Int64
}

func (in *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const turnedAway = 2
	switch {
	case in.verify(w, r) != nil:
		w.WriteHeader(http.StatusUnauthorized)
	case in.received.Add(1) == turnedAway:
		w.WriteHeader(http.StatusServiceUnavailable)
	default:
		w.WriteHeader(http.StatusNoContent)
	}
}

func (in *inbox) verify(w http.ResponseWriter, r *http.Request) error {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 4<<20))
	if err != nil {
		return err
	}
	verifier, err := standardwebhooks.NewWebhook(in.secret)
	if err != nil {
		return err
	}
	return verifier.Verify(body, r.Header)
}
