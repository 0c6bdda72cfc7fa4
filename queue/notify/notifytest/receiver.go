// Package notifytest gives tests servers on loopback: one for mail, and one that stands in for
// a webhook's receiver, Slack or PagerDuty.
package notifytest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue/notify/outbound"
)

// What a receiver's destinations hold that must never be shown.
const (
	SecretPath = "/services/T0/B0/private-path"
	RoutingKey = "private-routing-key"
)

// Receiver records every request, and accepts it unless told otherwise.
type Receiver struct {
	URL string

	t        testing.TB
	secret   string
	mu       sync.Mutex
	requests []Request
	answer   http.HandlerFunc
}

// Request is one that a receiver got.
type Request struct {
	Header http.Header
	Body   string
	Fields
}

// Fields is what tests read of a body: a webhook's, Slack's or PagerDuty's.
type Fields struct {
	Type, Text, URL string
	Data            json.RawMessage
	Action          string `json:"event_action"`
	Key             string `json:"dedup_key"`
}

// NewReceiver serves until the test ends.
func NewReceiver(t testing.TB) *Receiver {
	r := &Receiver{t: t, secret: outbound.NewSigningSecret()}
	server := httptest.NewServer(http.HandlerFunc(r.receive))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	r.URL = server.URL
	return r
}

func (r *Receiver) receive(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body) // a cut body shows in what the test compares
	got := Request{Header: request.Header, Body: string(body)}
	_ = json.Unmarshal(body, &got.Fields) // likewise
	r.mu.Lock()
	r.requests = append(r.requests, got)
	answer := r.answer
	r.mu.Unlock()
	if answer != nil {
		answer(w, request)
	}
}

// As is the receiver as a destination of a kind that speaks HTTP.
func (r *Receiver) As(kind outbound.Kind) outbound.Destination {
	secrets := map[outbound.Kind]string{outbound.Webhook: r.secret, outbound.PagerDuty: RoutingKey}
	return outbound.Destination{Kind: kind, URL: r.URL + SecretPath, Secret: secrets[kind]}
}

// Handle decides how later requests are answered.
func (r *Receiver) Handle(answer http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

// Answer gives later requests a status.
func (r *Receiver) Answer(status int) {
	r.Handle(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
}

// Hang leaves later requests unanswered until release gives them a status, or their sender gives up.
func (r *Receiver) Hang() (release func(status int)) {
	released := make(chan struct{})
	var answer int
	r.Handle(func(w http.ResponseWriter, request *http.Request) {
		select {
		case <-released:
			w.WriteHeader(answer)
		case <-request.Context().Done():
		}
	})
	return func(status int) {
		answer = status
		close(released)
	}
}

// Requests returns all so far.
func (r *Receiver) Requests() []Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// Want fails the test unless exactly count requests have come.
func (r *Receiver) Want(count int) []Request {
	r.t.Helper()
	requests := r.Requests()
	if len(requests) != count {
		var lines []string
		for _, request := range requests[:min(10, len(requests))] {
			lines = append(lines, request.Text+request.Action)
		}
		r.t.Fatalf("got %d requests, want %d: %q", len(requests), count, lines)
	}
	return requests
}

// Await is Want for requests that background work is to send.
func (r *Receiver) Await(count int) []Request {
	r.t.Helper()
	limit := time.Now().Add(time.Minute)
	for len(r.Requests()) < count && time.Now().Before(limit) {
		time.Sleep(5 * time.Millisecond)
	}
	return r.Want(count)
}
