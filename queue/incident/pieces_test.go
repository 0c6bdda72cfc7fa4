package incident_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

// newCountingFixture is a fixture on SQLite, whose one writer can tell how many rows it has changed.
func newCountingFixture(t *testing.T, log *storetest.StatementLog) fixture {
	db := storetest.SQLite(t)
	db.Options.SkipChecks = true // They would add statements.
	db.Options.Trace = log.Record
	return newFixture(queuetest.New(t, db))
}

func (f fixture) inCommand(run func(*store.Tx) error) {
	f.T.Helper()
	f.OK(f.Store.Do(f.T.Context(), store.Command{Stream: f.Project, Actor: store.SystemActor, Run: run}))
}

// rowsChangedBy counts the rows that work inserts, updates and deletes.
func (f fixture) rowsChangedBy(work func()) int {
	total := func() (rows int) {
		f.inCommand(func(tx *store.Tx) (err error) {
			rows, err = store.Value[int](tx, "SELECT total_changes()")
			return err
		})
		return rows
	}
	before := total()
	work()
	return total() - before
}

// linkInCommand teaches a link as the gate does, which leaves a large merge to the sweeper.
func (f fixture) linkInCommand(child, parent string) {
	f.T.Helper()
	f.inCommand(func(tx *store.Tx) error {
		return f.Incidents.Link(tx, trace.Origin{TraceID: child, RootTraceID: parent})
	})
}

// expectSweepDue checks whether the sweeper has work in the project now.
func (f fixture) expectSweepDue(want bool) {
	f.T.Helper()
	due, err := f.Incidents.NextDue(f.Read(), f.Project)
	f.OK(err)
	if got := !due.IsZero() && !due.After(f.Clock.Now()); got != want {
		f.T.Errorf("a sweep is due at %s, and it is %s", due, f.Clock.Now())
	}
}

// numbered makes different warnings on one trace, each of its own run.
func numbered(traceID string, count int) []incident.Notice {
	notices := make([]incident.Notice, count)
	for i := range notices {
		notices[i] = labelled(firing("Slow", traceID, incident.Warning), "number", strconv.Itoa(i))
		notices[i].RunID = "run-" + strconv.Itoa(i)
	}
	return notices
}

// largestTransaction gives the most statements, and the most bytes of arguments, in any one transaction.
func largestTransaction(log []storetest.Statement) (mostStatements, mostBytes int) {
	var statements, bytes int
	for _, s := range log {
		if strings.HasPrefix(s.Query, "BEGIN") {
			statements, bytes = 0, 0
		}
		statements++
		for _, arg := range s.Args {
			if text, ok := arg.(string); ok {
				bytes += len(text)
			}
		}
		mostStatements = max(mostStatements, statements)
		mostBytes = max(mostBytes, bytes)
	}
	return mostStatements, mostBytes
}

func TestLargeWorkIsDoneInSmallTransactions(t *testing.T) {
	testenv.Slow(t, "it opens 800 incidents")
	t.Parallel()
	log := &storetest.StatementLog{}
	f := newCountingFixture(t, log)
	var apart, large []incident.Notice
	var failed []incident.Span
	for i := range 400 {
		apart = append(apart, firing("Down", fmt.Sprint("apart-", i), incident.Critical))
		failed = append(failed, incident.Span{TraceID: fmt.Sprint("failed-", i), SpanID: "s", Failed: true})
	}
	for i := range 60 {
		large = append(large, bulky(firing("Slow", "large", incident.Warning), i))
	}
	for _, step := range []struct {
		name string
		work func()
	}{
		{"alerts that open incidents", func() { f.send(apart...) }},
		{"spans that open incidents", func() { f.export(failed...) }},
		{"large alerts", func() { f.send(large...) }},
		{"a merge of large alerts", func() { f.link("large", "apart-0") }},
		{"reminders and silence", func() { f.Advance(6 * time.Hour) }},
	} {
		log.Take()
		step.work()
		if statements, bytes := largestTransaction(log.Take()); statements > 300 || bytes > 1<<20 {
			t.Errorf("%s: a transaction had %d statements, and one had %d bytes", step.name, statements, bytes)
		}
	}
	merged := f.list(incident.Filter{Trace: "large"})[0]
	if merged.Tally.Alerts != 61 || merged.Tally.Silent != 61 || merged.Reminders != 1 {
		t.Errorf("got %+v", merged)
	}
}

