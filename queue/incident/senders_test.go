package incident_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/queue/incident"
)

// fault is one alert on one trace, as it really is.
type fault struct {
	notice incident.Notice // It has the start time that the senders now give.
	firing bool
}

// message is a notice on its way from a replica.
type message struct {
	notice incident.Notice
	due    time.Time
}

// senders is a model of two replicas that report the same faults. Each keeps its own order, lags by less than
// reopen_after, and sometimes sends a message twice.
type senders struct {
	fixture
	random   *rand.Rand
	seed     uint64
	root     string
	faults   []*fault
	replicas [2][]message
}

// newSenders makes two alerts on three traces each. With an odd seed, the traces do not name their root.
func newSenders(f fixture, seed uint64) *senders {
	s := &senders{fixture: f, random: rand.New(rand.NewPCG(seed, 19)), seed: seed, root: fmt.Sprint("root-", seed)}
	for n := range 6 {
		notice := firing(fmt.Sprint("Alert", n%2), fmt.Sprint(s.root, "/", n/2), incident.Severities[s.random.IntN(3)])
		if seed%2 == 0 {
			notice = under(notice, s.root)
		}
		s.faults = append(s.faults, &fault{notice: notice})
	}
	return s
}

func (s *senders) report(n incident.Notice) {
	for r := range s.replicas {
		for range 1 + s.random.IntN(5)/4 {
			lag := time.Duration(s.random.IntN(50)) * time.Second
			s.replicas[r] = append(s.replicas[r], message{notice: n, due: s.Clock.Now().Add(lag)})
		}
	}
}

// wait lets time pass, and delivers what falls due.
func (s *senders) wait(length time.Duration) {
	const tick = 10 * time.Second
	for range length / tick {
		s.Clock.Advance(tick)
		for r, queue := range s.replicas {
			var batch []incident.Notice
			for len(queue) > 0 && !queue[0].due.After(s.Clock.Now()) {
				batch = append(batch, queue[0].notice)
				queue = queue[1:]
			}
			s.replicas[r] = queue
			if len(batch) > 0 {
				s.send(batch...)
			}
		}
	}
}

// start begins a fault, or gives one that goes on a new start time, as a sender does that has restarted.
func (s *senders) start(f *fault) {
	f.firing = true
	f.notice.StartsAt = s.Clock.Now()
	s.report(f.notice)
}

func (s *senders) stop(f *fault) {
	f.firing = false
	s.report(ended(f.notice))
}

// misbehave does one thing to one fault.
func (s *senders) misbehave() {
	f := s.faults[s.random.IntN(len(s.faults))]
	switch choice := s.random.IntN(6); {
	case !f.firing || choice == 0:
		s.start(f)
	case choice == 1:
		s.stop(f)
	case choice == 2: // It flaps.
		s.stop(f)
		s.wait(10 * time.Second)
		s.start(f)
	case choice == 3: // Its sender pauses, and so it is resolved while it goes on.
		s.report(ended(f.notice))
	case choice == 4: // A person is too hopeful.
		for _, i := range s.list(incident.Filter{Trace: f.notice.TraceID}) {
			s.OK(s.Incidents.Resolve(s.T.Context(), s.operator, i.ID, ""))
		}
	default:
		s.report(f.notice)
	}
	s.wait(time.Duration(1+s.random.IntN(4)) * 10 * time.Second)
}

// repeat reports once more all that fires, after everything else has arrived and reopen_after has passed.
func (s *senders) repeat() {
	s.wait(2 * time.Minute)
	for _, f := range s.faults {
		if f.firing {
			s.report(f.notice)
		}
	}
}

// check lets all messages arrive. Then each fault's alert must fire, in an incident that is not resolved.
func (s *senders) check(when string) {
	s.T.Helper()
	s.wait(time.Minute)
	for _, f := range s.faults {
		if !f.firing {
			continue
		}
		fires := func(a incident.Alert) bool { return a.Name == f.notice.Name && a.Status == incident.Firing }
		unresolved := s.list(incident.Filter{Trace: f.notice.TraceID})
		if len(unresolved) != 1 || !slices.ContainsFunc(s.alerts(unresolved[0].ID), fires) {
			s.T.Fatalf("seed %d, %s: %s fires on %s, and Sluice says that it does not",
				s.seed, when, f.notice.Name, f.notice.TraceID)
		}
	}
}

// checkNewOutage lets the senders die under an acknowledged incident, and come back with a new fault.
func (s *senders) checkNewOutage() {
	s.T.Helper()
	s.start(s.faults[0])
	s.check("after a last start")
	id := s.list(incident.Filter{Trace: s.root})[0].ID
	s.OK(s.Incidents.Acknowledge(s.T.Context(), s.operator, id, ""))
	s.Advance(6 * time.Hour)
	s.faults[0].firing = false
	s.faults[1].notice.Severity = incident.Info
	s.start(s.faults[1])
	s.check("after a long silence")
	if i := s.list(incident.Filter{Trace: s.root})[0]; i.State != incident.StateOpen {
		s.T.Fatalf("seed %d: a new outage left the incident %s", s.seed, i.State)
	}
}

func TestNoSendersLeaveAFiringAlertUnderAResolvedIncident(t *testing.T) {
	testenv.Slow(t, "it plays through many histories")
	eachFixture(t, func(t *testing.T, f fixture) {
		for seed := range uint64(10) {
			s := newSenders(f, seed)
			for range 25 {
				s.misbehave()
			}
			s.repeat()
			s.check("after a repeat")

			// From here on nothing is repeated, so nothing would put a wrong all-clear right.
			for step, n := range s.random.Perm(len(s.faults)) {
				if s.faults[n].firing {
					s.stop(s.faults[n])
					s.check("after a recovery")
				}
				if step == 2 {
					for _, fault := range s.faults {
						s.link(fault.notice.TraceID, s.root)
					}
					s.check("after the links")
				}
			}
			if left := s.list(incident.Filter{Trace: s.root}); len(left) > 0 {
				t.Fatalf("seed %d: all is well, and this is unresolved: %+v", seed, left)
			}
			s.checkNewOutage()
		}
	})
}
