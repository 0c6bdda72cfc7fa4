package incident_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
)

// gateFixture is a fixture with an agent that pays for renders from a budget of 1,000.00.
type gateFixture struct {
	fixture
	agent policy.Actor
}

func eachGateFixture(t *testing.T, test func(t *testing.T, f gateFixture)) {
	t.Helper()
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		renders := budget.Request{Name: "renders", Ceiling: new(1000 * money.Unit)}
		_, _, err := w.Budgets.Create(t.Context(), w.Person("olga", policy.BudgetOwner), renders)
		w.OK(err)
		test(t, gateFixture{newFixture(w), w.Agent("render", "render.*")})
	})
}

func render(key, traceID, vendor string) gate.Request {
	return gate.Request{
		Key:    key,
		Action: review.Action{Name: "render.submit", Args: json.RawMessage(strconv.Quote(key))},
		Vendor: vendor,
		Budget: "renders",
		Cost:   new(2 * money.Unit),
		Origin: trace.Origin{TraceID: traceID, RunID: "run-" + traceID},
	}
}

func (f gateFixture) begin(request gate.Request) gate.Answer {
	f.T.Helper()
	grant, err := f.Gate.Begin(f.T.Context(), f.agent, request)
	f.OK(err)
	return grant
}

func (f gateFixture) report(grant gate.Answer, outcome gate.State) {
	f.T.Helper()
	result := gate.Result{AttemptID: grant.AttemptID, Outcome: outcome}
	_, err := f.Gate.Report(f.T.Context(), f.agent, grant.ActionID, result)
	f.OK(err)
}

func (f gateFixture) findApplied(grant gate.Answer) {
	f.T.Helper()
	discovery := gate.Discovery{Applied: true, Note: "asked the vendor"}
	_, err := f.Gate.RecordFinding(f.T.Context(), f.operator, grant.ActionID, discovery)
	f.OK(err)
}

func (f fixture) story(id string) incident.Story {
	f.T.Helper()
	story, err := f.Incidents.Tell(f.T.Context(), f.operator, id)
	f.OK(err)
	return story
}

// expectSafety checks an incident's safe state and the moves that it offers.
func (f fixture) expectSafety(id string, want incident.Safety, moves ...incident.Move) incident.Story {
	f.T.Helper()
	story := f.story(id)
	var got []incident.Move
	for _, next := range story.Next {
		got = append(got, next.Move)
	}
	if story.SafeState.State != want || len(story.SafeState.Reasons) == 0 || !slices.Equal(got, moves) {
		f.T.Fatalf("got %+v and the moves %v, want %s and %v", story.SafeState, got, want, moves)
	}
	return story
}

func recoveries(story incident.Story) (types []string) {
	for _, entry := range slices.Backward(story.Timeline) {
		if entry.Recovery {
			types = append(types, entry.Type)
		}
	}
	return types
}

