package queue_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/notify/notifytest"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/report/dsse"
	"github.com/sluice-console/sluice/queue/report/reporttest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

// rest runs enough rounds for every project to finish its work and go to rest.
func rest(w *queuetest.World) {
	w.T.Helper()
	for range 4 {
		w.OK(w.Round(w.T.Context()))
	}
}

// sweepFixture is a process that writes, and another on the same database that only sweeps.
type sweepFixture struct {
	clockFixture
	sweeping *queuetest.World
}

// timedWork is something that a sweep must do at a set time, with no event to prompt it.
type timedWork struct {
	name string
	// start sets the work up, and returns how long it is until it is due.
	start func(f sweepFixture) time.Duration
	// done counts the rows that show that it was done.
	done string
}

func eventsOfType(name string) string {
	return "SELECT count(*) FROM events WHERE type = '" + name + "'"
}

func (f sweepFixture) leaseFor(d time.Duration) {
	call := payment("leased")
	call.Lease = duration.Duration(d)
	f.begin(call)
}

func (f sweepFixture) acceptRiskFor(d time.Duration) {
	ctx := f.T.Context()
	f.Clock.Advance(day) // The times in the sample report must be in the past.
	lab := f.Machine("ci", policy.Lab)
	key := dsse.GenerateKey()
	newKey := experiment.NewKey{Name: "ci", PublicKey: string(key.Public().PEM())}
	_, _, err := f.Experiments.RegisterKey(ctx, f.dana, newKey)
	f.OK(err)
	proposal, _, err := f.Experiments.SendPlan(ctx, lab, reporttest.PlanYAML(f.T))
	f.OK(err)
	f.Decide(f.dana, proposal.ReviewID, review.Approve)
	_, _, err = f.Experiments.SendReport(ctx, lab, reporttest.DuplicateCharge(reporttest.Plan(f.T)).Sign(key).JSON(), "")
	f.OK(err)
	finding := must(f.Experiments.Findings(ctx, f.dana, experiment.FindingFilter{})).Items[0]
	risk := experiment.Acceptance{Owner: "dana", Reason: "refunds catch it", ExpiresAt: f.Clock.Now().Add(d)}
	must(f.Experiments.AcceptRisk(ctx, f.dana, finding.ID, risk))
}

func (f sweepFixture) raiseCritical() {
	alert := incident.Notice{About: incident.About{Name: "Down"}, Severity: incident.Critical}
	must(f.Incidents.Receive(f.T.Context(), f.agent, []incident.Offer{{Notice: alert}}))
}

