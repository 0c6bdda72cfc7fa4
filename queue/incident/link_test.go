package incident_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/store"
)

// link teaches a link as a healthy span does, with no alert.
func (f fixture) link(child, parent string) {
	f.T.Helper()
	span := incident.Span{
		TraceID:   child,
		SpanID:    "for-" + parent,
		Name:      "work",
		StartsAt:  began,
		EndsAt:    began,
		StartedBy: parent,
	}
	f.OK(f.Incidents.ReceiveSpans(f.T.Context(), f.monitor, []incident.Span{span}))
}

func TestALateLinkMergesIncidentsWithoutCallingAnyone(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.send(firing("Slow", "shot", incident.Warning), firing("Down", "shot", incident.Critical))
		f.send(firing("Slow", "episode", incident.Warning))
		before := f.list(incident.Filter{})
		f.link("shot", "episode")

		merged := f.expect(incident.StateOpen, 2, 2, 3)
		f.expectCalls(incident.Opened, incident.Opened)
		if merged.RootTraceID != "episode" || merged.Severity != incident.Critical {
			t.Errorf("got %+v", merged.Headline)
		}
		for _, old := range before {
			found, err := incident.Find(f.Read(), f.Project, old.ID)
			f.OK(err)
			if byTrace := f.list(incident.Filter{Trace: old.RootTraceID}); found.ID != merged.ID || len(byTrace) != 1 {
				t.Errorf("the incident on %s leads to %s, and its trace to %+v", old.RootTraceID, found.ID, byTrace)
			}
		}
	})
}

func TestAMergeMovesMoreAlertsThanFitInOnePage(t *testing.T) {
	eachFixture(t, func(_ *testing.T, f fixture) {
		many := make([]incident.Notice, 1100)
		for i := range many {
			many[i] = firing("Slow"+strconv.Itoa(i), "shot", incident.Warning)
		}
		f.send(many...)
		f.send(firing("Down", "episode", incident.Critical), ended(firing("Slow7", "episode", incident.Warning)))
		f.link("shot", "episode")
		f.expect(incident.StateOpen, 1101, 1101, 1101) // Slow7 has resolved on one of its two traces.
		f.send(ended(many[7]))
		f.expect(incident.StateOpen, 1101, 1100, 1101)
	})
}

func TestACycleOfLinksIsOneIncident(t *testing.T) {
	eachFixture(t, func(_ *testing.T, f fixture) {
		for _, ends := range [][2]string{{"a", "b"}, {"b", "c"}, {"c", "a"}, {"a", "a"}} {
			f.send(under(firing("From "+ends[0], ends[0], incident.Warning), ends[1]))
		}
		f.expect(incident.StateOpen, 3, 3, 4)
	})
}

func TestAForwardersOwnTraceJoinsNoRoots(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.monitor.Trace = "4bf92f3577b34da6a3ce929d0e0e4736"
		f.send(under(firing("Slow", "", incident.Warning), "one"), under(firing("Slow", "", incident.Warning), "two"))
		if got := f.list(incident.Filter{}); len(got) != 2 {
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
func (f fixture) deliver(random *rand.Rand, prefix string, deliveries []delivery) {
	var batch []incident.Notice
	for _, next := range deliveries {
		if next.link.Trace != "" {
			f.link(prefix+next.link.Trace, prefix+next.link.Parent)
			continue
		}
		next.notice.TraceID = prefix + next.notice.TraceID
		if next.notice.RootTraceID != "" {
			next.notice.RootTraceID = prefix + next.notice.RootTraceID
		}
		batch = append(batch, next.notice)
		if random.IntN(3) == 0 {
			f.send(batch...)
			batch = nil
		}
	}
	f.send(batch...)
}

// outcome describes the incident that each trace leads to.
func (f fixture) outcome(prefix string) (lines []string) {
	for n := range 9 {
		for _, i := range f.list(incident.Filter{State: incident.AnyState, Trace: prefix + strconv.Itoa(n)}) {
			if !i.Unresolved() { // It has the severity of its last episode, and the order decides what that holds.
				i.Severity = i.Tally.Peak
			}
			lines = append(lines, fmt.Sprintf("trace %d has root %s: %s %s %d %d %d", n, i.RootTraceID[len(prefix):],
				i.State, i.Severity, i.Tally.Alerts, i.Tally.Firing(), i.Tally.Occurrences))
			alerts, err := f.Incidents.Alerts(f.T.Context(), f.operator, i.ID, "", store.Paging{})
			f.OK(err)
			for _, a := range alerts.Items {
				lines = append(lines, fmt.Sprintln(" ", a.Name, a.Status, a.Severity, a.Occurrences, a.Since))
			}
		}
	}
	return lines
}

func TestAnyOrderOfAlertsAndLinksGivesTheSameIncidents(t *testing.T) {
	testenv.Slow(t, "it tries many orders")
	eachFixture(t, func(t *testing.T, f fixture) {
		for seed := range uint64(15) {
			random := rand.New(rand.NewPCG(seed, 1))
			deliveries := randomDeliveries(random)
			var first []string
			for trial := range 3 {
				prefix := fmt.Sprintf("seed%d/trial%d/", seed, trial)
				f.deliver(random, prefix, deliveries)
				if trial == 0 {
					first = f.outcome(prefix)
				} else if diff := cmp.Diff(first, f.outcome(prefix)); diff != "" || len(first) == 0 {
					t.Fatalf("seed %d, in another order:\n%s", seed, diff)
				}
				random.Shuffle(len(deliveries), func(i, j int) {
					deliveries[i], deliveries[j] = deliveries[j], deliveries[i]
				})
			}
		}
		unresolved, err := incident.CountUnresolved(f.Read(), f.Project)
		f.OK(err)
		listed := f.list(incident.Filter{})
		misgraded := func(i incident.Summary) bool { return i.Tally.Level() != i.Severity }
		if int(unresolved) != len(listed) || slices.ContainsFunc(listed, misgraded) {
			t.Errorf("the counter says %d, and the list holds %+v", unresolved, listed)
		}
	})
}