func TestOneVendorOutageOverManyTracesIsOneIncidentAndOneCall(t *testing.T) {
	testenv.Slow(t, "it makes 300 calls")
	eachGateFixture(t, func(t *testing.T, f gateFixture) {
		grants := make([]gate.Answer, 300)
		for i := range grants {
			grants[i] = f.begin(render("shot-"+strconv.Itoa(i), fmt.Sprintf("%032x", i+1), "acme"))
		}
		for _, grant := range grants[:270] {
			f.report(grant, gate.Unknown)
		}
		f.Advance(time.Minute) // the other workers are never heard from
		id := f.expect(incident.StateOpen, 301, 301, 301).ID
		story := f.expectSafety(id, incident.Uncontained,
			incident.ResolveOutcomes, incident.HaltWork, incident.Acknowledge)
		if story.Vendor != "acme" || len(story.Roots) != 300 || len(story.Runs) != 300 {
			t.Errorf("got the vendor %q, %d roots and %d runs", story.Vendor, len(story.Roots), len(story.Runs))
		}
		if w := story.Work; w.Unknown != 300 || w.Held != 600*money.Unit {
			t.Errorf("got %d unknown, with %s held", w.Unknown, w.Held)
		}
		if !slices.ContainsFunc(story.Timeline, func(e incident.Entry) bool { return e.Type == "breaker.opened" }) {
			t.Errorf("the outcomes have pushed the breaker off the timeline: %+v", story.Timeline)
		}
		if found := f.list(incident.Filter{Trace: fmt.Sprintf("%032X", 171)}); len(found) != 1 || found[0].ID != id {
			t.Errorf("one of its traces finds %+v", found)
		}
		if len(story.Timeline) > 5 {
			t.Errorf("the timeline has %d lines", len(story.Timeline))
		}

		for _, grant := range grants {
			f.findApplied(grant)
		}
		f.expect(incident.StateOpen, 301, 1, 301)
		f.expectSafety(id, incident.Contained, incident.HaltWork, incident.CloseBreaker, incident.Acknowledge)
		f.OK(f.Gate.CloseBreaker(t.Context(), f.operator, "acme"))
		f.expect(incident.StateResolved, 301, 0, 301)
		f.expectSafety(id, incident.Contained)
		f.expectCalls(incident.Opened)
	})
}

func TestABreakerThatOpensAndRecoversTellsItsOwnStory(t *testing.T) {
	eachGateFixture(t, func(t *testing.T, f gateFixture) {
		f.Policy("gate: {fallbacks: {acme: [nova]}}")
		early := f.begin(render("early", "t9", "acme"))
		for i := range 5 {
			f.report(f.begin(render("shot-"+strconv.Itoa(i), "t"+strconv.Itoa(i), "acme")), gate.Failed)
		}
		f.report(early, gate.Failed)
		fallback := render("shot-0/nova", "t0", "nova")
		fallback.FallbackFor = "shot-0"
		f.report(f.begin(fallback), gate.Succeeded)
		f.Advance(30 * time.Second)
		for i := 1; i <= 3; i++ {
			f.report(f.begin(render("shot-"+strconv.Itoa(i), "t"+strconv.Itoa(i), "acme")), gate.Succeeded)
		}

		story := f.story(f.expect(incident.StateResolved, 1, 0, 1).ID)
		if want := []string{"t0", "t1", "t2", "t3", "t4", "t9"}; !slices.Equal(story.Roots, want) {
			t.Errorf("it touches %v, want %v", story.Roots, want)
		}
		want := []string{"action.fell_back", "action.reported", "breaker.closed", "incident.resolved"}
		if got := recoveries(story); !slices.Equal(got, want) {
			t.Errorf("the timeline's recoveries are %v, want %v", got, want)
		}
	})
}

func TestAnUnknownThatMayRecoverIsAWarningUntilItNeedsAPerson(t *testing.T) {
	eachGateFixture(t, func(t *testing.T, f gateFixture) {
		request := render("shot", "", "")
		request.Recovery = gate.Lookup
		f.report(f.begin(request), gate.Unknown)
		story := f.expectSafety(f.only().ID, incident.Uncontained,
			incident.ResolveOutcomes, incident.HaltWork, incident.Acknowledge)
		if story.Severity != incident.Warning || story.Work.HeldUnknown != 2*money.Unit {
			t.Errorf("got %+v, holding %s", story.Headline, story.Work.HeldUnknown)
		}
		f.Advance(5 * time.Minute)
		f.expectCalls(incident.Opened, incident.SeverityRose)
		if link := f.story(story.ID).Next[0].Link; !strings.HasPrefix(link, "/reviews/") {
			t.Errorf("the one outcome is at %s", link)
		}
	})
}

