package pressure_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

const (
	shift  = 8 * time.Hour
	warmUp = 2 * time.Hour
	slo    = 15 * time.Minute
	// Upstream has three times as much work as the reviewer can clear, and looks for room this often.
	overload      = 3
	upstreamEvery = 2 * time.Minute
)

// simulation is one reviewer and one upstream, calling the real commands as the clock is moved.
type simulation struct {
	*queuetest.World
	agent, reviewer policy.Actor
	pace            time.Duration // the mean time for one review
	admissions      bool
	random          *rand.Rand

	elapsed, busy time.Duration
	started       int
	waits         []time.Duration
}

func (s *simulation) run() (medianWait time.Duration, busyShare float64) {
	var reading string
	var readUntil, upstreamAt time.Duration
	for s.elapsed < shift {
		if reading != "" && s.elapsed == readUntil {
			s.decide(reading)
			reading = ""
		}
		if s.elapsed == upstreamAt {
			s.startWork()
			upstreamAt += upstreamEvery
		}
		if reading == "" {
			reading = s.firstInQueue()
			readUntil = s.elapsed + time.Duration((0.5+s.random.Float64())*float64(s.pace))
		}
		step := upstreamAt - s.elapsed
		if reading != "" {
			step = min(step, readUntil-s.elapsed)
		}
		if reading != "" && s.elapsed >= warmUp {
			s.busy += step
		}
		s.elapsed += step
		s.Clock.Advance(step)
	}
	slices.Sort(s.waits)
	return s.waits[len(s.waits)/2], float64(s.busy) / float64(shift-warmUp)
}

func (s *simulation) startWork() {
	s.Advance(0)
	wanted := int(overload*(s.elapsed+upstreamEvery)/s.pace) - s.started
	var admission string
	if s.admissions {
		admission = fmt.Sprint("at ", s.elapsed)
		wanted = admit(s.World, s.agent, admission, wanted).Granted
	}
	for range wanted {
		_, _, err := s.Reviews.Submit(s.T.Context(), s.agent, reversible(fmt.Sprint(s.started), admission))
		if err != nil && !s.admissions { // an upstream that never asks is still turned away when paused
			s.Refused(err, "paused")
			return
		}
		s.OK(err)
		s.started++
	}
}

func (s *simulation) firstInQueue() string {
	page, err := s.Reviews.List(s.T.Context(), s.reviewer, review.Filter{Paging: store.Paging{Limit: 1}})
	s.OK(err)
	if len(page.Items) == 0 {
		return ""
	}
	return page.Items[0].ID
}

func (s *simulation) decide(id string) {
	decided, err := s.Reviews.Decide(s.T.Context(), s.reviewer, id, review.Ballot{Choice: review.Approve, Revision: 1})
	s.OK(err)
	if s.elapsed >= warmUp {
		s.waits = append(s.waits, decided.Waited(s.Clock.Now()))
	}
}

// With -v this prints the figures of docs/backpressure.md.
func TestAdmissionsHoldTheWaitAndKeepTheReviewerBusy(t *testing.T) {
	testenv.Slow(t, "it simulates hours of reviewing")
	t.Parallel()
	for _, pace := range []time.Duration{15 * time.Second, time.Minute, 3 * time.Minute} {
		for _, admissions := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s admissions=%t", pace, admissions), func(t *testing.T) {
				t.Parallel()
				w := queuetest.New(t, storetest.SQLite(t))
				s := simulation{
					World:      w,
					agent:      w.Agent("studio"),
					reviewer:   w.Person("dana", policy.Approver),
					pace:       pace,
					admissions: admissions,
					random:     rand.New(rand.NewPCG(1, 2)),
				}
				wait, busy := s.run()
				t.Logf("median wait %.1f min, busy %.0f%%", wait.Minutes(), 100*busy)
				if met := wait <= slo && busy >= 0.9; met != admissions {
					t.Errorf("the target was met: %t", met)
				}
			})
		}
	}
}
