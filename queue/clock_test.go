package queue_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/clock"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/notify/notifytest"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

const day = duration.Day

// clockFixture is a project with an approver and an agent.
type clockFixture struct {
	*queuetest.World
	dana, agent policy.Actor
}

func newClockFixture(w *queuetest.World) clockFixture {
	return clockFixture{World: w, dana: w.Person("dana", policy.Admin), agent: w.Agent("payer")}
}

func eachClockFixture(t *testing.T, test func(t *testing.T, f clockFixture)) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) { test(t, newClockFixture(w)) })
}

// whileFast runs write under a clock that is a day fast, and then corrects the clock.
func (f clockFixture) whileFast(write func()) {
	f.Clock.Advance(day)
	write()
	f.Clock.Advance(-day)
}

func (f clockFixture) writeWhileFast() {
	f.whileFast(func() { f.Submit(f.agent, review.Request{Key: "written while fast"}) })
}

// replica is another process on the same database, whose clock differs by offset.
func (f clockFixture) replica(offset time.Duration) clockFixture {
	db := f.Database
	db.Clock = clock.NewFake(f.Clock.Now().Add(offset))
	db.Options.Clock = db.Clock
	f.World = queuetest.New(f.T, db)
	return f
}

// approve returns the call that a new approval allows.
func (f clockFixture) approve(key string, validFor time.Duration) gate.Request {
	call := payment(key)
	request := review.Request{Key: key, Action: &call.Action, ValidFor: duration.Duration(validFor)}
	call.ReviewID = f.Decide(f.dana, f.Submit(f.agent, request).ID, review.Approve).ID
	return call
}

func (f clockFixture) begin(call gate.Request) gate.Answer {
	f.T.Helper()
	grant, err := f.Gate.Begin(f.T.Context(), f.agent, call)
	f.OK(err)
	return grant
}

func (f clockFixture) wantExpired(call gate.Request) {
	f.T.Helper()
	_, err := f.Gate.Begin(f.T.Context(), f.agent, call)
	f.Refused(err, "approval_expired")
}

func (f clockFixture) wantAction(grant gate.Answer, want gate.State) {
	f.T.Helper()
	if got := must(gate.Find(f.Read(), f.Project, grant.ActionID)).State(); got != want {
		f.T.Errorf("%s is %s, want %s", grant.Key, got, want)
	}
}

// wantSkewIncident checks the state of the one incident about the clock. An empty state means that there is none.
func (f clockFixture) wantSkewIncident(want incident.State) {
	f.T.Helper()
	var got incident.State
	const query = "SELECT state FROM incidents WHERE project = ? AND scope LIKE '%ClockSkew%'"
	for _, state := range must(store.All(f.Read(), store.Column[string], query, f.Project)) {
		got += incident.State(state)
	}
	if got != want {
		f.T.Errorf("the incident about the clock is %q, want %q", got, want)
	}
}

func TestTimeRunsOnAfterAWriteUnderAFastClock(t *testing.T) {
	eachClockFixture(t, func(t *testing.T, f clockFixture) {
		f.writeWhileFast()
		call := f.approve("approved", 2*time.Second)
		grant := f.begin(payment("leased"))
		asked := f.Submit(f.agent, review.Request{Key: "due", Due: review.Due{Timeout: duration.Duration(time.Minute)}})
		if !asked.OpenedAt.Equal(f.Store.Now()) {
			t.Errorf("a command's time is %v, and a reader's %v", asked.OpenedAt, f.Store.Now())
		}
		f.Clock.Advance(2 * time.Second)
		f.wantExpired(call)
		f.Advance(grant.LeaseLeft + time.Minute)
		f.wantAction(grant, gate.Unknown)
		if got := f.Review(asked.ID).State; got != review.Expired {
			t.Errorf("past its deadline the review is %s", got)
		}
	})
}

