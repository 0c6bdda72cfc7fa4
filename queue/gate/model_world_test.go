package gate_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
)

const (
	price      = 9 * money.Unit // under the 10.00 that is held
	ceiling    = 30 * money.Unit
	settleTime = 30 * time.Second
	keyLife    = 5 * time.Minute
)

// job is one payment that workers want made, with the vendor's own books on it.
type job struct {
	request   gate.Request
	permitted bool
	effects   int
	keys      map[string]time.Time // when the vendor first applied each
}

// worker is one try at a job. It makes at most one call, and only under a grant that it has heard of.
type worker struct {
	*job
	request        gate.Request
	actionID       string
	leaseEnd       time.Time
	called, killed bool
}

// message is a request on the network. Its reply may be lost.
type message func(replyArrives bool)

type model struct {
	desk
	jobs    []*job
	workers []*worker
	network []message
}

func newModel(w *queuetest.World) *model {
	m := &model{desk: newDesk(w)}
	m.budget(budget.Request{Name: "model", Ceiling: new(ceiling)})
	m.Policy(`rules: [{name: wires, when: 'action.name == "wire.send"', require_approval: true}]`)
	for i, how := range []gate.Recovery{gate.NoRecovery, gate.Lookup, gate.Idempotent, gate.NoRecovery, gate.Lookup, gate.Idempotent, gate.NoRecovery, gate.NoRecovery} {
		j := &job{request: pay(fmt.Sprint("job", i), recovery(how), from("model"), vendor("acme")), permitted: i < 6, keys: map[string]time.Time{}}
		j.request.KeyValidFor = new(duration.Duration(keyLife))
		if i >= 3 {
			j.request.Action.Name = "wire.send"
			j.request.ReviewID = m.Submit(m.agent, review.Request{Key: j.request.Key, Action: &j.request.Action}).ID
			m.Decide(m.dana, j.request.ReviewID, map[bool]string{true: review.Approve, false: review.Reject}[j.permitted])
		}
		m.jobs = append(m.jobs, j)
	}
	m.jobs[7].request.ReviewID = m.jobs[3].request.ReviewID // somebody else's approval
	return m
}

// play runs a script, lets everything settle, and says what the vendor's books show to be wrong.
func (m *model) play(script []step) string {
	moves := map[string]func(step){
		"start": m.start, "deliver": m.deliver, "duplicate": m.duplicate, "drop": m.drop, "call": m.call, "heartbeat": m.heartbeat,
		"crash": m.crash, "wait": m.wait, "lookup": m.lookup, "operate": m.operate, "rekey": m.rekey,
	}
	for _, s := range script {
		moves[s.Move](s)
		if fault := m.audit(); fault != "" {
			return fault
		}
	}
	for len(m.network) > 0 {
		m.deliver(step{})
	}
	m.Advance(10 * time.Minute)
	for range m.inDoubt() {
		m.operate(step{Luck: 1})
	}
	return m.reconcile()
}

func (m *model) charged() (total money.Amount) {
	for _, j := range m.jobs {
		total += price * money.Amount(j.effects)
	}
	return total
}

func (m *model) audit() string {
	for _, j := range m.jobs {
		if j.effects > 1 {
			return j.request.Key + " was applied twice"
		}
		if j.effects > 0 && !j.permitted {
			return j.request.Key + " was applied, and not approved"
		}
	}
	if m.charged() > ceiling {
		return "the budget is overdrawn"
	}
	return ""
}

func (m *model) reconcile() string {
	b, err := m.Budgets.Get(m.T.Context(), m.dana, "model")
	if m.OK(err); b.Spent != m.charged() || b.Held != 0 || m.unknowns() != 0 {
		return fmt.Sprintf("the vendor charged %s, and the ledger has %+v with %d unknown", m.charged(), b.Balance, m.unknowns())
	}
	if alarms := m.Events("action.contradicted"); len(alarms) > 0 {
		return "everyone told the truth, and yet: " + string(alarms[0].Data)
	}
	return ""
}

// answered fails the test on a fault. A refusal is an answer.
func (m *model) answered(err error) bool {
	if _, refused := problem.As(err); !refused {
		m.OK(err)
	}
	return err == nil
}

func pick[T any](items []T, s step, do func(T)) {
	if len(items) > 0 {
		do(items[s.Pick%len(items)])
	}
}

func (m *model) newWorker(j *job, key string) message {
	w := &worker{job: j, request: j.request}
	w.request.Key, w.request.AttemptID = key, ids.New()
	m.workers = append(m.workers, w)
	return func(replyArrives bool) {
		if answer, err := m.Gate.Begin(m.T.Context(), m.agent, w.request); m.answered(err) && replyArrives && answer.Proceed {
			w.actionID, w.leaseEnd = answer.ActionID, m.Clock.Now().Add(answer.LeaseLeft)
		}
	}
}