func TestAnIncidentWaitsForItsUnknownOutcomes(t *testing.T) {
	eachGateFixture(t, func(t *testing.T, f gateFixture) {
		slow := firing("Slow", "episode", incident.Warning)
		f.send(slow)
		id := f.only().ID
		request := render("shot", "shot", "acme")
		request.RootTraceID = "episode"
		grant := f.begin(request)
		f.report(grant, gate.Unknown)
		f.send(ended(slow))
		if found := f.list(incident.Filter{Trace: "shot"}); len(found) != 2 {
			t.Fatalf("want the root's incident and the vendor's, got %+v", found)
		}
		f.findApplied(grant)
		if got := f.story(id); got.State != incident.StateResolved || got.Work.Spent != 2*money.Unit {
			t.Errorf("it is %s, with %s spent", got.State, got.Work.Spent)
		}
	})
}

func TestALateResultThatSettlesItsOwnLapseCallsNobody(t *testing.T) {
	eachGateFixture(t, func(_ *testing.T, f gateFixture) {
		grant := f.begin(render("shot", "t1", "acme"))
		f.Clock.Advance(time.Minute)
		f.report(grant, gate.Succeeded)
		f.expectCalls()
	})
}

func TestDenialsOverrunsAndContradictionsAlertOnTheirTrace(t *testing.T) {
	eachGateFixture(t, func(t *testing.T, f gateFixture) {
		grant := f.begin(render("dear", "t1", "acme"))
		overrun := gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Succeeded, Cost: new(9 * money.Unit)}
		_, err := f.Gate.Report(t.Context(), f.agent, grant.ActionID, overrun)
		f.OK(err)
		grant = f.begin(render("odd", "t1", "acme"))
		f.report(grant, gate.Failed)
		f.report(grant, gate.Succeeded)
		outside := render("wipe", "t1", "")
		outside.Action.Name = "bucket.delete"
		_, err = f.Gate.Begin(t.Context(), f.agent, outside)
		f.Refused(err, "forbidden")

		var got []string
		for _, kind := range f.story(f.expect(incident.StateOpen, 3, 3, 3).ID).Kinds {
			got = append(got, kind.Example.Name+" "+string(kind.Tally.Level()))
			f.send(ended(incident.Notice{About: kind.Example.About})) // no sender can resolve these
		}
		slices.Sort(got)
		if !slices.Equal(got, []string{"AccessDenied critical", "CostOverrun warning", "OutcomeContradicted critical"}) {
			t.Errorf("got %q", got)
		}
		f.Advance(6 * time.Hour)
		if i := f.expect(incident.StateOpen, 6, 3, 3); i.Tally.Silent != 0 {
			t.Error("Sluice's own alerts went silent")
		}
	})
}

func TestSafeStateFollowsTheWorkOnTheRoot(t *testing.T) {
	eachGateFixture(t, func(t *testing.T, f gateFixture) {
		alert := firing("Slow", "episode", incident.Warning)
		alert.RunbookURL = "https://wiki.example.org/slow"
		alert.Service = "render"
		f.send(alert)
		id := f.only().ID
		f.OK(f.Incidents.Acknowledge(t.Context(), f.operator, id, ""))
		f.expectSafety(id, incident.Unseen, incident.HaltWork, incident.OpenRunbook, incident.Close)

		origin := trace.Origin{TraceID: "shot", RootTraceID: "episode", RunID: "editing"}
		f.Submit(f.agent, review.Request{Key: "cut", Origin: origin})
		grant := f.begin(render("one", "shot", "acme")) // It names no root, but the review has given the link.
		f.expectSafety(id, incident.Uncontained,
			incident.HaltWork, incident.OpenRunbook, incident.DecideReviews, incident.Close)
		f.report(grant, gate.Succeeded)
		dear := render("dear", "shot", "acme")
		dear.Cost = new(5000 * money.Unit)
		_, err := f.Gate.Begin(t.Context(), f.agent, dear)
		f.Refused(err, "budget_exhausted")
		story := f.expectSafety(id, incident.Uncontained,
			incident.HaltWork, incident.TopUp, incident.OpenRunbook, incident.DecideReviews, incident.Close)
		got := fmt.Sprint(story.Runs, story.Services, story.Work.PendingReviews, story.Work.Spent, " ", story.Next[1].Label)
		if got != "[editing run-shot] [render] 2 2.00 Top up the budget renders, or refuse" {
			t.Errorf("got %s", got)
		}

		request := gate.HaltRequest{Target: story.Work.Stoppable, Reason: "until we know more"}
		halt, _, err := f.Gate.Halt(t.Context(), f.operator, request)
		f.OK(err)
		f.expectSafety(id, incident.Contained,
			incident.TopUp, incident.OpenRunbook, incident.DecideReviews, incident.LiftHalt, incident.Close)
		_, err = f.Gate.Lift(t.Context(), f.operator, halt.ID)
		f.OK(err)
		f.Advance(5 * time.Minute)
		f.expectSafety(id, incident.Contained,
			incident.HaltWork, incident.TopUp, incident.OpenRunbook, incident.DecideReviews, incident.Close)
	})
}