func TestNothingGivenUnderAFastClockLastsADayLonger(t *testing.T) {
	eachClockFixture(t, func(t *testing.T, f clockFixture) {
		var call gate.Request
		var grant gate.Answer
		var asked review.Detail
		f.whileFast(func() {
			call = f.approve("approved", time.Hour)
			leased := payment("leased")
			leased.Recovery = gate.Idempotent
			leased.KeyValidFor = new(duration.Duration(time.Hour))
			grant = f.begin(leased)
			asked = f.Submit(f.agent, review.Request{Key: "due", Due: review.Due{Timeout: duration.Duration(time.Hour)}})
		})
		f.wantExpired(call)
		inAnHour := f.Clock.Now().Add(time.Hour)
		if got := must(gate.Find(f.Read(), f.Project, grant.ActionID)).KeyUntil; !got.Equal(inAnHour) {
			t.Errorf("the vendor is trusted to keep the key until %v, want %v", got, inAnHour)
		}
		if got := f.Review(asked.ID).Deadline; !got.Equal(inAnHour) {
			t.Errorf("the deadline is %v, want %v", got, inAnHour)
		}
		f.Advance(grant.LeaseLeft - time.Second)
		f.wantAction(grant, gate.Running)
		f.Advance(time.Second)
		f.wantAction(grant, gate.Unknown)
	})
}

func TestAnApprovalUsedUnderAFastClockAllowsNoLaterAttempt(t *testing.T) {
	eachClockFixture(t, func(t *testing.T, f clockFixture) {
		var call gate.Request
		f.whileFast(func() {
			call = f.approve("approved", time.Hour)
			grant := f.begin(call)
			failure := gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Failed}
			must(f.Gate.Report(t.Context(), f.agent, grant.ActionID, failure))
		})
		f.Advance(2 * time.Hour)
		f.wantExpired(call)
	})
}

func TestABreakerThatOpenedUnderAFastClockProbesOnTime(t *testing.T) {
	eachClockFixture(t, func(t *testing.T, f clockFixture) {
		atVendor := func(key string) gate.Request {
			call := payment(key)
			call.Vendor = "acme"
			return call
		}
		f.whileFast(func() {
			for n := range 5 {
				grant := f.begin(atVendor(fmt.Sprint("down ", n)))
				failure := gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Failed}
				must(f.Gate.Report(t.Context(), f.agent, grant.ActionID, failure))
			}
		})
		_, err := f.Gate.Begin(t.Context(), f.agent, atVendor("probe"))
		f.Refused(err, "vendor_open")
		f.Advance(time.Minute)
		f.begin(atVendor("probe"))
	})
}

func TestAClockThatStepsBackRevivesNoApproval(t *testing.T) {
	eachClockFixture(t, func(_ *testing.T, f clockFixture) {
		short := f.approve("short", time.Hour)
		long := f.approve("long", 2*day)
		f.Advance(2 * time.Hour)
		f.Submit(f.agent, review.Request{Key: "later"})
		f.Clock.Advance(-90 * time.Minute)
		f.wantExpired(short)
		f.begin(long) // which is good by either clock
		f.wantSkewIncident(incident.StateOpen)
	})
}

func TestASkewIsLoggedAndAlertedOnceAndEndsAcrossARestart(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		var log bytes.Buffer
		db.Options.Logger = slog.New(slog.NewTextHandler(&log, nil))
		f := newClockFixture(queuetest.New(t, db))
		team := notifytest.NewReceiver(t)
		must(f.Notifications.Add(t.Context(), f.Local(), "team", team.As(outbound.Webhook)))
		f.writeWhileFast()
		f.Advance(0) // no command is needed to find it
		f.wantSkewIncident(incident.StateOpen)
		f.OK(f.Notifications.Deliver(t.Context()))
		if sent := fmt.Sprint(team.Requests()); !strings.Contains(sent, "behind the log") {
			t.Errorf("nobody was told: %s", sent)
		}

		restarted := f.replica(time.Hour)
		call := restarted.approve("after the restart", time.Minute)
		restarted.Advance(22 * time.Hour)
		restarted.wantExpired(call)
		restarted.wantSkewIncident(incident.StateOpen)
		restarted.Advance(time.Hour)
		restarted.Advance(time.Hour)
		restarted.wantSkewIncident(incident.StateResolved)
		if events := len(f.Events("clock.")); events != 2 || strings.Count(log.String(), "the clock is behind") != 1 {
			t.Errorf("got %d events about the clock, and the log:\n%s", events, &log)
		}
	})
}

