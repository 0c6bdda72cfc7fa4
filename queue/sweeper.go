package queue

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/sluice-console/sluice/internal/clock"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
)

const (
	// roundEvery is how often the sweeper looks for projects that are due, and so about how late a deadline can be.
	roundEvery = 500 * time.Millisecond
	// longestRest is how long a project goes without a sweep when nothing is known to be due in it.
	longestRest = 30 * time.Second
	// sweepTimeout bounds one slice's sweep of one project. It is longer than a read's own deadline,
	// so that the store is the first to notice a connection that hangs.
	sweepTimeout = 20 * time.Second
	// stuckAfter is longer than sweepTimeout, so that one hung connection, once replaced, does not count as stuck.
	stuckAfter = 30 * time.Second
)

// sweeper sweeps each project when it is due, so that an idle one costs almost nothing.
//
// A project is due when any process has added to its log, and when this one has committed anything in it. So a sweep
// that wrote something is followed by another in the next round, as is one that failed. Otherwise the project rests
// until the earliest nextDue of the slices, or for longestRest. A process starts by sweeping every project.
// Each project is swept on its own goroutine, so one that is slow or locked holds up no other.
type sweeper struct {
	q        *Queue
	sweeping sync.WaitGroup
	warnings rate.Sometimes

	// These belong to the goroutine that runs the rounds. They are read again when the accounts log changes.
	accountsSeq    int64
	accountsSkewed bool
	names          []string

	mu       sync.Mutex
	projects map[string]*sweepState
	// lastRound is when a round last succeeded, by the real clock. It is zero while the sweeper is not running.
	lastRound time.Time
}

// sweepInputs is what a round knows of a project. When it differs from what the last sweep began with, one is due.
type sweepInputs struct {
	seq            int64
	commits        int64
	accountsSeq    int64 // It is zero unless who is present matters to the project's reviews.
	accountsSkewed bool
}

// sweepState is one project's place in the schedule.
type sweepState struct {
	running bool
	inputs  sweepInputs
	// The project rests from sweptAt until dueAt, by the store's clock.
	sweptAt, dueAt time.Time
	// waitingSince is, by the real clock, since when sweeps have been tried without getting through to the database.
	// It is zero once one has ended.
	waitingSince time.Time
}

// isDue also holds when the clock has gone back, since the log may then have to step back with it.
func (p *sweepState) isDue(inputs sweepInputs, now time.Time) bool {
	return inputs != p.inputs || !now.Before(p.dueAt) || now.Before(p.sweptAt)
}

func newSweeper(q *Queue) *sweeper {
	return &sweeper{q: q, warnings: rate.Sometimes{Interval: time.Second}, projects: map[string]*sweepState{}}
}

func (s *sweeper) run(ctx context.Context) {
	defer s.sweeping.Wait()
	s.setLastRound(time.Now())
	defer s.setLastRound(time.Time{})
	tick := time.NewTicker(roundEvery)
	defer tick.Stop()
	for {
		s.warn(ctx, account.Stream, s.round(ctx))
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
	}
}

// round starts a sweep of each project that is due, and does not wait for them.
func (s *sweeper) round(ctx context.Context) error {
	r := s.q.Store.Read(ctx)
	position, err := store.PositionOf(r)
	if err != nil {
		return err
	}
	if err := s.followAccounts(r, position[account.Stream]); err != nil {
		return err
	}
	now := s.q.Store.Now()
	for _, project := range s.names {
		inputs := sweepInputs{
			seq:            position[project],
			commits:        s.q.Store.Commits(project),
			accountsSkewed: s.accountsSkewed,
		}
		if s.q.Reviews.FollowsPeople(project) {
			inputs.accountsSeq = s.accountsSeq
		}
		if s.start(project, inputs, now) {
			s.sweeping.Go(func() { s.sweepProject(ctx, project) })
		}
	}
	s.setLastRound(time.Now())
	return runSweep(ctx, s.q.Store.SweepClock, account.Stream)
}

func (s *sweeper) followAccounts(r store.Reader, seq int64) error {
	if s.names != nil && seq == s.accountsSeq {
		return nil
	}
	names, err := account.Projects(r)
	if err != nil {
		return err
	}
	skew, err := store.ReadSkew(r, account.Stream)
	if err != nil {
		return err
	}
	s.accountsSeq = seq
	s.accountsSkewed = skew.Active()
	s.names = names
	return nil
}

// start marks a project as being swept and returns true, if it is due and no sweep of it is running.
func (s *sweeper) start(project string, inputs sweepInputs, now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.projects[project]
	if p == nil {
		p = &sweepState{}
		s.projects[project] = p
	}
	if p.running || !p.isDue(inputs, now) {
		return false
	}
	p.running = true
	p.inputs = inputs
	p.sweptAt = now
	if p.waitingSince.IsZero() {
		p.waitingSince = time.Now()
	}
	return true
}

// sweepProject runs every slice's sweep, and schedules the next. One that fails does not stop the others.
func (s *sweeper) sweepProject(ctx context.Context, project string) {
	var failures error
	blocked := false
	for _, sweep := range s.q.sweeps {
		before := s.q.Store.Commits(project)
		err := runSweep(ctx, sweep, project)
		if s.q.Store.Commits(project) > before { // A long backlog is no sign of being stuck.
			s.update(project, func(p *sweepState) { p.waitingSince = time.Now() })
		}
		// Other failures, such as a damaged policy, are one project's own. They must not take a server out of service.
		blocked = blocked || problem.Is(err, problem.Unavailable) || errors.Is(err, context.DeadlineExceeded)
		failures = errors.Join(failures, err)
	}
	var dueAt time.Time // The zero time has passed, so a project that failed is due in the next round.
	if failures == nil {
		dueAt, failures = s.endOfRest(ctx, project)
	}
	s.warn(ctx, project, failures)
	s.update(project, func(p *sweepState) {
		p.running = false
		p.dueAt = dueAt
		if !blocked {
			p.waitingSince = time.Time{}
		}
	})
}

func runSweep(ctx context.Context, sweep sweep, stream string) error {
	ctx, cancel := context.WithTimeout(ctx, sweepTimeout)
	defer cancel()
	return sweep(ctx, stream)
}

// endOfRest is when a project should be swept next, if nothing is written to it before.
func (s *sweeper) endOfRest(ctx context.Context, project string) (time.Time, error) {
	end := s.q.Store.Now().Add(longestRest)
	for _, next := range s.q.nextDues {
		dueAt, err := next(s.q.Store.Read(ctx), project)
		if err != nil {
			return time.Time{}, err
		}
		end = clock.Earliest(end, dueAt)
	}
	return end, nil
}

func (s *sweeper) update(project string, change func(*sweepState)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(s.projects[project])
}

func (s *sweeper) setLastRound(at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastRound = at
}

// warn logs at most one failure a second, since every project fails alike while the database is away.
func (s *sweeper) warn(ctx context.Context, stream string, err error) {
	if err == nil || ctx.Err() != nil {
		return
	}
	s.warnings.Do(func() { s.q.Store.Logger().Warn("a sweep failed, and will run again", "log", stream, "error", err) })
}

// isStuck reports whether, at this time by the real clock, the rounds or some project's sweeps have got nowhere
// for stuckAfter. A sweeper that is not running is not stuck.
func (s *sweeper) isStuck(now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lastRound.IsZero() {
		return false
	}
	oldest := s.lastRound
	for _, p := range s.projects {
		oldest = clock.Earliest(oldest, p.waitingSince)
	}
	return now.Sub(oldest) > stuckAfter
}