func TestResolvingAndMergingChangeFewRowsWhateverTheIncidentsSize(t *testing.T) {
	t.Parallel()
	f := newCountingFixture(t, &storetest.StatementLog{})
	f.send(numbered("shot", 1000)...)
	f.send(numbered("episode", 1001)...)
	if rows := f.rowsChangedBy(func() { f.linkInCommand("shot", "episode") }); rows > 20 {
		t.Errorf("the merge changed %d rows", rows)
	}
	resolve := func() { f.OK(f.Incidents.Resolve(t.Context(), f.operator, f.only().ID, "")) }
	if rows := f.rowsChangedBy(resolve); rows > 20 {
		t.Errorf("the resolve changed %d rows", rows)
	}
}

func TestAlertsThatAPersonEndedStayEndedBesideNewOnes(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		alerts := numbered("t1", 3)
		f.send(append(alerts, firing("Down", "t1", incident.Critical))...)
		id := f.only().ID
		f.OK(f.Incidents.Resolve(t.Context(), f.operator, id, ""))
		f.send(alerts[0], startingAt(alerts[1], f.Clock.Now()))

		expectOneUnresolved := func(status incident.Status) {
			t.Helper()
			f.expect(incident.StateOpen, 4, 1, 6)
			left := slices.DeleteFunc(f.alerts(id), func(a incident.Alert) bool { return a.Status == incident.Ended })
			if len(left) != 1 || left[0].Status != status {
				t.Errorf("these have not ended: %+v", left)
			}
			kinds := f.story(id).Kinds
			if kinds[0].Tally.Firing() != 1 || kinds[1].Tally.Firing() != 0 || kinds[1].Example.Status != incident.Ended {
				t.Errorf("the kinds are %+v", kinds)
			}
		}
		expectOneUnresolved(incident.Firing)
		f.Advance(6 * time.Hour)
		expectOneUnresolved(incident.Silent)

		events := len(f.Events("alerts."))
		f.Advance(time.Minute)
		if got := len(f.Events("alerts.")); got != events {
			t.Errorf("a sweep with nothing to do added %d events", got-events)
		}
	})
}

func TestAnIncidentWaitsForTheAlertsThatAreMovingToIt(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		slow := numbered("shot", 600)
		down := firing("Down", "episode", incident.Critical)
		f.send(append(slow, down)...)
		f.linkInCommand("shot", "episode")

		f.send(ended(down), ended(slow[0]))
		if i := f.only(); i.State != incident.StateOpen {
			t.Fatalf("with 599 alerts firing it is %s", i.State)
		}
		f.send(slow[1], firing("Lost", "season", incident.Critical))
		f.OK(f.Incidents.Acknowledge(t.Context(), f.operator, f.list(incident.Filter{Trace: "season"})[0].ID, ""))
		f.linkInCommand("episode", "season") // The incident that they are moving to is merged as well.
		f.send(ended(firing("Lost", "season", incident.Critical)))

		f.Advance(time.Second)
		i := f.expect(incident.StateAcknowledged, 602, 599, 603)
		if runs := len(f.story(i.ID).Runs); i.Severity != incident.Warning || runs != 600 {
			t.Errorf("it is %s, and names %d runs", i.Severity, runs)
		}
		if got := len(f.Events("incident.resolved")); got != 0 {
			t.Errorf("it was resolved %d times", got)
		}
	})
}

func TestResolvingEndsTheAlertsThatAreStillMoving(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.send(append(numbered("shot", 600), firing("Down", "episode", incident.Critical))...)
		f.linkInCommand("shot", "episode")
		f.OK(f.Incidents.Resolve(t.Context(), f.operator, f.only().ID, ""))
		f.expectSweepDue(true)
		f.Advance(time.Second)
		f.expectSweepDue(false)
		f.expect(incident.StateResolved, 601, 0, 601)
		f.expectCalls(incident.Opened, incident.Opened)
	})
}

func TestASettledOutcomeReleasesAnyNumberOfIncidentsInPieces(t *testing.T) {
	eachGateFixture(t, func(t *testing.T, f gateFixture) {
		var began, over []incident.Notice
		for i := range 70 {
			alert := firing("Slow"+strconv.Itoa(i), "", incident.Warning)
			alert.RunID = "run-t1"
			began = append(began, alert)
			over = append(over, ended(alert))
		}
		grant := f.begin(render("one", "t1", ""))
		f.report(grant, gate.Unknown)
		f.send(began...)
		f.send(over...)
		if open := len(f.list(incident.Filter{})); open != 71 {
			t.Fatalf("%d incidents wait for the outcome", open)
		}
		f.findApplied(grant)
		if open := len(f.list(incident.Filter{})); open == 0 || open >= 70 {
			t.Errorf("the command that settled it left %d open", open)
		}
		f.expectSweepDue(true)
		f.Advance(time.Second)
		f.expectSweepDue(false)
		if open := len(f.list(incident.Filter{})); open != 0 {
			t.Errorf("a sweep left %d open", open)
		}
	})
}