func TestReplicasWithSlightlyDifferentClocksAgree(t *testing.T) {
	eachClockFixture(t, func(t *testing.T, f clockFixture) {
		replicas := []clockFixture{f, f.replica(store.ClockTolerance), f.replica(time.Second)}
		for round := range 5 {
			for i, replica := range replicas {
				replica.Submit(f.agent, review.Request{Key: fmt.Sprint(round, " ", i)})
				f.OK(replica.Sweep(t.Context()))
			}
			for _, replica := range replicas {
				replica.Clock.Advance(time.Second)
			}
		}
		var previous time.Time
		for _, e := range f.Events("") {
			if e.Time.Before(previous) || e.Time.After(replicas[1].Clock.Now()) || strings.HasPrefix(e.Type, "clock.") {
				t.Errorf("%s at %v follows an event at %v", e.Type, e.Time, previous)
			}
			previous = e.Time
		}
		f.wantSkewIncident("")
	})
}

func TestAReplicaThatStaysFastNeitherEndsNorRepeatsTheAlert(t *testing.T) {
	eachClockFixture(t, func(t *testing.T, f clockFixture) {
		fast := f.replica(day)
		fast.Advance(0)
		for round := range 3 {
			f.wantExpired(fast.approve(fmt.Sprint("approved ", round), time.Hour))
			for range 3 {
				fast.Advance(time.Hour)
				f.Advance(time.Hour)
				f.wantSkewIncident(incident.StateOpen)
			}
		}
		if ended := f.Events("clock.caught_up"); len(ended) > 0 {
			t.Errorf("the skew ended at %v", ended[0].Time)
		}
	})
}

func TestAccessGivenUnderAFastClockLastsNoLonger(t *testing.T) {
	eachClockFixture(t, func(t *testing.T, f clockFixture) {
		ctx := t.Context()
		f.Person("omar", policy.Viewer)
		lasting := f.Token(account.NewToken{Name: "lasting", Role: policy.Agent, Lifetime: 30 * day})
		var session, invitation, token string
		f.whileFast(func() {
			session = must(f.Accounts.AcceptInvitation(ctx, must(f.Accounts.Invite(ctx, f.Local(), "dana")), "correct horse"))
			invitation = must(f.Accounts.Invite(ctx, f.Local(), "omar"))
			token = f.Token(account.NewToken{Name: "brief", Role: policy.Agent, Lifetime: time.Hour})
		})
		f.Advance(0)
		f.wantSkewIncident(incident.StateOpen)
		_, err := f.Accounts.Authenticate(ctx, token)
		f.Refused(err, "unauthenticated")
		must(f.Accounts.Authenticate(ctx, lasting))

		f.Advance(account.InvitationLifetime)
		if _, err := f.Accounts.AcceptInvitation(ctx, invitation, "battery staple"); err == nil {
			t.Error("an invitation outlived its lifetime")
		}
		must(f.Accounts.Session(ctx, session))
		f.Advance(account.SessionLifetime - account.InvitationLifetime)
		_, err = f.Accounts.Session(ctx, session)
		f.Refused(err, "unauthenticated")
		f.wantSkewIncident(incident.StateResolved)
	})
}

func TestAFastClockGivesNoMonthItsBudgetTwice(t *testing.T) {
	eachClockFixture(t, func(t *testing.T, f clockFixture) {
		lastDay := time.Date(2027, 1, 31, 9, 0, 0, 0, time.UTC)
		f.Advance(lastDay.Sub(f.Clock.Now()))
		ceiling := new(must(money.Parse("10")))
		monthly := budget.Request{Name: "pay", Ceiling: ceiling, Period: budget.Monthly}
		_, _, err := f.Budgets.Create(t.Context(), f.dana, monthly)
		f.OK(err)
		spendAll := func(key string) error {
			call := payment(key)
			call.Budget, call.Cost = "pay", ceiling
			grant, err := f.Gate.Begin(t.Context(), f.agent, call)
			if err != nil {
				return err
			}
			success := gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Succeeded}
			_, err = f.Gate.Report(t.Context(), f.agent, grant.ActionID, success)
			return err
		}
		f.whileFast(func() { f.OK(spendAll("charged to February")) })
		f.OK(spendAll("January"))
		f.Refused(spendAll("January again"), "budget_exhausted")
		f.Advance(day)
		f.Refused(spendAll("February again"), "budget_exhausted")

		january := budget.Span{From: lastDay, To: lastDay.Add(time.Hour)}
		var keys []string
		for _, entry := range must(f.Budgets.Ledger(t.Context(), f.dana, "pay", january)).Items {
			keys = append(keys, entry.Key)
		}
		if got := strings.Join(keys, ", "); !strings.Contains(got, "January") || strings.Contains(got, "February") {
			t.Errorf("the ledger of 31 January has %s", got)
		}
	})
}
