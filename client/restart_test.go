package client_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web"
	"github.com/sluice-console/sluice/web/webtest"
)

// failureCounter is the real network, and counts the calls that got no answer.
type failureCounter struct{ atomic.Int64 }

func (f *failureCounter) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := webtest.Transport.RoundTrip(r)
	if err != nil {
		f.Add(1)
	}
	return response, err
}

func serveAt(w *queuetest.World, address string) *httptest.Server {
	listener, err := net.Listen("tcp", address)
	w.OK(err)
	handler := web.New(w.Queue)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	server.Start()
	w.T.Cleanup(handler.Close)
	w.T.Cleanup(server.Close)
	return server
}

func TestAWaitAndAResultOutliveRestartsOfTheServer(t *testing.T) {
	t.Parallel()
	s := &webtest.Site{World: queuetest.New(t, storetest.SQLite(t))}
	server := serveAt(s.World, "127.0.0.1:0")
	network := &failureCounter{}
	agent := client.New(server.URL, s.MachineToken("agent", policy.Agent), over(network))
	restart := func(meanwhile func()) {
		before := network.Load()
		s.OK(server.Config.Close())
		meanwhile()
		testenv.Eventually(t, "the client to miss the server", func() bool { return network.Load() > before+1 })
		server = serveAt(s.World, server.Listener.Addr().String())
	}

	working, proceed := make(chan struct{}), make(chan struct{})
	ended := make(chan error, 1)
	go func() {
		action := client.Action{Name: "pay"}
		approval, askErr := agent.Ask(t.Context(), client.ReviewRequest{Key: "k", Title: "Pay", Action: &action})
		request := client.ActionRequest{Key: "k", Action: action, ReviewID: approval.ID}
		_, gateErr := agent.Gate(t.Context(), request, func(context.Context) (client.Result, error) {
			close(working)
			<-proceed
			return client.Result{}, nil
		})
		ended <- errors.Join(askErr, gateErr)
	}()
	awaitEvents(s, "review.opened", 1)
	restart(func() {})
	s.Decide(s.Person("dana", policy.Approver), s.Events("review.opened")[0].Subject, review.Approve)
	select {
	case <-working:
	case err := <-ended:
		t.Fatal(err)
	}
	restart(func() { close(proceed) })
	s.OK(<-ended)
	reviews, results := len(s.Events("review.opened")), len(s.Events("action.reported"))
	if reviews != 1 || results != 1 {
		t.Errorf("the log has %d reviews and %d results", reviews, results)
	}
}
