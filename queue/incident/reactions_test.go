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
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
)

// studio is a desk with an agent that pays for renders from a budget of 1,000.00.
type studio struct {
	desk
	agent policy.Actor
}

func eachStudio(t *testing.T, test func(t *testing.T, s studio)) {
	t.Helper()
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		_, _, err := w.Budgets.Create(t.Context(), w.Person("olga", policy.BudgetOwner), budget.Request{Name: "renders", Ceiling: new(1000 * money.Unit)})
		w.OK(err)
		test(t, studio{newDesk(w), w.Agent("render", "render.*")})
	})
}

func render(key, traceID, vendor string) gate.Request {
	return gate.Request{
		Key: key, Action: review.Action{Name: "render.submit", Args: json.RawMessage(strconv.Quote(key))}, Vendor: vendor,
		Budget: "renders", Cost: new(2 * money.Unit), Origin: trace.Origin{TraceID: traceID, RunID: "run-" + traceID},
	}
}

func (s studio) begin(request gate.Request) gate.Answer {
	s.T.Helper()
	grant, err := s.Gate.Begin(s.T.Context(), s.agent, request)
	s.OK(err)
	return grant
}

func (s studio) report(grant gate.Answer, outcome gate.State) {
	s.T.Helper()
	_, err := s.Gate.Report(s.T.Context(), s.agent, grant.ActionID, gate.Result{AttemptID: grant.AttemptID, Outcome: outcome})
	s.OK(err)
}

func (s studio) find(grant gate.Answer, applied bool) {
	s.T.Helper()
	_, err := s.Gate.RecordFinding(s.T.Context(), s.operator, grant.ActionID, gate.Discovery{Applied: applied, Note: "asked the vendor"})
	s.OK(err)
}

func (d desk) story(id string) incident.Story {
	d.T.Helper()
	story, err := d.Incidents.Tell(d.T.Context(), d.operator, id)
	d.OK(err)
	return story
}

