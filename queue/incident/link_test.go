package incident_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/store"
)

// link teaches a link as a healthy span does, with no alert.
func (d desk) link(child, parent string) {
	d.T.Helper()
	span := incident.Span{TraceID: child, SpanID: "for-" + parent, Name: "work", StartsAt: began, EndsAt: began, StartedBy: parent}
	d.OK(d.Incidents.ReceiveSpans(d.T.Context(), d.monitor, []incident.Span{span}))
}

func TestALateLinkMergesIncidentsWithoutCallingAnyone(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		d.send(firing("Slow", "shot", incident.Warning), firing("Down", "shot", incident.Critical))
		d.send(firing("Slow", "episode", incident.Warning))
		before := d.list(incident.Filter{})
		d.link("shot", "episode")

		merged := d.expect(incident.StateOpen, 2, 2, 3)
		d.expectCalls(incident.Opened, incident.Opened)
		if merged.RootTraceID != "episode" || merged.Severity != incident.Critical {
			t.Errorf("got %+v", merged.Headline)
		}
		for _, old := range before {
			found, err := incident.Find(d.Read(), d.Project, old.ID)
			d.OK(err)
			if byTrace := d.list(incident.Filter{Trace: old.RootTraceID}); found.ID != merged.ID || len(byTrace) != 1 {
				t.Errorf("the incident on %s leads to %s, and its trace to %+v", old.RootTraceID, found.ID, byTrace)
			}
		}
	})
}

func TestAMergeMovesMoreAlertsThanFitInOnePage(t *testing.T) {
	eachDesk(t, func(_ *testing.T, d desk) {
		many := make([]incident.Notice, 1100)
		for i := range many {
			many[i] = firing("Slow"+strconv.Itoa(i), "shot", incident.Warning)
		}
		d.send(many...)
		d.send(firing("Down", "episode", incident.Critical), ended(firing("Slow7", "episode", incident.Warning)))
		d.link("shot", "episode")
		d.expect(incident.StateOpen, 1101, 1100, 1101)
	})
}

func TestACycleOfLinksIsOneIncident(t *testing.T) {
	eachDesk(t, func(_ *testing.T, d desk) {
		for _, ends := range [][2]string{{"a", "b"}, {"b", "c"}, {"c", "a"}, {"a", "a"}} {
			d.send(under(firing("From "+ends[0], ends[0], incident.Warning), ends[1]))
		}
		d.expect(incident.StateOpen, 3, 3, 4)
	})
}

func TestAForwardersOwnTraceJoinsNoRoots(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		d.monitor.Trace = "4bf92f3577b34da6a3ce929d0e0e4736"
		d.send(under(firing("Slow", "", incident.Warning), "one"), under(firing("Slow", "", incident.Warning), "two"))
		if got := d.list(incident.Filter{}); len(got) != 2 {
			t.Errorf("got %d incidents, want 2", len(got))
		}
	})
}

// delivery is a notice, or else a link.
type delivery struct {
	notice incident.Notice
	link   incident.Link
}

func randomDeliveries(random *rand.Rand) []delivery {
	someTrace := func() string { return strconv.Itoa(random.IntN(9)) }
	deliveries := make([]delivery, 18)
	for i := range deliveries {
		if random.IntN(4) == 0 {
			deliveries[i].link = incident.Link{Trace: someTrace(), Parent: someTrace()}
			continue
		}
		n := firing("Alert"+strconv.Itoa(random.IntN(2)), someTrace(), incident.Severities[random.IntN(3)])
		n.StartsAt = began.Add(time.Duration(random.IntN(2)) * time.Second)
		if random.IntN(2) == 0 {
			n = ended(n)
		}
		if random.IntN(5) == 0 {
			n = under(n, someTrace())
		}
		deliveries[i].notice = n
	}
	return deliveries
}

// deliver sends everything in batches of random size, with a prefix on each trace to keep trials apart.
func (d desk) deliver(random *rand.Rand, prefix string, deliveries []delivery) {
	var batch []incident.Notice
	for _, next := range deliveries {
		if next.link.Trace != "" {
			d.link(prefix+next.link.Trace, prefix+next.link.Parent)
			continue
		}
		if next.notice.TraceID = prefix + next.notice.TraceID; next.notice.RootTraceID != "" {
			next.notice.RootTraceID = prefix + next.notice.RootTraceID
		}
		if batch = append(batch, next.notice); random.IntN(3) == 0 {
			d.send(batch...)
			batch = nil
		}
	}
	d.send(batch...)
}

// outcome describes the incident that each trace leads to.
func (d desk) outcome(prefix string) (lines []string) {
	for n := range 9 {
		for _, i := range d.list(incident.Filter{State: incident.AnyState, Trace: prefix + strconv.Itoa(n)}) {
			lines = append(lines, fmt.Sprint("trace ", n, " has root ", i.RootTraceID[len(prefix):], ": ", i.State, " ", i.Severity, " ", i.Tally.Alerts, i.Tally.Firing(), i.Tally.Occurrences))
			alerts, err := d.Incidents.Alerts(d.T.Context(), d.operator, i.ID, "", store.Paging{})
			d.OK(err)
			for _, a := range alerts.Items {
				lines = append(lines, fmt.Sprint("  ", a.Name, " ", a.Status, " ", a.Severity, " ", a.Occurrences, a.Since))
			}
		}
	}
	return lines
}

func TestAnyOrderOfAlertsAndLinksGivesTheSameIncidents(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		for seed := range uint64(15) {
			random := rand.New(rand.NewPCG(seed, 1))
			deliveries := randomDeliveries(random)
			var first []string
			for trial := range 3 {
				prefix := fmt.Sprintf("seed%d/trial%d/", seed, trial)
				d.deliver(random, prefix, deliveries)
				if trial == 0 {
					first = d.outcome(prefix)
				} else if diff := cmp.Diff(first, d.outcome(prefix)); diff != "" || len(first) == 0 {
					t.Fatalf("seed %d, in another order:\n%s", seed, diff)
				}
				random.Shuffle(len(deliveries), func(i, j int) { deliveries[i], deliveries[j] = deliveries[j], deliveries[i] })
			}
		}
		unresolved, err := incident.CountUnresolved(d.Read(), d.Project)
		d.OK(err)
		listed := d.list(incident.Filter{})
		if int(unresolved) != len(listed) || slices.ContainsFunc(listed, func(i incident.Summary) bool { return i.Tally.Level() != i.Severity }) {
			t.Errorf("the counter says %d, and the list holds %+v", unresolved, listed)
		}
	})
}