func TestAHaltOnARootHoldsAfterLateLinksChangeTheRoot(t *testing.T) {
	eachGateFixture(t, func(t *testing.T, f gateFixture) {
		f.link("take", "shot")
		f.link("cut", "shot")
		f.link("cut", "scene") // shot and scene are one family now, and scene is its root
		f.halt("scene")
		f.link("scene", "episode")
		f.link("credits", "episode")
		_, err := f.Gate.Begin(t.Context(), f.agent, render("one", "take", "acme"))
		f.Refused(err, "halted")
		f.begin(render("two", "credits", "acme"))
	})
}

func TestAVeryLargeFamilyHidesNoRunningAction(t *testing.T) {
	eachGateFixture(t, func(_ *testing.T, f gateFixture) {
		many := make([]incident.Notice, incident.MostNamed+1)
		for i := range many {
			many[i] = under(firing("Slow", fmt.Sprintf("shot-%04d", i), incident.Warning), "episode")
		}
		f.send(many...)
		f.begin(render("last", many[len(many)-1].TraceID, "acme"))
		f.expectSafety(f.only().ID, incident.Uncontained, incident.HaltWork, incident.Acknowledge)
	})
}

func TestACostThatNoBudgetPaysForRaisesAnAlert(t *testing.T) {
	eachGateFixture(t, func(t *testing.T, f gateFixture) {
		for _, cost := range []money.Amount{0, 3 * money.Unit} {
			grant := f.begin(gate.Request{Key: "shot at " + cost.String(), Action: review.Action{Name: "render.submit"}})
			result := gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Succeeded, Cost: &cost}
			_, err := f.Gate.Report(t.Context(), f.agent, grant.ActionID, result)
			f.OK(err)
		}
		if got := f.expect(incident.StateOpen, 1, 1, 1).Title; got != "shot at 3.00 cost $3.00, and no budget pays for it" {
			t.Errorf("the incident is %q", got)
		}
	})
}

func TestACallTeachesItsLinkWhateverTheAnswer(t *testing.T) {
	eachGateFixture(t, func(t *testing.T, f gateFixture) {
		f.report(f.begin(render("done", "first", "acme")), gate.Succeeded)
		f.begin(render("running", "first", "acme"))
		for answer, request := range map[string]gate.Request{
			"repeat":     render("done", "", "acme"),
			"in_flight":  render("running", "", "acme"),
			"key_reused": render("done", "", "nova"),
		} {
			request.TraceID, request.RootTraceID = answer, "episode"
			if _, err := f.Gate.Begin(t.Context(), f.agent, request); answer == "repeat" {
				f.OK(err)
			} else {
				f.Refused(err, answer)
			}
			if root, err := incident.RootOf(f.Read(), f.Project, answer); root != "episode" {
				t.Errorf("after %s the root is %q: %v", answer, root, err)
			}
		}
	})
}
