package gate_test

import (
	"cmp"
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
	"github.com/sluice-console/sluice/store/storetest"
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
	// singleUse says that an approval, a limit or a compensation lets only one key through.
	singleUse bool
	// inAnyRun says that the policy guards it in every run, and not only in the one where people were asked.
	inAnyRun bool
	// failuresCost says that the vendor charges for a call that fails. It was approved at the price of one call.
	failuresCost bool

	effects, fees int
	keys          map[string]time.Time // When the vendor first applied each key.
}

// worker is one try at a job. It makes at most one call, and only under a grant that it has heard of.
type worker struct {
	*job
	request        gate.Request
	actionID       string
	leaseEnd       time.Time
	called, killed bool
}

// message is a request on the network. Calling it sends it, which may happen on another goroutine.
// It returns what the sender does next, with the reply or without it.
type message func() (then func(replyArrives bool))

type model struct {
	fixture
	careless bool
	jobs     []*job
	workers  []*worker
	network  []message
}

func newModel(w *queuetest.World) *model {
	m := &model{fixture: newFixture(w)}
	m.budget(budget.Request{Name: "model", Ceiling: new(ceiling)})
	return m
}

func (m *model) addJob(action string, how gate.Recovery) *job {
	request := pay(fmt.Sprint("job", len(m.jobs)), recovery(how), from("model"), vendor("acme"))
	request.Action.Name = action
	request.KeyValidFor = new(duration.Duration(keyLife))
	j := &job{request: request, permitted: true, keys: map[string]time.Time{}}
	m.jobs = append(m.jobs, j)
	return j
}

// decide asks about a job, and has a person answer. The job's workers name the first review that it had.
func (m *model) decide(j *job, choice string, changes ...func(*review.Request)) {
	unique := func(q *review.Request) { q.Key += "/" + ids.New() }
	id := m.Decide(m.dana, m.ask(j.request, append(changes, unique)...), choice).ID
	j.request.ReviewID = cmp.Or(j.request.ReviewID, id)
	j.permitted = choice == review.Approve
}

// carefulModel has an agent that states every field truly.
func carefulModel(w *queuetest.World, _ step) *model {
	m := newModel(w)
	m.Policy(`rules: [{name: wires, when: 'action.name == "wire.send"', require_approval: true}]`)
	for _, how := range recoveries {
		m.addJob("invoice.pay", how)
	}
	for _, how := range recoveries {
		m.decide(m.addJob("wire.send", how), review.Approve)
	}
	m.decide(m.addJob("wire.send", gate.NoRecovery), review.Reject)
	thief := m.addJob("wire.send", gate.NoRecovery)
	m.decide(thief, review.Reject)
	thief.request.ReviewID = m.jobs[3].request.ReviewID
	return m
}

var recoveries = []gate.Recovery{gate.NoRecovery, gate.Lookup, gate.Idempotent}

// play runs a script, lets everything settle, and says what the vendor's books show to be wrong.
func (m *model) play(script []step) string {
	moves := map[string]func(step){
		"start":     m.start,
		"deliver":   m.deliver,
		"burst":     m.burst,
		"duplicate": m.duplicate,
		"drop":      m.drop,
		"call":      m.call,
		"heartbeat": m.heartbeat,
		"crash":     m.crash,
		"wait":      m.wait,
		"lookup":    m.lookup,
		"operate":   m.operate,
		"rekey":     m.rekey,
	}
	for _, s := range script {
		moves[s.Move](s)
		if fault := m.audit(); fault != "" {
			return fault
		}
	}
	for len(m.network) > 0 {
		m.burst(step{Luck: 6})
	}
	m.Clock.Advance(10 * time.Minute)
	m.sweep()
	for range m.inDoubt() {
		m.operate(step{Luck: 1})
	}
	return m.reconcile()
}

// sweep sweeps only this script's project, since the earlier scripts' are still in the database.
func (m *model) sweep() { m.OK(m.Gate.Sweep(m.T.Context(), m.Project)) }

func (m *model) charged() (total money.Amount) {
	for _, j := range m.jobs {
		total += price * money.Amount(j.effects+j.fees)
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
		if j.failuresCost && j.effects+j.fees > 1 {
			return j.request.Key + " has cost more than was approved"
		}
	}
	if m.charged() > ceiling {
		return "the budget is overdrawn"
	}
	return ""
}

