package incident_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

var began = storetest.Start.Add(-time.Minute)

// fixture is a project with a monitor that sends alerts and an operator on call.
type fixture struct {
	*queuetest.World
	monitor, operator policy.Actor
}

func newFixture(w *queuetest.World) fixture {
	return fixture{w, w.Machine("prometheus", policy.Monitor), w.Person("dana", policy.Operator)}
}

func eachFixture(t *testing.T, test func(t *testing.T, f fixture)) {
	t.Helper()
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) { test(t, newFixture(w)) })
}

func firing(name, traceID string, severity incident.Severity) incident.Notice {
	about := incident.About{Name: name, Origin: trace.Origin{TraceID: traceID}}
	return incident.Notice{About: about, Severity: severity, StartsAt: began}
}

func ended(n incident.Notice) incident.Notice {
	n.Status = incident.Ended
	return n
}

func startingAt(n incident.Notice, at time.Time) incident.Notice {
	n.StartsAt = at
	return n
}

func under(n incident.Notice, root string) incident.Notice {
	n.RootTraceID = root
	return n
}

func labelled(n incident.Notice, name, value string) incident.Notice {
	n.Labels = map[string]string{name: value}
	return n
}

func offers(notices ...incident.Notice) []incident.Offer {
	all := make([]incident.Offer, len(notices))
	for i, n := range notices {
		all[i].Notice = n
	}
	return all
}

func (f fixture) send(notices ...incident.Notice) {
	f.T.Helper()
	receipt, err := f.Incidents.Receive(f.T.Context(), f.monitor, offers(notices...))
	f.OK(err)
	if receipt.Accepted != len(notices) {
		f.T.Fatalf("rejected: %+v", receipt.Rejected)
	}
}

func (f fixture) list(filter incident.Filter) []incident.Summary {
	f.T.Helper()
	page, err := f.Incidents.List(f.T.Context(), f.operator, filter, store.Paging{Limit: store.MaxLimit})
	f.OK(err)
	return page.Items
}

// only returns the project's one incident, whatever its state.
func (f fixture) only() incident.Summary {
	f.T.Helper()
	all := f.list(incident.Filter{State: incident.AnyState})
	if len(all) != 1 {
		f.T.Fatalf("got %d incidents, want one: %+v", len(all), all)
	}
	return all[0]
}

// expect checks the one incident's state, and its counts of alerts, firing alerts and occurrences.
func (f fixture) expect(state incident.State, alerts, firing, occurrences int64) incident.Summary {
	f.T.Helper()
	i := f.only()
	got := [3]int64{i.Tally.Alerts, i.Tally.Firing(), i.Tally.Occurrences}
	want := [3]int64{alerts, firing, occurrences}
	if i.State != state || got != want {
		f.T.Fatalf("the incident is %s with counts %v, want %s with %v", i.State, got, state, want)
	}
	unresolved, err := incident.CountUnresolved(f.Read(), f.Project)
	f.OK(err)
	if (unresolved == 1) != i.Unresolved() || unresolved > 1 {
		f.T.Fatalf("the counter says %d unresolved while the one incident is %s", unresolved, i.State)
	}
	return i
}

// expectCalls checks every time that people were told, by its reason.
func (f fixture) expectCalls(want ...incident.Why) {
	f.T.Helper()
	var got []incident.Why
	for _, e := range f.Events("incident.raised") {
		var raised incident.Raised
		f.OK(json.Unmarshal(e.Data, &raised))
		got = append(got, raised.Why)
	}
	if !slices.Equal(got, want) {
		f.T.Fatalf("people were called for %v, want %v", got, want)
	}
}