// expectSafety checks an incident's safe state and the moves that it offers.
func (d desk) expectSafety(id string, want incident.Safety, moves ...incident.Move) incident.Story {
	d.T.Helper()
	story := d.story(id)
	var got []incident.Move
	for _, next := range story.Next {
		got = append(got, next.Move)
	}
	if story.SafeState.State != want || len(story.SafeState.Reasons) == 0 || !slices.Equal(got, moves) {
		d.T.Fatalf("got %+v and the moves %v, want %s and %v", story.SafeState, got, want, moves)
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
	eachStudio(t, func(t *testing.T, s studio) {
		grants := make([]gate.Answer, 300)
		for i := range grants {
			grants[i] = s.begin(render("shot-"+strconv.Itoa(i), fmt.Sprintf("%032x", i+1), "acme"))
		}
		for _, grant := range grants[:270] {
			s.report(grant, gate.Unknown)
		}
		s.Advance(time.Minute) // the other workers are never heard from
		id := s.expect(incident.StateOpen, 301, 301, 301).ID
		story := s.expectSafety(id, incident.Uncontained, incident.ResolveOutcomes, incident.HaltWork, incident.Acknowledge)
		if w := story.Work; story.Vendor != "acme" || len(story.Roots) != 300 || len(story.Runs) != 300 || w.Unknown != 300 || w.Held != 600*money.Unit {
			t.Errorf("got %d roots, %d runs, %d unknown, %s held", len(story.Roots), len(story.Runs), w.Unknown, w.Held)
		}
		if !slices.ContainsFunc(story.Timeline, func(e incident.Entry) bool { return e.Type == "breaker.opened" }) {
			t.Errorf("the outcomes have pushed the breaker off the timeline: %+v", story.Timeline)
		}
		if found := s.list(incident.Filter{Trace: fmt.Sprintf("%032X", 171)}); len(found) != 1 || found[0].ID != id {
			t.Errorf("one of its traces finds %+v", found)
		}
		if len(story.Timeline) > 5 {
			t.Errorf("the timeline has %d lines", len(story.Timeline))
		}

		for _, grant := range grants {
			s.find(grant, true)
		}
		s.expect(incident.StateOpen, 301, 1, 301)
		s.expectSafety(id, incident.Contained, incident.HaltWork, incident.CloseBreaker, incident.Acknowledge)
		s.OK(s.Gate.CloseBreaker(t.Context(), s.operator, "acme"))
		s.expect(incident.StateResolved, 301, 0, 301)
		s.expectSafety(id, incident.Contained)
		s.expectCalls(incident.Opened)
	})
}

func TestABreakerThatOpensAndRecoversTellsItsOwnStory(t *testing.T) {
	eachStudio(t, func(t *testing.T, s studio) {
		s.Policy("gate: {fallbacks: {acme: [nova]}}")
		early := s.begin(render("early", "t9", "acme"))
		for i := range 5 {
			s.report(s.begin(render("shot-"+strconv.Itoa(i), "t"+strconv.Itoa(i), "acme")), gate.Failed)
		}
		s.report(early, gate.Failed)
		fallback := render("shot-0/nova", "t0", "nova")
		fallback.FallbackFor = "shot-0"
		s.report(s.begin(fallback), gate.Succeeded)
		s.Advance(30 * time.Second)
		for i := 1; i <= 3; i++ {
			s.report(s.begin(render("shot-"+strconv.Itoa(i), "t"+strconv.Itoa(i), "acme")), gate.Succeeded)
		}

		story := s.story(s.expect(incident.StateResolved, 1, 0, 1).ID)
		if want := []string{"t0", "t1", "t2", "t3", "t4", "t9"}; !slices.Equal(story.Roots, want) {
			t.Errorf("it touches %v, want %v", story.Roots, want)
		}
		if got, want := recoveries(story), []string{"action.fell_back", "action.reported", "breaker.closed", "incident.resolved"}; !slices.Equal(got, want) {
			t.Errorf("the timeline's recoveries are %v, want %v", got, want)
		}
	})
}

func TestAnUnknownThatMayRecoverIsAWarningUntilItNeedsAPerson(t *testing.T) {
	eachStudio(t, func(t *testing.T, s studio) {
		request := render("shot", "", "")
		request.Recovery = gate.Lookup
		s.report(s.begin(request), gate.Unknown)
		story := s.expectSafety(s.only().ID, incident.Uncontained, incident.ResolveOutcomes, incident.HaltWork, incident.Acknowledge)
		if story.Severity != incident.Warning || story.Work.HeldUnknown != 2*money.Unit {
			t.Errorf("got %+v, holding %s", story.Headline, story.Work.HeldUnknown)
		}
		s.Advance(5 * time.Minute)
		s.expectCalls(incident.Opened, incident.SeverityRose)
		if link := s.story(story.ID).Next[0].Link; !strings.HasPrefix(link, "/reviews/") {
			t.Errorf("the one outcome is at %s", link)
		}
	})
}

func TestAnIncidentWaitsForItsUnknownOutcomes(t *testing.T) {
	eachStudio(t, func(t *testing.T, s studio) {
		slow := firing("Slow", "episode", incident.Warning)
		s.send(slow)
		id := s.only().ID
		request := render("shot", "shot", "acme")
		request.RootTraceID = "episode"
		grant := s.begin(request)
		s.report(grant, gate.Unknown)
		s.send(ended(slow))
		if found := s.list(incident.Filter{Trace: "shot"}); len(found) != 2 {
			t.Fatalf("want the root's incident and the vendor's, got %+v", found)
		}
		s.find(grant, true)
		if got := s.story(id); got.State != incident.StateResolved || got.Work.Spent != 2*money.Unit {
			t.Errorf("it is %s, with %s spent", got.State, got.Work.Spent)
		}
	})
}

func TestALateResultThatSettlesItsOwnLapseCallsNobody(t *testing.T) {
	eachStudio(t, func(_ *testing.T, s studio) {
		grant := s.begin(render("shot", "t1", "acme"))
		s.Clock.Advance(time.Minute)
		s.report(grant, gate.Succeeded)
		s.expectCalls()
	})
}

func TestDenialsOverrunsAndContradictionsAlertOnTheirTrace(t *testing.T) {
	eachStudio(t, func(t *testing.T, s studio) {
		grant := s.begin(render("dear", "t1", "acme"))
		_, err := s.Gate.Report(t.Context(), s.agent, grant.ActionID, gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Succeeded, Cost: new(9 * money.Unit)})
		s.OK(err)
		grant = s.begin(render("odd", "t1", "acme"))
		s.report(grant, gate.Failed)
		s.report(grant, gate.Succeeded)
		outside := render("wipe", "t1", "")
		outside.Action.Name = "bucket.delete"
		_, err = s.Gate.Begin(t.Context(), s.agent, outside)
		s.Refused(err, "forbidden")

		var got []string
		for _, kind := range s.story(s.expect(incident.StateOpen, 3, 3, 3).ID).Kinds {
			got = append(got, kind.Example.Name+" "+string(kind.Tally.Level()))
			s.send(ended(incident.Notice{About: kind.Example.About})) // no sender can resolve these
		}
		if slices.Sort(got); !slices.Equal(got, []string{"AccessDenied critical", "CostOverrun warning", "OutcomeContradicted critical"}) {
			t.Errorf("got %q", got)
		}
		s.Advance(6 * time.Hour)
		if i := s.expect(incident.StateOpen, 6, 3, 3); i.Tally.Silent != 0 {
			t.Error("Sluice's own alerts went silent")
		}
	})
}