var timedWorks = []timedWork{
	{"a deadline", func(f sweepFixture) time.Duration {
		f.Submit(f.agent, review.Request{Key: "due", Due: review.Due{Timeout: duration.Duration(100 * time.Second)}})
		return 100 * time.Second
	}, eventsOfType("review.expired")},
	{"an escalation", func(f sweepFixture) time.Duration {
		f.Policy(`{teams: {leads: {}}, rules: [{name: all, when: "true", escalate: [{after: 100s, team: leads}]}]}`)
		f.Submit(f.agent, review.Request{Key: "due"})
		return 100 * time.Second
	}, eventsOfType("review.escalated")},
	{"an end date that a team's last member is given", func(f sweepFixture) time.Duration {
		f.Policy("teams: {desk: {}}")
		f.TeamMember("sam", "desk")
		f.Submit(f.agent, review.Request{Key: "due", Team: "desk"})
		rest(f.sweeping)
		ending := []account.Membership{{Team: "desk", Until: f.Clock.Now().Add(10 * time.Second)}}
		f.OK(f.Accounts.SetTeams(f.T.Context(), f.Local(), "sam", ending))
		return 10 * time.Second
	}, eventsOfType("review.stranded")},
	{"a lease", func(f sweepFixture) time.Duration {
		f.leaseFor(100 * time.Second)
		return 100 * time.Second
	}, eventsOfType("action.lapsed")},
	{"a recovery", func(f sweepFixture) time.Duration {
		call := payment("unknown")
		call.Recovery = gate.Lookup
		grant := f.begin(call)
		result := gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Unknown}
		must(f.Gate.Report(f.T.Context(), f.agent, grant.ActionID, result))
		return must(store.Value[time.Time](f.Read(), "SELECT review_at FROM recoveries")).Sub(f.Clock.Now())
	}, eventsOfType("review.opened")},
	{"the end of a month", func(f sweepFixture) time.Duration {
		request := budget.Request{Name: "pay", Ceiling: new(money.Unit), Period: budget.Monthly}
		_, _, err := f.Budgets.Create(f.T.Context(), f.dana, request)
		f.OK(err)
		call := payment("costly")
		call.Budget = "pay"
		call.Cost = new(2 * money.Unit)
		_, err = f.Gate.Begin(f.T.Context(), f.agent, call)
		f.Refused(err, "budget_exhausted")
		return time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC).Sub(f.Clock.Now())
	}, "SELECT count(*) FROM budget_questions WHERE pending = 0"},
	{"a reminder", func(f sweepFixture) time.Duration {
		f.raiseCritical()
		return 15 * time.Minute
	}, "SELECT count(*) FROM events WHERE type = 'incident.raised' AND data LIKE '%unacknowledged%'"},
	{"a silent alert", func(f sweepFixture) time.Duration {
		f.Policy("incidents: {silent_after: 100s}")
		f.raiseCritical()
		return 100 * time.Second
	}, "SELECT count(*) FROM alerts WHERE status = 'silent'"},
	{"a digest", func(f sweepFixture) time.Duration {
		f.Policy("notifications: {digest_after: 100s}")
		must(f.Notifications.Add(f.T.Context(), f.dana, "team", notifytest.NewReceiver(f.T).As(outbound.Webhook)))
		f.Submit(f.agent, review.Request{Key: "minor", Irreversibility: "reversible"})
		return 100 * time.Second
	}, "SELECT count(*) FROM deliveries"},
	{"the end of a flap", func(f sweepFixture) time.Duration {
		f.Policy("notifications: {steady_after: 100s, routes: [{channels: [team], events: [incident.resolved]}]}")
		must(f.Notifications.Add(f.T.Context(), f.dana, "team", notifytest.NewReceiver(f.T).As(outbound.Slack)))
		for i := range 3 {
			alert := incident.Notice{About: incident.About{Name: "Down"}, StartsAt: time.Unix(int64(i+1), 0)}
			must(f.Incidents.Receive(f.T.Context(), f.agent, []incident.Offer{{Notice: alert}}))
			alert.Status = incident.Ended
			must(f.Incidents.Receive(f.T.Context(), f.agent, []incident.Offer{{Notice: alert}}))
		}
		return 100 * time.Second
	}, "SELECT count(*) / 3 FROM deliveries"},
	{"an accepted risk", func(f sweepFixture) time.Duration {
		f.acceptRiskFor(100 * time.Second)
		return 100 * time.Second
	}, eventsOfType("finding.reopened")},
	{"a policy that brings a time forward", func(f sweepFixture) time.Duration {
		f.raiseCritical()
		rest(f.sweeping)
		f.Policy("incidents: {silent_after: 10s}")
		return 10 * time.Second
	}, "SELECT count(*) FROM alerts WHERE status = 'silent'"},
	{"a lease from before the clock stepped back", func(f sweepFixture) time.Duration {
		f.whileFast(func() {
			f.leaseFor(10 * time.Second)
			rest(f.sweeping)
		})
		return 10 * time.Second
	}, eventsOfType("action.lapsed")},
	{"a bulk change whose request has gone", func(f sweepFixture) time.Duration {
		submitShots(f.World, f.agent)
		interrupted(f.World, func(ctx context.Context) (int, error) {
			return f.Reviews.CancelRun(ctx, f.agent, "episode", "")
		})
		return 5 * time.Second
	}, eventsOfType("bulk_change.finished")},
	{"congestion", func(f sweepFixture) time.Duration {
		f.Submit(f.agent, review.Request{Key: "waiting"})
		return 15*time.Minute + time.Millisecond
	}, "SELECT count(*) FROM pressure WHERE congested = 1"},
}

func TestARestingProjectIsSweptOnTimeForAnotherProcesssWork(t *testing.T) {
	t.Parallel()
	for _, work := range timedWorks {
		t.Run(work.name, func(t *testing.T) {
			queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
				f := sweepFixture{clockFixture: newClockFixture(w), sweeping: queuetest.New(t, w.Database)}
				rest(f.sweeping)
				wait := work.start(f)
				rest(f.sweeping)

				f.Clock.Advance(wait - time.Second)
				rest(f.sweeping)
				if must(store.Value[int](f.Read(), work.done)) != 0 {
					t.Fatal("it was done a second early")
				}
				f.Clock.Advance(time.Second)
				f.OK(f.sweeping.Round(t.Context()))
				if must(store.Value[int](f.Read(), work.done)) != 1 {
					t.Error("it was not done in the first round after its time")
				}
			})
		})
	}
}

func TestARestingProjectNoticesAGrantThatHasLapsed(t *testing.T) {
	eachClockFixture(t, func(t *testing.T, f clockFixture) {
		request := pressure.Request{Key: "k", Count: 2, TTL: duration.Duration(10 * time.Second)}
		_, _, err := f.Pressure.Admit(t.Context(), f.agent, request)
		f.OK(err)
		rest(f.World)
		before := f.Pressure.Latest(f.Project).Admitted

		f.Clock.Advance(10 * time.Second)
		f.OK(f.Round(t.Context()))
		if after := f.Pressure.Latest(f.Project).Admitted; before != 2 || after != 0 {
			t.Errorf("the places admitted went from %d to %d, want from 2 to 0", before, after)
		}
	})
}

