package notify_test

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/notify"
	"github.com/sluice-console/sluice/queue/notify/notifytest"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// fixture is a project with an admin and an agent.
type fixture struct {
	*queuetest.World
	dana, agent policy.Actor
}

func newFixture(w *queuetest.World) fixture {
	return fixture{World: w, dana: w.Person("dana", policy.Admin), agent: w.Agent("render")}
}

func eachFixture(t *testing.T, test func(t *testing.T, f fixture)) {
	t.Helper()
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) { test(t, newFixture(w)) })
}

// replica is another process on the same database.
func (f fixture) replica() fixture {
	f.World = queuetest.New(f.T, f.Database)
	return f
}

func (f fixture) channel(name string, kind outbound.Kind) *notifytest.Receiver {
	f.T.Helper()
	receiver := notifytest.NewReceiver(f.T)
	_, err := f.Notifications.Add(f.T.Context(), f.dana, name, receiver.As(kind))
	f.OK(err)
	return receiver
}

// pass lets time go by, and then does the server's background work.
func (f fixture) pass(d time.Duration) {
	f.T.Helper()
	f.Advance(d)
	f.OK(f.Notifications.Deliver(f.T.Context()))
}

// run does the background work as a server does, until the test ends.
func (f fixture) run() {
	var running sync.WaitGroup
	running.Go(func() { f.Run(f.T.Context()) })
	f.T.Cleanup(running.Wait)
}

func (f fixture) ask(key string, level risk.Level) string {
	f.T.Helper()
	return f.Submit(f.agent, review.Request{Key: key, Irreversibility: level}).ID
}

func alert(name, traceID string, severity incident.Severity) incident.Offer {
	about := incident.About{Name: name, Origin: trace.Origin{TraceID: traceID}}
	return incident.Offer{Notice: incident.Notice{About: about, Severity: severity}}
}

func (f fixture) raise(alerts ...incident.Offer) {
	f.T.Helper()
	receipt, err := f.Incidents.Receive(f.T.Context(), f.agent, alerts)
	f.OK(err)
	equal(f.T, "the number of alerts accepted", receipt.Accepted, len(alerts))
}

func (f fixture) incident() incident.Summary {
	f.T.Helper()
	page, err := f.Incidents.List(f.T.Context(), f.dana, incident.Filter{State: incident.AnyState}, store.Paging{})
	f.OK(err)
	equal(f.T, "the number of incidents", len(page.Items), 1)
	return page.Items[0]
}

// wantLog checks the states of the whole delivery log, and returns it oldest first.
func (f fixture) wantLog(want ...notify.State) []notify.Delivery {
	f.T.Helper()
	page, err := f.Notifications.Deliveries(f.T.Context(), f.dana, notify.Filter{})
	f.OK(err)
	slices.Reverse(page.Items)
	if !slices.EqualFunc(page.Items, want, func(d notify.Delivery, state notify.State) bool { return d.State == state }) {
		f.T.Fatalf("the delivery log is %+v, want %v", page.Items, want)
	}
	return page.Items
}

// wantTexts checks every message that a receiver has had, in order.
func wantTexts(t testing.TB, receiver *notifytest.Receiver, want ...string) []notifytest.Request {
	t.Helper()
	requests := receiver.Want(len(want))
	for i, request := range requests {
		equal(t, "a message", request.Text+request.Action, want[i])
	}
	return requests
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("no %q in %s", part, text)
		}
	}
}