func (m *model) reconcile() string {
	b, err := m.Budgets.Get(m.T.Context(), m.dana, "model")
	m.OK(err)
	if b.Spent != m.charged() || b.Held != 0 || m.unknowns() != 0 {
		const format = "the vendor charged %s, and the ledger has %+v with %d unknown"
		return fmt.Sprintf(format, m.charged(), b.Balance, m.unknowns())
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

// newWorker makes a worker for a request, and returns its first message, which asks the gate.
func (m *model) newWorker(j *job, request gate.Request) message {
	request.AttemptID = ids.New()
	w := &worker{job: j, request: request}
	m.workers = append(m.workers, w)
	return func() func(bool) {
		answer, err := m.Gate.Begin(m.T.Context(), m.agent, request)
		return func(replyArrives bool) {
			if m.answered(err) && replyArrives && answer.Proceed {
				w.actionID = answer.ActionID
				w.leaseEnd = m.Clock.Now().Add(answer.LeaseLeft)
			}
		}
	}
}

func (m *model) start(s step) {
	pick(m.jobs, s, func(j *job) {
		begin := m.newWorker(j, m.muddle(j, s))
		if s.Luck%2 == 0 {
			begin()(true)
		} else {
			m.network = append(m.network, begin)
		}
	})
}

// rekey is an impatient agent that tries an unknown payment again under a new key.
func (m *model) rekey(s step) {
	pick(m.inDoubt(), s, func(a gate.Action) {
		j := m.jobOf(a)
		request := m.muddle(j, s)
		request.Key = j.request.Key + "/" + ids.New()
		m.newWorker(j, request)()(true)
	})
}

// take removes a message from the network. If there is none, it gives one that does nothing.
func (m *model) take(s step) message {
	if len(m.network) == 0 {
		return func() func(bool) { return func(bool) {} }
	}
	i := s.Pick % len(m.network)
	taken := m.network[i]
	m.network = slices.Delete(m.network, i, i+1)
	return taken
}

// burst delivers several messages in one batch of the store, as happens under load.
func (m *model) burst(s step) {
	for range s.Luck % 3 {
		s.Pick++
		s.Luck |= 1 // An odd number puts the new worker's request on the network.
		m.start(s)
	}
	replies := make([]func(bool), min(len(m.network), 2+s.Luck%8))
	sends := make([]func(), len(replies))
	for i := range sends {
		send := m.take(s)
		sends[i] = func() { replies[i] = send() }
	}
	storetest.InOneBatch(m.Store, sends...)
	for _, then := range replies {
		then(true)
	}
}

func (m *model) deliver(s step) { m.take(s)()(s.Luck%10 > 0) }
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
	m.Clock.Advance(time.Second) // A heartbeat at the very moment of the grant would add nothing to the lease.
	pick(m.ready(), s, func(w *worker) {
		m.network = append(m.network, func() func(bool) {
			answer, err := m.Gate.Heartbeat(m.T.Context(), m.agent, w.actionID, w.request.AttemptID)
			return func(replyArrives bool) {
				if m.answered(err) && replyArrives {
					w.leaseEnd = m.Clock.Now().Add(answer.LeaseLeft)
				}
			}
		})
	})
}

// fates lists what a call can come to at the vendor, with what its worker then says. One that says nothing has died.
var fates = []struct {
	applied bool
	says    gate.State
}{
	{true, gate.Succeeded}, {true, gate.Unknown}, {true, ""},
	{false, gate.Failed}, {false, gate.Unknown}, {false, ""},
}

func (m *model) call(s step) {
	pick(m.ready(), s, func(w *worker) {
		w.called = true
		fate := fates[s.Luck%len(fates)]
		if w.failuresCost && s.Pick%2 == 0 {
			fate.applied = false
			fate.says = gate.Failed
		}
		if fate.applied {
			w.apply(m.Clock.Now())
		}
		result := gate.Result{AttemptID: w.request.AttemptID, Outcome: fate.says}
		switch {
		case fate.says == "":
		case fate.says == gate.Failed && w.failuresCost:
			// Only the worker knows of the fee, so its report must not be lost.
			w.fees++
			result.Cost = new(price)
			m.reportOf(w, result)()(true)
		case fate.says == gate.Succeeded:
			result.Cost = m.statedCost(s)
			m.network = append(m.network, m.reportOf(w, result))
		default:
			m.network = append(m.network, m.reportOf(w, result))
		}
	})
}

func (m *model) reportOf(w *worker, result gate.Result) message {
	actionID := w.actionID
	return func() func(bool) {
		_, err := m.Gate.Report(m.T.Context(), m.agent, actionID, result)
		return func(bool) { m.OK(err) } // A true outcome is never refused.
	}
}

func (w *worker) apply(now time.Time) {
	first, known := w.keys[w.request.Key]
	if w.request.Recovery != gate.Idempotent || !known || now.Sub(first) >= keyLife+settleTime {
		w.effects++
		w.keys[w.request.Key] = now
	}
}

func (m *model) wait(s step) {
	m.Clock.Advance([]time.Duration{5, 20, 45, 61, 91, 250}[s.Pick%6] * time.Second)
	if s.Luck%2 == 0 {
		m.sweep()
	}
}

func (m *model) inDoubt() []gate.Action {
	page, err := m.Gate.List(m.T.Context(), m.dana, gate.Filter{InDoubt: true})
	m.OK(err)
	return page.Items
}

func (m *model) jobOf(a gate.Action) *job { return m.jobs[a.Key[len("job")]-'0'] }

// lookup reports what the vendor's books say now. One that is made in time may be delayed. A hasty one is sent at once.
func (m *model) lookup(s step) {
	pick(m.inDoubt(), s, func(a gate.Action) {
		found := gate.Discovery{Applied: m.jobOf(a).effects > 0, AttemptID: a.Last().AttemptID}
		if found.Applied {
			found.Cost = m.statedCost(s)
		}
		send := func() func(bool) {
			_, err := m.Gate.RecordFinding(m.T.Context(), m.agent, a.ActionID, found)
			return func(bool) { m.answered(err) }
		}
		if m.Clock.Now().Before(m.action(a.ActionID).Settles) {
			send()(true)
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
			ballot.Choice = gate.Applied
			ballot.Amount = new(price)
		}
		_, err := m.Gate.Resolve(m.T.Context(), m.dana, a.ActionID, ballot)
		m.answered(err)
	})
}
