package pressure_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/hours"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

const weekPolicy = `
pressure: {slo: 1h, window: 2h}
teams:
  support: {hours: {zone: Europe/Berlin, open: ["mon-fri 09:00-17:30"]}}
  finance: {hours: {zone: America/New_York, open: ["mon-fri 09:00-17:00"]}}
  legal: {hours: {zone: Europe/London, open: ["mon-thu 10:00-16:00"]}}
`

const (
	week         = 7 * 24 * time.Hour
	weekSLO      = time.Hour
	firstMorning = 3 * time.Hour // This much open time passes before anything is measured.
	askEvery     = 10 * time.Minute
	// Each team gets irreversible work worth this share of its capacity. It comes at any hour, with no admission.
	irreversibleShare = 0.1
	costlyShare       = 0.3 // This share of the admitted work is costly, and the rest reversible.
)

// The week starts on a Wednesday, so that a weekend falls within it.
var weekStart = time.Date(2027, 1, 6, 0, 0, 0, 0, time.UTC)

// teamPlan is what a simulation is given for one team.
type teamPlan struct {
	name      string
	reviewers int
	pace      time.Duration // This is the mean time for one review.
	demand    float64       // This is the week's work, as a multiple of what the reviewers can clear in the week.
	seed      uint64
}

// teamRun is one team and its upstream, calling the real commands as the clock is moved.
type teamRun struct {
	teamPlan
	*queuetest.World
	agent     policy.Actor
	hours     *hours.Schedule
	readers   []*reader
	random    *rand.Rand
	countFrom time.Time

	heldUpstream, submitted int
	irreversible            map[string]bool // These are pending, and nobody has started on them.

	waits, irreversibleWaits []time.Duration
	busy                     time.Duration
	overtaken                int // This counts the lesser reviews that were started while an irreversible one waited.
}

// reader is a reviewer, and the review that they are reading, if any.
type reader struct {
	actor   policy.Actor
	reading review.Review
	until   time.Time
}

// simulateWeek runs some teams in one project.
func simulateWeek(t *testing.T, plans ...teamPlan) []*teamRun {
	db := storetest.SQLite(t)
	db.Options.SkipChecks = true // They add only time here.
	w := queuetest.New(t, db)
	w.Policy(weekPolicy)
	w.Advance(weekStart.Sub(w.Clock.Now()))
	var teams []*teamRun
	for _, plan := range plans {
		teams = append(teams, newTeamRun(w, plan))
	}
	for askAt := weekStart; w.Clock.Now().Before(weekStart.Add(week)); {
		now := w.Clock.Now()
		isAsking := now.Equal(askAt)
		if isAsking {
			askAt = askAt.Add(askEvery)
		}
		if isAsking && now.Minute() == 0 {
			w.Advance(0)
		}
		next := askAt
		for _, team := range teams {
			next = team.act(isAsking, next)
		}
		w.Clock.Advance(next.Sub(now))
	}
	return teams
}

func newTeamRun(w *queuetest.World, plan teamPlan) *teamRun {
	rules, err := w.Policies.InForce(w.T.Context(), w.Local())
	w.OK(err)
	s := &teamRun{
		teamPlan:     plan,
		World:        w,
		agent:        w.Agent(plan.name + "-agent"),
		hours:        rules.HoursFor(plan.name),
		random:       rand.New(rand.NewPCG(plan.seed, 2)),
		irreversible: map[string]bool{},
	}
	s.countFrom = s.hours.Add(weekStart, firstMorning)
	for i := range plan.reviewers {
		s.readers = append(s.readers, &reader{actor: w.TeamMember(fmt.Sprint(plan.name, i), plan.name)})
	}
	return s
}

// act does all that is due now. It returns when a reviewer will next finish, if that is before latest.
func (s *teamRun) act(isAsking bool, latest time.Time) time.Time {
	now := s.Clock.Now()
	for _, r := range s.readers {
		if r.reading.ID != "" && r.until.Equal(now) {
			s.finish(r)
		}
	}
	if isAsking {
		s.startWork()
	}
	for _, r := range s.readers {
		if r.reading.ID == "" && s.hours.IsOpen(now) && s.submitted > 0 {
			s.takeNext(r)
		}
		if r.reading.ID != "" && r.until.Before(latest) {
			latest = r.until
		}
	}
	return latest
}

// arrivals draws how much work has come up since upstream last asked, for a demand that is spread over all hours.
func (s *teamRun) arrivals(demand float64) (count int) {
	capacity := float64(s.reviewers) * float64(s.hours.Between(weekStart, weekStart.Add(week))) / float64(s.pace)
	expected := demand * capacity * float64(askEvery) / float64(week)
	for at := s.random.ExpFloat64(); at < expected; at += s.random.ExpFloat64() {
		count++
	}
	return count
}