func TestSafeStateFollowsTheWorkOnTheRoot(t *testing.T) {
	eachStudio(t, func(t *testing.T, s studio) {
		alert := firing("Slow", "episode", incident.Warning)
		alert.RunbookURL, alert.Service = "https://wiki.example.org/slow", "render"
		s.send(alert)
		id := s.only().ID
		s.OK(s.Incidents.Acknowledge(t.Context(), s.operator, id, ""))
		s.expectSafety(id, incident.Unseen, incident.HaltWork, incident.OpenRunbook, incident.Close)

		s.Submit(s.agent, review.Request{Key: "cut", Origin: trace.Origin{TraceID: "shot", RootTraceID: "episode", RunID: "editing"}})
		grant := s.begin(render("one", "shot", "acme")) // which names no root: the review has taught it
		s.expectSafety(id, incident.Uncontained, incident.HaltWork, incident.OpenRunbook, incident.DecideReviews, incident.Close)
		s.report(grant, gate.Succeeded)
		dear := render("dear", "shot", "acme")
		dear.Cost = new(5000 * money.Unit)
		_, err := s.Gate.Begin(t.Context(), s.agent, dear)
		s.Refused(err, "budget_exhausted")
		story := s.expectSafety(id, incident.Uncontained, incident.HaltWork, incident.TopUp, incident.OpenRunbook, incident.DecideReviews, incident.Close)
		if got := fmt.Sprint(story.Runs, story.Services, story.Work.PendingReviews, story.Work.Spent, " ", story.Next[1].Label); got != "[editing run-shot] [render] 2 2.00 Top up the budget renders, or change course" {
			t.Errorf("got %s", got)
		}

		halt, _, err := s.Gate.Halt(t.Context(), s.operator, gate.HaltRequest{Target: story.Work.Stoppable, Reason: "until we know more"})
		s.OK(err)
		s.expectSafety(id, incident.Contained, incident.TopUp, incident.OpenRunbook, incident.DecideReviews, incident.LiftHalt, incident.Close)
		_, err = s.Gate.Lift(t.Context(), s.operator, halt.ID)
		s.OK(err)
		s.Advance(5 * time.Minute)
		s.expectSafety(id, incident.Contained, incident.HaltWork, incident.TopUp, incident.OpenRunbook, incident.DecideReviews, incident.Close)
	})
}

func TestAHaltOnARootHoldsAfterLateLinksChangeTheRoot(t *testing.T) {
	eachStudio(t, func(t *testing.T, s studio) {
		s.link("take", "shot")
		s.link("cut", "shot")
		s.link("cut", "scene") // shot and scene are one family now, and scene is its root
		_, _, err := s.Gate.Halt(t.Context(), s.operator, gate.HaltRequest{Target: gate.Target{RootTraceID: "scene"}, Reason: "stop"})
		s.OK(err)
		s.link("scene", "episode")
		s.link("credits", "episode")
		_, err = s.Gate.Begin(t.Context(), s.agent, render("one", "take", "acme"))
		s.Refused(err, "halted")
		s.begin(render("two", "credits", "acme"))
	})
}

func TestAVeryLargeFamilyHidesNoRunningAction(t *testing.T) {
	eachStudio(t, func(_ *testing.T, s studio) {
		many := make([]incident.Notice, incident.MostNamed+1)
		for i := range many {
			many[i] = under(firing("Slow", fmt.Sprintf("shot-%04d", i), incident.Warning), "episode")
		}
		s.send(many...)
		s.begin(render("last", many[len(many)-1].TraceID, "acme"))
		s.expectSafety(s.only().ID, incident.Uncontained, incident.HaltWork, incident.Acknowledge)
	})
}

func TestACostThatNoBudgetPaysForRaisesAnAlert(t *testing.T) {
	eachStudio(t, func(t *testing.T, s studio) {
		for _, cost := range []money.Amount{0, 3 * money.Unit} {
			grant := s.begin(gate.Request{Key: "shot at " + cost.String(), Action: review.Action{Name: "render.submit"}})
			_, err := s.Gate.Report(t.Context(), s.agent, grant.ActionID, gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Succeeded, Cost: &cost})
			s.OK(err)
		}
		if got := s.expect(incident.StateOpen, 1, 1, 1).Title; got != "shot at 3.00 cost $3.00, and no budget pays for it" {
			t.Errorf("the incident is %q", got)
		}
	})
}

func TestACallTeachesItsLinkWhateverTheAnswer(t *testing.T) {
	eachStudio(t, func(t *testing.T, s studio) {
		s.report(s.begin(render("done", "first", "acme")), gate.Succeeded)
		s.begin(render("running", "first", "acme"))
		for answer, request := range map[string]gate.Request{
			"repeat": render("done", "", "acme"), "in_flight": render("running", "", "acme"), "key_reused": render("done", "", "nova"),
		} {
			request.TraceID, request.RootTraceID = answer, "episode"
			if _, err := s.Gate.Begin(t.Context(), s.agent, request); answer == "repeat" {
				s.OK(err)
			} else {
				s.Refused(err, answer)
			}
			if root, err := incident.RootOf(s.Read(), s.Project, answer); root != "episode" {
				t.Errorf("after %s the root is %q: %v", answer, root, err)
			}
		}
	})
}
