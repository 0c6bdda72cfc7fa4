package incident_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/store"
)

func (f gateFixture) haltOn(target gate.Target) (id string) {
	f.T.Helper()
	halt, _, err := f.Gate.Halt(f.T.Context(), f.operator, gate.HaltRequest{Target: target, Reason: "stop"})
	f.OK(err)
	return halt.ID
}

func (f gateFixture) lift(id string) {
	f.T.Helper()
	_, err := f.Gate.Lift(f.T.Context(), f.operator, id)
	f.OK(err)
}

func TestTheTimelineHasEveryHaltThatStoppedItsWork(t *testing.T) {
	eachGateFixture(t, func(t *testing.T, f gateFixture) {
		f.lift(f.haltOn(gate.Target{})) // It is over before the incident begins.
		f.Clock.Advance(time.Minute)
		alert := firing("Slow", "episode", incident.Warning)
		alert.RunID = "editing"
		f.send(alert)
		id := f.only().ID
		root := f.haltOn(gate.Target{RootTraceID: "episode"})
		run := f.haltOn(gate.Target{RunID: "editing"})
		project := f.haltOn(gate.Target{})
		f.haltOn(gate.Target{RunID: "unrelated"})
		f.OK(f.Incidents.Resolve(t.Context(), f.operator, id, ""))
		f.Clock.Advance(time.Minute)
		for _, halt := range []string{root, run, project} {
			f.lift(halt)
		}
		f.lift(f.haltOn(gate.Target{})) // It falls between two episodes.
		f.Clock.Advance(time.Minute)
		f.send(startingAt(alert, f.Clock.Now()))
		f.send(ended(startingAt(alert, f.Clock.Now())))
		f.Clock.Advance(time.Minute)
		f.haltOn(gate.Target{}) // It begins after the incident is over.

		story := f.story(id)
		var got []string
		for _, entry := range slices.Backward(story.Timeline) {
			if entry.IsResponse() {
				got = append(got, entry.Text)
			}
		}
		want := []string{
			"dana halted trace episode: “stop”", "dana halted run editing: “stop”",
			"dana halted the whole project: “stop”", "dana resolved the incident",
			"dana lifted the halt on trace episode", "dana lifted the halt on run editing",
			"dana lifted the halt on the whole project",
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		for _, line := range want {
			if count := strings.Count(string(story.Markdown(f.PublicURL)), line); count != 1 {
				t.Errorf("the export has %q %d times", line, count)
			}
		}
	})
}

func TestNotesOutlastLaterEventsAndManyMerges(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		var notes []string
		f.send(firing("Down", "episode", incident.Critical))
		id := f.only().ID
		for n := range 13 {
			shot := "shot-" + strconv.Itoa(n)
			f.send(firing("Slow", shot, incident.Warning))
			notes = append(notes, "about "+shot+".")
			f.OK(f.Incidents.AddNote(t.Context(), f.operator, f.idOf(shot), notes[n]))
			f.link(shot, "episode")
		}
		f.OK(f.Incidents.Acknowledge(t.Context(), f.operator, id, "it began with the deploy"))
		regraded := incident.Regraded{Headline: f.only().Headline}
		flap := func(tx *store.Tx) error {
			for range 120 {
				if err := tx.Append(id, regraded); err != nil {
					return err
				}
			}
			return nil
		}
		f.OK(f.Store.Do(t.Context(), store.Command{Stream: f.Project, Actor: store.SystemActor, Run: flap}))

		export := string(f.story(id).Markdown(f.PublicURL))
		for _, note := range append(notes, "it began with the deploy", "Some earlier events are left out") {
			if count := strings.Count(export, note); count != 1 {
				t.Errorf("the export has %q %d times", note, count)
			}
		}
	})
}

func TestAHaltOnAMergedChildIsLeftToLift(t *testing.T) {
	eachGateFixture(t, func(t *testing.T, f gateFixture) {
		f.send(firing("Slow", "shot", incident.Warning), firing("Down", "episode", incident.Critical))
		child := f.haltOn(gate.Target{RootTraceID: "shot"})
		f.link("shot", "episode")
		id := f.only().ID
		f.OK(f.Incidents.Resolve(t.Context(), f.operator, id, ""))

		next := f.story(id).Next
		if len(next) != 1 || next[0].Move != incident.LiftHalt || !strings.HasSuffix(next[0].Link, "?halt="+child) {
			t.Fatalf("the next actions are %+v", next)
		}
		f.lift(child)
		if next := f.story(id).Next; len(next) > 0 {
			t.Errorf("after the lift the next actions are %+v", next)
		}
	})
}

func TestAHaltedRootWithNoActionsIsContained(t *testing.T) {
	eachGateFixture(t, func(_ *testing.T, f gateFixture) {
		f.send(firing("Slow", "episode", incident.Warning))
		f.link("shot", "episode")
		id := f.only().ID
		child := f.haltOn(gate.Target{RootTraceID: "shot"})
		f.expectSafety(id, incident.Unseen, incident.HaltWork, incident.LiftHalt, incident.Acknowledge)
		f.lift(child)

		root := f.haltOn(gate.Target{RootTraceID: "episode"})
		f.expectSafety(id, incident.Contained, incident.LiftHalt, incident.Acknowledge)
		f.haltOn(gate.Target{}) // It must not hide the root's own halt.
		f.expectSafety(id, incident.Contained, incident.LiftHalt, incident.Acknowledge)
		f.lift(root)
		f.expectSafety(id, incident.Contained, incident.Acknowledge)
	})
}

func TestAnIncidentsOutcomesAreOnlyItsOwn(t *testing.T) {
	eachGateFixture(t, func(t *testing.T, f gateFixture) {
		f.link("shot", "episode")
		f.send(firing("Slow", "episode", incident.Warning))
		inRun := render("in a run", "", "")
		orphan := render("orphan", "", "")
		orphan.RunID = ""
		requests := []gate.Request{render("child", "shot", "acme"), render("root", "episode", ""), inRun, orphan}
		for _, request := range requests {
			f.report(f.begin(request), gate.Unknown)
		}
		var got []string
		for _, i := range f.list(incident.Filter{}) {
			page, err := f.Incidents.Outcomes(t.Context(), f.operator, i.ID, store.Paging{})
			f.OK(err)
			line := i.Phrase() + ":"
			for _, action := range page.Items {
				line += " " + action.Key
			}
			got = append(got, line)
		}
		slices.Sort(got)
		want := []string{
			"group OutcomeUnknown on sluice: orphan", "group run run-: in a run", "root trace episode: child root",
			"vendor acme: child",
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
