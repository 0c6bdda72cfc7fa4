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

// office is a project with an admin and an agent.
type office struct {
	*queuetest.World
	dana, agent policy.Actor
}

func each(t *testing.T, test func(t *testing.T, o office)) {
	t.Helper()
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		test(t, office{w, w.Person("dana", policy.Admin), w.Agent("render")})
	})
}

// replica is another process on the same database.
func (o office) replica() office {
	o.World = queuetest.New(o.T, o.Database)
	return o
}

func (o office) channel(name string, kind outbound.Kind) *notifytest.Receiver {
	o.T.Helper()
	receiver := notifytest.NewReceiver(o.T)
	_, err := o.Notifications.Add(o.T.Context(), o.dana, name, receiver.As(kind))
	o.OK(err)
	return receiver
}

// pass lets time go by, and then does the server's background work.
func (o office) pass(d time.Duration) {
	o.T.Helper()
	o.Advance(d)
	o.OK(o.Notifications.Deliver(o.T.Context()))
}

// run does the background work as a server does, until the test ends.
func (o office) run() {
	var running sync.WaitGroup
	running.Go(func() { o.Run(o.T.Context()) })
	o.T.Cleanup(running.Wait)
}

func (o office) ask(key string, level risk.Level) string {
	o.T.Helper()
	return o.Submit(o.agent, review.Request{Key: key, Irreversibility: level}).ID
}

func alert(name, traceID string, severity incident.Severity) incident.Offer {
	return incident.Offer{Notice: incident.Notice{About: incident.About{Name: name, Origin: trace.Origin{TraceID: traceID}}, Severity: severity}}
}

func (o office) raise(alerts ...incident.Offer) {
	o.T.Helper()
	receipt, err := o.Incidents.Receive(o.T.Context(), o.agent, alerts)
	o.OK(err)
	equal(o.T, "the number of alerts accepted", receipt.Accepted, len(alerts))
}

func (o office) incident() incident.Summary {
	o.T.Helper()
	page, err := o.Incidents.List(o.T.Context(), o.dana, incident.Filter{State: incident.AnyState}, store.Paging{})
	o.OK(err)
	equal(o.T, "the number of incidents", len(page.Items), 1)
	return page.Items[0]
}

// wantLog checks the states of the whole delivery log, and returns it oldest first.
func (o office) wantLog(want ...notify.State) []notify.Delivery {
	o.T.Helper()
	page, err := o.Notifications.Deliveries(o.T.Context(), o.dana, notify.Filter{})
	o.OK(err)
	slices.Reverse(page.Items)
	if !slices.EqualFunc(page.Items, want, func(d notify.Delivery, state notify.State) bool { return d.State == state }) {
		o.T.Fatalf("the delivery log is %+v, want %v", page.Items, want)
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
