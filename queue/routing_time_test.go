package queue_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// officeHours applies a policy in which support keeps hours, and one rule with these effects matches everything.
func (f routingFixture) officeHours(effects string) {
	f.T.Helper()
	f.Policy(`
teams:
  support: {hours: {zone: Europe/Berlin, open: ["mon-fri 09:00-17:30"]}}
  managers: {}
  finance: {}
rules: [{name: all, when: "true", team: support, ` + effects + "}]")
}

const twoSteps = "escalate: [{after: 30m, team: managers}, {after: 2h, team: finance}]"

func within(d time.Duration, onDeadline string) func(*review.Request) {
	return func(r *review.Request) {
		r.Timeout = duration.Duration(d)
		r.OnDeadline = onDeadline
	}
}

func (f routingFixture) wantCause(cause review.Cause) {
	f.T.Helper()
	events := f.Events("review.escalated")
	if last := events[len(events)-1]; !strings.Contains(string(last.Data), string(cause)) {
		f.T.Fatalf("the last escalation is %s, want %s", last.Data, cause)
	}
}

func TestStepsCountOnlyOpenTime(t *testing.T) {
	eachRouting(t, func(t *testing.T, f routingFixture) {
		f.officeHours(twoSteps)
		f.moveTo("2027-03-26T17:20:00+01:00")
		id := f.refund(100).ID
		due := must(f.Reviews.NextRerouting(f.Read(), f.Project))
		if want := "2027-03-29T07:20:00Z"; due.UTC().Format(time.RFC3339) != want {
			t.Errorf("the next sweep is at %v, want %s", due, want)
		}
		f.moveTo("2027-03-29T09:19:59+02:00")
		f.Refused(f.vote(f.mia, id, review.Approve), "forbidden")
		f.moveTo("2027-03-29T09:20:00+02:00")
		f.want(id, review.Pending, "support", "managers")
		f.wantCause(review.Unanswered)

		f.Clock.Advance(90 * time.Minute) // A command does not wait for the sweep.
		f.Decide(f.fay, id, review.Approve)
		f.want(id, review.Approved, "support", "managers", "finance")
		f.OK(f.call(100, id, ""))
	})
}

func TestARulesDeadlineBeforeTheNextOpeningEscalatesButAnAgentsDoesNot(t *testing.T) {
	eachRouting(t, func(t *testing.T, f routingFixture) {
		f.officeHours("timeout: 8h, " + twoSteps)
		f.moveTo("2027-03-25T17:20:00+01:00")
		beforeClosing := f.refund(100).ID
		f.want(beforeClosing, review.Pending, "support")
		f.moveTo("2027-03-25T17:30:00+01:00")
		f.want(beforeClosing, review.Pending, "support", "managers") // The managers are open, so it stops with them.
		f.wantCause(review.Closed)
		if atOnce := f.refund(101); len(atOnce.EscalatedTo) != 1 {
			t.Errorf("the answer to the request has %+v", atOnce.Routing)
		}

		f.moveTo("2027-03-26T06:00:00+01:00")
		f.want(beforeClosing, review.Expired, "support", "managers")
		hurried := f.refund(102, within(time.Minute, review.Expire)).ID
		overdue := f.refund(103, within(time.Minute, review.Escalate)).ID
		f.Advance(time.Hour)
		f.want(hurried, review.Expired, "support")
		f.want(overdue, review.Pending, "support")
	})
}

func TestAnAgentCanShortenARulesDeadlineButNotLengthenIt(t *testing.T) {
	eachRouting(t, func(t *testing.T, f routingFixture) {
		f.Policy(`
rules:
  - {name: all, when: "true", timeout: 2h}
  - {name: patient, when: action.args.amount == 5, on_deadline: escalate}`)
		none, longer := f.refund(1).ID, f.refund(2, within(9*time.Hour, review.Escalate)).ID
		shorter, overdue := f.refund(3, within(time.Hour, "")).ID, f.refund(4, within(time.Hour, review.Escalate)).ID
		patient := f.refund(5).ID
		f.Advance(time.Hour)
		f.want(shorter, review.Expired)
		f.want(none, review.Pending)
		if !f.Review(overdue).Overdue {
			t.Error("the agent's own deadline did not make it overdue")
		}
		f.Advance(time.Hour)
		for _, id := range []string{none, longer, overdue} {
			f.want(id, review.Expired)
			if closed := f.Review(id).ClosedAt; !closed.Equal(f.Store.Now()) {
				t.Errorf("it closed at %v", closed)
			}
		}
		f.want(patient, review.Pending)

		again := review.Reopening{Due: review.Due{Timeout: duration.Duration(9 * time.Hour)}}
		if got := must(f.Reviews.Reopen(t.Context(), f.agent, none, again)).Deadline; got.Sub(f.Store.Now()) != 2*time.Hour {
			t.Errorf("reopening moved the deadline to %v", got)
		}
	})
}

