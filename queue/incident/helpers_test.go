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

// desk is a project with a monitor that sends alerts and an operator on call.
type desk struct {
	*queuetest.World
	monitor, operator policy.Actor
}

func newDesk(w *queuetest.World) desk {
	return desk{w, w.Machine("prometheus", policy.Monitor), w.Person("dana", policy.Operator)}
}

func eachDesk(t *testing.T, test func(t *testing.T, d desk)) {
	t.Helper()
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) { test(t, newDesk(w)) })
}

func firing(name, traceID string, severity incident.Severity) incident.Notice {
	return incident.Notice{About: incident.About{Name: name, Origin: trace.Origin{TraceID: traceID}}, Severity: severity, StartsAt: began}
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

func (d desk) send(notices ...incident.Notice) {
	d.T.Helper()
	receipt, err := d.Incidents.Receive(d.T.Context(), d.monitor, offers(notices...))
	d.OK(err)
	if receipt.Accepted != len(notices) {
		d.T.Fatalf("rejected: %+v", receipt.Rejected)
	}
}

func (d desk) list(filter incident.Filter) []incident.Summary {
	d.T.Helper()
	page, err := d.Incidents.List(d.T.Context(), d.operator, filter, store.Paging{Limit: store.MaxLimit})
	d.OK(err)
	return page.Items
}

// only returns the project's one incident, whatever its state.
func (d desk) only() incident.Summary {
	d.T.Helper()
	all := d.list(incident.Filter{State: incident.AnyState})
	if len(all) != 1 {
		d.T.Fatalf("got %d incidents, want one: %+v", len(all), all)
	}
	return all[0]
}

// expect checks the one incident's state, and its counts of alerts, firing alerts and occurrences.
func (d desk) expect(state incident.State, alerts, firing, occurrences int64) incident.Summary {
	d.T.Helper()
	i := d.only()
	if got, want := [3]int64{i.Tally.Alerts, i.Tally.Firing(), i.Tally.Occurrences}, [3]int64{alerts, firing, occurrences}; i.State != state || got != want {
		d.T.Fatalf("the incident is %s with counts %v, want %s with %v", i.State, got, state, want)
	}
	unresolved, err := incident.CountUnresolved(d.Read(), d.Project)
	d.OK(err)
	if (unresolved == 1) != i.Unresolved() || unresolved > 1 {
		d.T.Fatalf("the counter says %d unresolved while the one incident is %s", unresolved, i.State)
	}
	return i
}

// expectCalls checks every time that people were told, by its reason.
func (d desk) expectCalls(want ...incident.Why) {
	d.T.Helper()
	var got []incident.Why
	for _, e := range d.Events("incident.raised") {
		var raised incident.Raised
		d.OK(json.Unmarshal(e.Data, &raised))
		got = append(got, raised.Why)
	}
	if !slices.Equal(got, want) {
		d.T.Fatalf("people were called for %v, want %v", got, want)
	}
}