// A restore needs every server to be stopped, so this is also how a restored project is swept.
func TestANewProcessSweepsEveryProjectAtOnce(t *testing.T) {
	eachClockFixture(t, func(t *testing.T, f clockFixture) {
		f.Submit(f.agent, review.Request{Key: "due", Due: review.Due{Timeout: duration.Duration(time.Second)}})
		f.Clock.Advance(time.Second)
		f.OK(queuetest.New(t, f.Database).Round(t.Context()))
		if len(f.Events("review.expired")) != 1 {
			t.Error("the deadline was not recorded in the first round")
		}
	})
}

func TestAnyWriteEndsAProjectsRest(t *testing.T) {
	eachClockFixture(t, func(t *testing.T, f clockFixture) {
		sweeps := 0
		f.AddSweep(func(context.Context, string) error {
			sweeps++
			return nil
		})
		other := f.replica(0)
		rest(f.World)
		for name, write := range map[string]func(){
			"another process's event": func() { other.Submit(f.agent, review.Request{Key: "k"}) },
			"a command with no event": func() {
				f.OK(f.Store.Do(t.Context(), store.Command{Stream: f.Project, Actor: "agent", Run: doNothing}))
			},
		} {
			sweeps = 0
			write()
			f.OK(f.Round(t.Context()))
			if sweeps != 1 {
				t.Errorf("%s was followed by %d sweeps", name, sweeps)
			}
			rest(f.World)
		}
	})
}

func TestARoundCostsNothingForEachIdleProject(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		log := &storetest.StatementLog{}
		db.Options.Trace = log.Record
		w := queuetest.New(t, db)
		for n := range 3 {
			idle := w.AddProject(fmt.Sprint("idle", n))
			idle.Submit(idle.Agent("a"), review.Request{Key: "k", Due: review.Due{Timeout: duration.Duration(day)}})
		}
		rest(w)
		w.Agent("newcomer") // A change to the accounts log wakes no project.
		w.Clock.Advance(20 * time.Second)

		log.Take()
		w.OK(w.Round(t.Context()))
		for _, statement := range log.Take() {
			if strings.Contains(fmt.Sprint(statement.Args), "idle") {
				t.Errorf("a round ran %s with %v", statement.Query, statement.Args)
			}
		}
	})
}

func TestWorkWithNoEventIsFoundAndThenGoesOnInEveryRound(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		left := 0
		w.AddSweep(func(ctx context.Context, project string) error {
			if left == 0 {
				return nil
			}
			left--
			return w.Store.Do(ctx, store.Command{Stream: project, Actor: store.SystemActor, Run: doNothing})
		})
		rest(w)
		left = 3
		w.Clock.Advance(30 * time.Second)
		for want := 2; want >= 0; want-- {
			w.OK(w.Round(t.Context()))
			if left != want {
				t.Fatalf("%d pieces are left, want %d", left, want)
			}
		}
	})
}

func doNothing(*store.Tx) error { return nil }

func TestARestingProjectNoticesAClockThatWentBack(t *testing.T) {
	eachClockFixture(t, func(t *testing.T, f clockFixture) {
		f.whileFast(func() {
			f.Submit(f.agent, review.Request{Key: "written while fast"})
			rest(f.World)
		})
		f.OK(f.Round(t.Context()))
		f.wantSkewIncident(incident.StateOpen)
	})
}

func TestARestingProjectHearsThatTheAccountsSteppedBack(t *testing.T) {
	eachClockFixture(t, func(_ *testing.T, f clockFixture) {
		rest(f.World)
		f.replica(day).Agent("added-while-fast")
		rest(f.World)
		f.wantSkewIncident(incident.StateOpen)
	})
}

func TestOnlyASweepThatCannotGetThroughCountsAsStuck(t *testing.T) {
	t.Parallel()
	w := queuetest.New(t, storetest.SQLite(t))
	var failure error
	w.AddSweep(func(context.Context, string) error { return failure })
	for _, step := range []struct {
		failure error
		stuck   bool
	}{
		{errors.New("this project's policy is damaged"), false},
		{context.DeadlineExceeded, true},
		{nil, false},
	} {
		failure = step.failure
		w.OK(w.Round(t.Context()))
		if w.IsStuckIn(0) || w.IsStuckIn(time.Minute) != step.stuck {
			t.Errorf("after a sweep that gave %v, stuck should be false at first and then %t", failure, step.stuck)
		}
	}
}

func TestAProjectWhoseSweepHangsHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	w := queuetest.New(t, storetest.SQLite(t))
	other := w.AddProject("other")
	hanging := make(chan struct{})
	ctx, stop := context.WithCancel(t.Context())
	w.AddSweep(func(_ context.Context, project string) error {
		if project == account.DefaultProject {
			close(hanging)
			<-ctx.Done()
		}
		return ctx.Err()
	})
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { w.Run(ctx) })
	<-hanging

	other.Submit(other.Agent("a"), review.Request{Key: "k", Due: review.Due{Timeout: duration.Duration(time.Second)}})
	w.Clock.Advance(time.Second)
	testenv.Eventually(t, "the deadline", func() bool { return len(other.Events("review.expired")) == 1 })
}