func TestAMemberTakesTheNextStepByHandAndOnlyOnce(t *testing.T) {
	eachRouting(t, func(t *testing.T, f routingFixture) {
		escalate := func(id, team string) error {
			return failure(f.Reviews.Escalate(t.Context(), f.sam, id, review.Escalation{Team: team}))
		}
		f.officeHours("quorum: 2, " + twoSteps)
		f.TeamMember("sue", "support")
		f.TeamMember("sid", "support")
		f.Refused(escalate(f.refund(99, func(r *review.Request) { r.RequestedBy = "sam" }).ID, ""), "self_approval")

		id := f.refund(100).ID
		f.Decide(f.sam, id, review.Approve)
		f.Refused(escalate(id, "finance"), "revision_changed")
		for _, team := range []string{"", "", "managers"} {
			f.OK(escalate(id, team))
			f.want(id, review.Pending, "support", "managers")
		}
		f.OK(escalate(id, "finance"))
		f.Refused(failure(f.Reviews.Escalate(t.Context(), f.mia, id, review.Escalation{})), "no_step_left")
		f.Decide(f.mia, id, review.Approve)
		f.want(id, review.Approved, "support", "managers", "finance")
	})
}

func (f routingFixture) wantStranded(firing int64) {
	f.T.Helper()
	var got int64
	for _, row := range must(f.Incidents.List(f.T.Context(), f.admin, incident.Filter{}, store.Paging{})).Items {
		got += must(f.Incidents.Get(f.T.Context(), f.admin, row.ID)).Tally.Firing()
	}
	if got != firing {
		f.T.Fatalf("%d alerts are firing, want %d", got, firing)
	}
}

func TestTooFewPeopleEscalateAtOnceAndThenRaiseAnAlert(t *testing.T) {
	eachRouting(t, func(t *testing.T, f routingFixture) {
		f.want(f.refund(99, func(r *review.Request) { r.RequestedBy = "sam" }).ID, review.Pending, "support", "managers")
		refund, large := f.refund(100).ID, f.refund(2000).ID
		f.Decide(f.fay, large, review.Approve)
		f.Away(f.fay, time.Hour) // Her vote is in, so it does not matter that she is away.
		f.Away(f.sam, time.Hour)
		f.Advance(0)
		f.want(refund, review.Pending, "support", "managers")
		f.wantCause(review.TooFew)
		f.wantStranded(0)

		second, third := f.refund(3000), f.refund(4000)
		if second.StrandedIn != "finance" {
			t.Errorf("the answer to the request has %+v", second.Routing)
		}
		f.Advance(time.Minute)
		f.wantStranded(2)
		must(f.Reviews.Cancel(t.Context(), f.agent, third.ID, ""))
		f.wantStranded(1)
		f.Advance(time.Hour)
		f.wantStranded(0)

		until := f.Store.Now().Add(time.Minute)
		f.OK(f.Accounts.SetTeams(t.Context(), f.admin, "finn", []account.Membership{{Team: "finance", Until: until}}))
		f.Advance(0)
		if due := must(f.Reviews.NextRerouting(f.Read(), f.Project)); !due.Equal(until) {
			t.Errorf("the next sweep is at %v, want the end of the membership", due)
		}
		f.Advance(time.Minute)
		f.wantStranded(2)
	})
}

func TestAStepBackOfTheClockCountsOpenTimeAgain(t *testing.T) {
	eachRouting(t, func(t *testing.T, f routingFixture) {
		f.officeHours("timeout: 3d, " + twoSteps)
		f.moveTo("2027-03-22T10:00:00+01:00")
		f.moveTo("2027-03-22T20:00:00+01:00") // By this fast clock, the first step would be taken tomorrow.
		id := f.refund(100).ID
		f.moveTo("2027-03-22T10:00:00+01:00")
		if len(f.Events(store.ClockSteppedBack{}.EventType())) == 0 {
			t.Fatal("the clock did not step back")
		}
		f.Advance(29 * time.Minute)
		f.want(id, review.Pending, "support")
		f.Advance(time.Minute)
		f.want(id, review.Pending, "support", "managers")
		if got := f.Review(id); !got.RuleDeadline.Equal(got.Deadline) || got.Deadline.Sub(got.OpenedAt) != 72*time.Hour {
			t.Errorf("the deadlines are %v and %v", got.Deadline, got.RuleDeadline)
		}
	})
}
