package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/notify"
	"github.com/sluice-console/sluice/queue/notify/notifytest"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web/webtest"
)

// liveSocket signs in at one replica, and opens a page's socket at another.
func liveSocket(t *testing.T, here installation, signInAt, openAt string) *websocket.Conn {
	t.Helper()
	add := command(t, append([]string{"user", "add", "vera", "--role", "viewer", "--password-stdin"}, here...)...)
	add.Stdin = strings.NewReader("correct horse")
	add.start().exitCode()
	vera := webtest.NewCaller(t, signInAt, "")
	vera.Post("/login", url.Values{"username": {"vera"}, "password": {"correct horse"}}).Want(http.StatusSeeOther)
	dialer := &websocket.Dialer{Jar: vera.Jar}
	socket, response, err := dialer.DialContext(t.Context(), "ws"+strings.TrimPrefix(openAt, "http")+"/live", nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = response.Body.Close()
		_ = socket.Close()
	})
	return socket
}

func awaitPush(t *testing.T, socket *websocket.Conn, text string) {
	t.Helper()
	noError(t, socket.SetReadDeadline(time.Now().Add(time.Minute)))
	for {
		_, message, err := socket.ReadMessage()
		if err != nil {
			t.Fatalf("the page never heard of %s: %v", text, err)
		}
		if strings.Contains(string(message), text) {
			return
		}
	}
}

func TestADecisionOnOneReplicaWakesTheOthers(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		here := installation(db.Flags())
		f := newClusterFixture(t, here, 2)
		deciding, waiting := f.serve(0, here), f.serve(1, here)
		socket := liveSocket(t, here, deciding.url, waiting.url)
		review := must(deciding.agent.Submit(t.Context(), client.ReviewRequest{Key: "k", Title: "Across replicas"}))(t)

		// The request asks to wait five minutes and is given up after one, so only a wake-up can end it in time.
		sent := make(chan struct{})
		answer := make(chan string, 1)
		trace := &httptrace.ClientTrace{WroteHeaders: sync.OnceFunc(func() { close(sent) })}
		ctx, cancel := context.WithTimeout(httptrace.WithClientTrace(t.Context(), trace), time.Minute)
		defer cancel()
		address := waiting.url + "/api/v1/reviews/" + review.ID + "?wait=5m"
		request := must(http.NewRequestWithContext(ctx, http.MethodGet, address, nil))(t)
		request.Header.Set("Authorization", "Bearer "+f.tokens[0])
		go func() { answer <- bodyOf(request) }()
		<-sent
		awaitPush(t, socket, "Across replicas")
		must(waiting.agent.Review(t.Context(), review.ID))(t) // sent later, so the wait is all but surely under way

		must(deciding.admins[0].Decide(t.Context(), review.ID, client.Ballot{Choice: "approve", Revision: 1}))(t)
		if got := <-answer; !strings.Contains(got, `"state":"approved"`) {
			t.Errorf("the waiter got %s", got)
		}
		awaitPush(t, socket, "review.decided")
	})
}

func bodyOf(request *http.Request) string {
	response, err := webtest.Client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	var body strings.Builder
	_, _ = io.Copy(&body, response.Body)
	return body.String()
}

