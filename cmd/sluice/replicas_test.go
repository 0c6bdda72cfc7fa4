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

func succeeds[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// liveSocket signs in at one replica, and opens a page's socket at another.
func liveSocket(t *testing.T, here installation, signInAt, openAt string) *websocket.Conn {
	t.Helper()
	add := command(t, append([]string{"user", "add", "vera", "--role", "viewer", "--password-stdin"}, here...)...)
	add.Stdin = strings.NewReader("correct horse")
	add.start().exitCode()
	vera := webtest.NewCaller(t, signInAt, "")
	vera.Post("/login", url.Values{"username": {"vera"}, "password": {"correct horse"}}).Want(http.StatusSeeOther)
	socket, response, err := (&websocket.Dialer{Jar: vera.Jar}).DialContext(t.Context(), "ws"+strings.TrimPrefix(openAt, "http")+"/live", nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = response.Body.Close(), socket.Close() })
	return socket
}

func awaitPush(t *testing.T, socket *websocket.Conn, text string) {
	t.Helper()
	for err := socket.SetReadDeadline(time.Now().Add(time.Minute)); ; {
		var message []byte
		if err == nil {
			_, message, err = socket.ReadMessage()
		}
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
		a := newArena(t, here, 2)
		deciding, waiting := a.serve(0, here), a.serve(1, here)
		socket := liveSocket(t, here, deciding.url, waiting.url)
		review := succeeds(deciding.agent.Submit(t.Context(), client.ReviewRequest{Key: "k", Title: "Across replicas"}))(t)

		// One wait of five minutes, given up after one: only a wake-up can end it in time.
		sent, answer := make(chan struct{}), make(chan string, 1)
		ctx, cancel := context.WithTimeout(httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{WroteHeaders: sync.OnceFunc(func() { close(sent) })}), time.Minute)
		defer cancel()
		request := succeeds(http.NewRequestWithContext(ctx, http.MethodGet, waiting.url+"/api/v1/reviews/"+review.ID+"?wait=5m", nil))(t)
		request.Header.Set("Authorization", "Bearer "+a.tokens[0])
		go func() { answer <- bodyOf(request) }()
		<-sent
		awaitPush(t, socket, "Across replicas")
		succeeds(waiting.agent.Review(t.Context(), review.ID))(t) // sent later, so the wait is all but surely under way

		succeeds(deciding.admins[0].Decide(t.Context(), review.ID, client.Ballot{Choice: "approve", Revision: 1}))(t)
		if got := <-answer; !strings.Contains(got, `"state":"approved"`) {
			t.Errorf("the waiter got %s", got)
		}
		awaitPush(t, socket, "review.decided")
	})
}

func bodyOf(request *http.Request) string {
	response, err := http.DefaultClient.Do(request)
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
	here, log := installation(db.Flags()), db.Open(t)
	a := newArena(t, here, 3)
	replicas := []*replica{a.serve(0, here), a.serve(1, here), a.serve(2, here)}
	// Only the log is read, since a command would record a passed deadline by itself.
	count := func(eventType string) (events, subjects int) {
		row := succeeds(store.All(log.Read(t.Context()), store.Column[string], "SELECT subject FROM events WHERE type = ? ORDER BY subject", eventType))(t)
		return len(row), len(slices.Compact(row))
	}
	for round, r := range replicas {
		for n := range each {
			key, soon := fmt.Sprint(round, "/", n), client.Duration(time.Second)
			succeeds(r.agent.Submit(t.Context(), client.ReviewRequest{Key: key, Title: key, Timeout: soon}))(t)
			succeeds(r.agent.Begin(t.Context(), client.ActionRequest{Key: key, Action: client.Action{Name: "pay", Args: key}, Lease: soon}))(t)
		}
		if round < len(replicas)-1 {
			r.signal(os.Kill) // the one that took the work, and at first the one that has run longest
		}
		for _, eventType := range []string{"review.expired", "action.lapsed"} {
			testenv.Eventually(t, eventType, func() bool { _, subjects := count(eventType); return subjects == (round+1)*each })
		}
	}
	for eventType, want := range map[string]int{"review.expired": 3 * each, "action.lapsed": 3 * each, "review.opened": 6 * each} { // each lapse asks an operator
		if events, _ := count(eventType); events != want {
			t.Errorf("%s was recorded %d times, want %d", eventType, events, want)
		}
	}
	here.run(t, "verify")
}

func TestSendersNeitherDoubleNorStopAsReplicasDie(t *testing.T) {
	t.Parallel()
	const each = 10
	db, team := storetest.Postgres(t), notifytest.NewReceiver(t)
	db.Options.Clock = nil // the replicas' own
	here, q, local := installation(db.Flags()), queue.New(db.Open(t), ""), policy.LocalActor(account.DefaultProject)
	a := &arena{t: t, tokens: [3]string{here.run(t, "token", "create", "agent", "--role", "agent")}, replicas: make([]atomic.Pointer[replica], 3)}
	succeeds(q.Notifications.Add(t.Context(), local, "team", team.As(outbound.Webhook)))(t)
	asked := 0
	ask := func(through ...*replica) {
		for n := range each {
			asked++
			succeeds(through[n%len(through)].agent.Submit(t.Context(), client.ReviewRequest{Key: fmt.Sprint(asked), Title: fmt.Sprint(asked), Irreversibility: client.Irreversible}))(t)
		}
	}
	awaitDelivery := func() {
		testenv.Eventually(t, "every notification to be delivered", func() bool {
			return len(succeeds(q.Notifications.Deliveries(t.Context(), local, notify.Filter{State: notify.Delivered}))(t).Items) >= asked
		})
	}

	// The first replica runs alone, so it is the one that holds the channel's lease when it dies in mid-send.
	first := a.serve(0, here)
	team.Hang()
	ask(first)
	testenv.Eventually(t, "the first attempt", func() bool { return len(team.Requests()) > 0 })
	first.signal(os.Kill)
	unanswered := len(team.Requests()) // the only ones that may be sent again, and under the same ID
	deadLease := succeeds(store.Value[string](q.Store.Read(t.Context()), "SELECT lease FROM destinations"))(t)
	team.Answer(http.StatusNoContent)
	second, third := a.serve(1, here), a.serve(2, here)
	ask(second, third)
	// A real process has no clock to move, so the dead one's lease is moved back instead.
	succeeds(0, q.Store.Do(t.Context(), store.Command{Stream: local.Project, Run: func(tx *store.Tx) error {
		return tx.Exec("UPDATE destinations SET free_at = 0 WHERE lease = ?", deadLease)
	}}))(t)
	awaitDelivery()
	second.signal(os.Kill)
	ask(third)
	awaitDelivery()

	ids, texts := map[string]bool{}, map[string]bool{}
	for _, request := range team.Want(asked + unanswered) {
		ids[request.Header.Get("webhook-id")], texts[request.Text] = true, true
	}
	if len(ids) != asked || len(texts) != asked {
		t.Errorf("%d reviews made %d messages under %d IDs", asked, len(texts), len(ids))
	}
}