func (s *teamRun) startWork() {
	for range s.arrivals(irreversibleShare) {
		s.irreversible[s.submit(risk.Irreversible, "")] = true
	}
	s.heldUpstream += s.arrivals(s.demand - irreversibleShare)
	if s.heldUpstream == 0 {
		return
	}
	key := fmt.Sprint(s.name, "/", s.Clock.Now().Unix())
	for range admitFor(s.World, s.agent, s.name, key, s.heldUpstream).Granted {
		class := risk.Reversible
		if s.random.Float64() < costlyShare {
			class = risk.Costly
		}
		s.submit(class, key)
		s.heldUpstream--
	}
}

func (s *teamRun) submit(class risk.Level, admission string) (id string) {
	s.submitted++
	key := fmt.Sprint(s.name, "/", s.submitted)
	return s.Submit(s.agent, review.Request{Key: key, Team: s.name, Irreversibility: class, Admission: admission}).ID
}

// takeNext starts on the first review in the team's queue that no colleague is reading.
func (s *teamRun) takeNext(r *reader) {
	filter := review.Filter{Teams: []string{s.name}, Paging: store.Paging{Limit: s.reviewers}}
	page, err := s.Reviews.List(s.T.Context(), r.actor, filter)
	s.OK(err)
	free := slices.DeleteFunc(page.Items, func(waiting review.Review) bool {
		return slices.ContainsFunc(s.readers, func(other *reader) bool { return other.reading.ID == waiting.ID })
	})
	if len(free) == 0 {
		return
	}
	r.reading = free[0]
	if !s.irreversible[r.reading.ID] && len(s.irreversible) > 0 {
		s.overtaken++
	}
	delete(s.irreversible, r.reading.ID)
	now := s.Clock.Now()
	r.until = now.Add(time.Duration((0.5 + s.random.Float64()) * float64(s.pace)).Round(time.Second))
	if !now.Before(s.countFrom) {
		s.busy += s.hours.Between(now, r.until)
	}
}

func (s *teamRun) finish(r *reader) {
	ballot := review.Ballot{Choice: review.Approve, Revision: r.reading.Revision}
	_, err := s.Reviews.Decide(s.T.Context(), r.actor, r.reading.ID, ballot)
	s.OK(err)
	if now := s.Clock.Now(); !now.Before(s.countFrom) {
		wait := s.hours.Between(r.reading.OpenedAt, now)
		s.waits = append(s.waits, wait)
		if r.reading.Irreversibility == risk.Irreversible {
			s.irreversibleWaits = append(s.irreversibleWaits, wait)
		}
	}
	r.reading = review.Review{}
}

func (s *teamRun) busyShare() float64 {
	return float64(s.busy) / float64(s.hours.Between(s.countFrom, weekStart.Add(week))) / float64(s.reviewers)
}

func medianMinutes(waits []time.Duration) float64 {
	return slices.Sorted(slices.Values(waits))[len(waits)/2].Minutes()
}

// With -v this prints the figures of docs/backpressure.md.
func TestThreeTeamsWorkAWeekWithOneAtTenTimesItsCapacity(t *testing.T) {
	testenv.Slow(t, "it simulates a week of reviewing")
	t.Parallel()
	teams := simulateWeek(t,
		teamPlan{name: "support", reviewers: 2, pace: 5 * time.Minute, demand: 10, seed: 1},
		teamPlan{name: "finance", reviewers: 1, pace: 6 * time.Minute, demand: 0.6, seed: 2},
		teamPlan{name: "legal", reviewers: 1, pace: 8 * time.Minute, demand: 0.6, seed: 3},
	)
	for _, s := range teams {
		t.Logf("%s: %d decided, median wait %.1f min (%.1f for %d irreversible), busy %.1f%%, %d held upstream",
			s.name, len(s.waits), medianMinutes(s.waits), medianMinutes(s.irreversibleWaits), len(s.irreversibleWaits),
			100*s.busyShare(), s.heldUpstream)
		if s.overtaken > 0 {
			t.Errorf("%s started %d lesser reviews while an irreversible one waited", s.name, s.overtaken)
		}
	}
	if support := teams[0]; medianMinutes(support.waits) > weekSLO.Minutes() || support.busyShare() < 0.9 {
		t.Error("support must meet its SLO with its reviewers at least 90% busy")
	}

	differs := func(a, b float64) bool { return math.Abs(a-b) > 0.1*b }
	for _, s := range teams[1:] {
		alone := simulateWeek(t, s.teamPlan)[0]
		t.Logf("%s alone: %d decided, median wait %.1f min", s.name, len(alone.waits), medianMinutes(alone.waits))
		// A team that was starved of admissions would have short waits too, so the work done must match as well.
		if differs(medianMinutes(s.waits), medianMinutes(alone.waits)) ||
			differs(float64(len(s.waits)), float64(len(alone.waits))) {
			t.Errorf("%s does not fare as it does alone", s.name)
		}
	}
}
