package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/sluice-console/sluice/queue/notify/outbound"
)

var notificationStory = story{
	policy: `
notifications:
  digest_after: 30s
  routes:
    - channels: [agent-inbox]
      events: [review.decided, review.expired]
`,
	run: func(ctx context.Context, d demo) error {
		listener, err := listen(ctx, "127.0.0.1:0")
		if err != nil {
			return err
		}
		inbox := &demoInbox{secret: outbound.NewSigningSecret()}
		server := &http.Server{Handler: inbox, ReadHeaderTimeout: 10 * time.Second}
		var serving sync.WaitGroup
		defer serving.Wait()
		defer server.Close()
		serving.Go(func() { _ = server.Serve(listener) }) // until Close
		if err := d.addChannels(ctx, outbound.Destination{Kind: outbound.Webhook, URL: "http://" + listener.Addr().String(), Secret: inbox.secret}); err != nil {
			return err
		}
		d.narrator("notify")("signed webhooks go to a receiver inside this demo; the delivery log is under Settings, Notifications")
		<-ctx.Done()
		return nil
	},
}

// addChannels adds one channel with the default routes, and one that the demo's policy names.
func (d demo) addChannels(ctx context.Context, to outbound.Destination) error {
	_, teamErr := d.q.Notifications.Add(ctx, d.local(), "team", to)
	_, agentErr := d.q.Notifications.Add(ctx, d.local(), "agent-inbox", to)
	if err := errors.Join(teamErr, agentErr); err != nil {
		return err
	}
	_, err := d.q.Notifications.SendTest(ctx, d.local(), "team")
	return err
}

// demoInbox verifies webhooks as an agent would. It turns one away, so that the delivery log shows a retry.
type demoInbox struct {
	secret   string
	received atomic.Int64
}

func (in *demoInbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const turnedAway = 2
	body, readErr := io.ReadAll(http.MaxBytesReader(w, r.Body, 4<<20))
	verifier, err := standardwebhooks.NewWebhook(in.secret)
	switch {
	case errors.Join(readErr, err) != nil || verifier.Verify(body, r.Header) != nil:
		w.WriteHeader(http.StatusUnauthorized)
	case in.received.Add(1) == turnedAway:
		w.WriteHeader(http.StatusServiceUnavailable)
	default:
		w.WriteHeader(http.StatusNoContent)
	}
}