func TestSweepersNeitherDoubleNorStopAsReplicasDie(t *testing.T) {
	t.Parallel()
	const each = 10
	db := storetest.Postgres(t)
	here := installation(db.Flags())
	log := db.Open(t)
	f := newClusterFixture(t, here, 3)
	replicas := []*replica{f.serve(0, here), f.serve(1, here), f.serve(2, here)}
	// Only the log is read, since a command would record a passed deadline by itself.
	count := func(eventType string) (events, subjects int) {
		const query = "SELECT subject FROM events WHERE type = ? ORDER BY subject"
		rows := must(store.All(log.Read(t.Context()), store.Column[string], query, eventType))(t)
		return len(rows), len(slices.Compact(rows))
	}
	const soon = client.Duration(time.Second)
	for round, r := range replicas {
		for n := range each {
			key := fmt.Sprint(round, "/", n)
			must(r.agent.Submit(t.Context(), client.ReviewRequest{Key: key, Title: key, Timeout: soon}))(t)
			request := client.ActionRequest{Key: key, Action: client.Action{Name: "pay", Args: key}, Lease: soon}
			must(r.agent.Begin(t.Context(), request))(t)
		}
		if round < len(replicas)-1 {
			r.signal(os.Kill) // the one that took the work, and at first the one that has run longest
		}
		for _, eventType := range []string{"review.expired", "action.lapsed"} {
			testenv.Eventually(t, eventType, func() bool {
				_, subjects := count(eventType)
				return subjects == (round+1)*each
			})
		}
	}
	// Each lapse opens one more review, which asks an operator.
	wanted := map[string]int{"review.expired": 3 * each, "action.lapsed": 3 * each, "review.opened": 6 * each}
	for eventType, want := range wanted {
		if events, _ := count(eventType); events != want {
			t.Errorf("%s was recorded %d times, want %d", eventType, events, want)
		}
	}
	here.run(t, "verify")
}

func TestSendersNeitherDoubleNorStopAsReplicasDie(t *testing.T) {
	t.Parallel()
	const each = 10
	db := storetest.Postgres(t)
	db.Options.Clock = nil // the real clock, which the replicas use
	team := notifytest.NewReceiver(t)
	here := installation(db.Flags())
	q := queue.New(db.Open(t), "")
	local := policy.LocalActor(account.DefaultProject)
	token := here.run(t, "token", "create", "agent", "--role", "agent")
	f := &clusterFixture{t: t, tokens: [3]string{token}, replicas: make([]atomic.Pointer[replica], 3)}
	must(q.Notifications.Add(t.Context(), local, "team", team.As(outbound.Webhook)))(t)
	asked := 0
	ask := func(through ...*replica) {
		for n := range each {
			asked++
			name := fmt.Sprint(asked)
			request := client.ReviewRequest{Key: name, Title: name, Irreversibility: client.Irreversible}
			must(through[n%len(through)].agent.Submit(t.Context(), request))(t)
		}
	}
	awaitDelivery := func() {
		testenv.Eventually(t, "every notification to be delivered", func() bool {
			delivered := must(q.Notifications.Deliveries(t.Context(), local, notify.Filter{State: notify.Delivered}))(t)
			return len(delivered.Items) >= asked
		})
	}

	// The first replica runs alone, so it is the one that holds the channel's lease when it dies in mid-send.
	first := f.serve(0, here)
	team.Hang()
	ask(first)
	testenv.Eventually(t, "the first attempt", func() bool { return len(team.Requests()) > 0 })
	first.signal(os.Kill)
	unanswered := len(team.Requests()) // the only ones that may be sent again, and under the same ID
	deadLease := must(store.Value[string](q.Store.Read(t.Context()), "SELECT lease FROM destinations"))(t)
	team.Answer(http.StatusNoContent)
	second, third := f.serve(1, here), f.serve(2, here)
	ask(second, third)
	// A real process has no clock to move, so the dead one's lease is moved back instead.
	endLease := func(tx *store.Tx) error {
		return tx.Exec("UPDATE destinations SET free_at = 0 WHERE lease = ?", deadLease)
	}
	noError(t, q.Store.Do(t.Context(), store.Command{Stream: local.Project, Run: endLease}))
	awaitDelivery()
	second.signal(os.Kill)
	ask(third)
	awaitDelivery()

	ids, texts := map[string]bool{}, map[string]bool{}
	for _, request := range team.Want(asked + unanswered) {
		ids[request.Header.Get("webhook-id")] = true
		texts[request.Text] = true
	}
	if len(ids) != asked || len(texts) != asked {
		t.Errorf("%d reviews made %d messages under %d IDs", asked, len(texts), len(ids))
	}
}