func (m *model) start(s step) {
	pick(m.jobs, s, func(j *job) {
		if begin := m.newWorker(j, j.request.Key); s.Luck%2 == 0 {
			begin(true)
		} else {
			m.network = append(m.network, begin)
		}
	})
}

// rekey is an impatient agent that tries an unknown payment again under a new key.
func (m *model) rekey(s step) {
	pick(m.inDoubt(), s, func(a gate.Action) { m.newWorker(m.jobOf(a), a.Key+"/"+ids.New())(true) })
}

func (m *model) take(s step) (taken message) {
	if len(m.network) == 0 {
		return func(bool) {}
	}
	i := s.Pick % len(m.network)
	taken = m.network[i]
	m.network = slices.Delete(m.network, i, i+1)
	return taken
}

func (m *model) deliver(s step) { m.take(s)(s.Luck%10 > 0) }
func (m *model) drop(s step)    { m.take(s) }

func (m *model) duplicate(s step) {
	pick(m.network, s, func(again message) { m.network = append(m.network, again, again) })
}

// ready lists the workers whose call can still reach the vendor, which a slow one's does after its lease has ended.
func (m *model) ready() []*worker {
	return slices.DeleteFunc(slices.Clone(m.workers), func(w *worker) bool {
		return w.actionID == "" || w.called || w.killed || !m.Clock.Now().Before(w.leaseEnd.Add(settleTime))
	})
}

func (m *model) crash(s step) { pick(m.ready(), s, func(w *worker) { w.killed = true }) }

func (m *model) heartbeat(s step) {
	pick(m.ready(), s, func(w *worker) {
		m.network = append(m.network, func(replyArrives bool) {
			if answer, err := m.Gate.Heartbeat(m.T.Context(), m.agent, w.actionID, w.request.AttemptID); m.answered(err) && replyArrives {
				w.leaseEnd = m.Clock.Now().Add(answer.LeaseLeft)
			}
		})
	})
}

func (m *model) call(s step) {
	pick(m.ready(), s, func(w *worker) {
		w.called = true
		fate := []struct {
			applied bool
			says    gate.State
		}{{true, gate.Succeeded}, {true, gate.Unknown}, {true, ""}, {false, gate.Failed}, {false, gate.Unknown}, {false, ""}}[s.Luck%6]
		if fate.applied {
			w.apply(m.Clock.Now())
		}
		if fate.says == "" {
			return // it died in the call
		}
		result := gate.Result{AttemptID: w.request.AttemptID, Outcome: fate.says}
		if fate.says == gate.Succeeded {
			result.Cost = new(price)
		}
		m.network = append(m.network, func(bool) {
			_, err := m.Gate.Report(m.T.Context(), m.agent, w.actionID, result)
			m.OK(err) // the truth is never refused
		})
	})
}

func (w *worker) apply(now time.Time) {
	first, known := w.keys[w.request.Key]
	if w.request.Recovery != gate.Idempotent || !known || now.Sub(first) >= keyLife+settleTime {
		w.effects, w.keys[w.request.Key] = w.effects+1, now
	}
}

func (m *model) wait(s step) {
	m.Clock.Advance([]time.Duration{5, 20, 45, 61, 91, 250}[s.Pick%6] * time.Second)
	if s.Luck%2 == 0 {
		m.Advance(0)
	}
}

func (m *model) inDoubt() []gate.Action {
	page, err := m.Gate.List(m.T.Context(), m.dana, gate.Filter{InDoubt: true})
	m.OK(err)
	return page.Items
}

func (m *model) jobOf(a gate.Action) *job { return m.jobs[a.Key[len("job")]-'0'] }

// lookup reports what the vendor's books say now. One that is made in time may be delayed; a hasty one is sent at once.
func (m *model) lookup(s step) {
	pick(m.inDoubt(), s, func(a gate.Action) {
		found := gate.Discovery{Applied: m.jobOf(a).effects > 0, AttemptID: a.Last().AttemptID}
		if found.Applied {
			found.Cost = new(price)
		}
		send := func(bool) {
			_, err := m.Gate.RecordFinding(m.T.Context(), m.agent, a.ActionID, found)
			m.answered(err)
		}
		if m.Clock.Now().Before(m.action(a.ActionID).Settles) {
			send(true)
		} else {
			m.network = append(m.network, send)
		}
	})
}

func (m *model) operate(s step) {
	pick(m.inDoubt(), s, func(a gate.Action) {
		ballot := review.Ballot{Choice: gate.NotApplied, Revision: a.Revision(), Note: "asked the vendor"}
		switch {
		case s.Luck%3 == 0:
			ballot.Choice = gate.Retry
		case m.jobOf(a).effects > 0:
			ballot.Choice, ballot.Amount = gate.Applied, new(price)
		}
		_, err := m.Gate.Resolve(m.T.Context(), m.dana, a.ActionID, ballot)
		m.answered(err)
	})
}
