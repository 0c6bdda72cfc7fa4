package budget_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

const (
	modelMonths = 6
	modelSteps  = 160
)

// pot is what the model believes of one ceiling, in whole units. Its extra is what owners added or took back.
type pot struct{ extra, spent, held money.Amount }

// heldCall is a call that has no result yet.
type heldCall struct {
	grant gate.Answer
	month int
	run   string
	units money.Amount
}

// order is something that an owner asks for. The model says whether it can be recorded now, and what that does.
type order struct {
	ballot   review.Ballot
	isRefund bool
	allowed  func() bool
	apply    func()
	reviewID string
}

// model keeps a monthly budget's books in the plainest way, with every month's ceilings written out.
type model struct {
	fixture
	random                *rand.Rand
	month                 int
	ceilingOf, runCeiling [modelMonths + 1]money.Amount
	months                [modelMonths + 1]pot
	runs                  map[string]*pot
	closed                bool
	calls                 []heldCall
	waiting               []order
}

// Whatever owners do, the gate answers as the plain books say, and each month's ledger adds up to them.
func TestTheGateAndTheLedgerFollowAPlainModel(t *testing.T) {
	testenv.Slow(t, "it needs many steps to meet every case")
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			each(t, func(_ *testing.T, f fixture) { newModel(f, seed).play() })
		})
	}
}

func newModel(f fixture, seed uint64) *model {
	m := &model{fixture: f, random: rand.New(rand.NewPCG(seed, 0)), runs: map[string]*pot{"a": {}, "b": {}, "c": {}}}
	var runCeiling *money.Amount
	if seed%2 == 0 {
		runCeiling = whole(60)
	}
	if seed/2%2 == 0 {
		f.Policy("budgets: {top_up_limit: 30}")
	}
	f.createShots(runCeiling)
	for month := range m.months {
		m.ceilingOf[month] = 100
		m.runCeiling[month] = f.shots().RunCeiling / money.Unit
	}
	return m
}

func (m *model) play() {
	moves := []func(){
		m.call, m.call, m.call, m.call, m.report, m.report, m.raise, m.refund, m.setCeiling, m.setRunCeiling,
		m.agree, m.agree,
	}
	for n := range modelSteps {
		if n%(modelSteps/modelMonths+1) == 0 && n > 0 {
			m.toNextMonth()
			m.month++
		}
		if n == modelSteps*3/4 {
			m.close()
		}
		moves[m.random.IntN(len(moves))]()
		m.wantBooks(m.month)
	}
	equal(m.T, "whether it is closed", m.shots().IsClosed(), true)
	for month := range m.month {
		m.wantBooks(month)
	}
}

func monthAfter(months int) string { return fmt.Sprintf("2027-%02d", 1+months) }

func (m *model) wantBooks(month int) {
	p := m.months[month]
	m.wantMonth(monthAfter(month), m.ceilingOf[month]+p.extra, p.spent, p.held)
}

func (m *model) upTo(most int) money.Amount { return money.Amount(1 + m.random.IntN(most)) }
func (m *model) someRun() string            { return []string{"a", "b", "c"}[m.random.IntN(3)] }

func (m *model) available() money.Amount {
	p := m.months[m.month]
	return m.ceilingOf[m.month] + p.extra - p.spent - p.held
}

// answer is the code that the gate must give a call, or empty for a grant.
func (m *model) answer(run *pot, units money.Amount) string {
	available := m.available()
	unspent := available + m.months[m.month].held
	if limit := m.runCeiling[m.month]; limit > 0 {
		available = min(available, limit+run.extra-run.spent-run.held)
		unspent = min(unspent, limit+run.extra-run.spent)
	}
	switch {
	case m.closed:
		return "budget_closed"
	case units > unspent:
		return "budget_exhausted"
	case units > available:
		return "budget_held"
	default:
		return ""
	}
}

func (m *model) call() {
	c := heldCall{month: m.month, run: m.someRun(), units: m.upTo(35)}
	if code := m.answer(m.runs[c.run], c.units); code != "" {
		if id := m.refusedCall(c.run, c.units, code); id != "" {
			equal(m.T, "the review that the gate names", m.Review(id).State, review.Pending)
		}
		return
	}
	c.grant = m.hold(c.run, c.units)
	m.months[c.month].held += c.units
	m.runs[c.run].held += c.units
	m.calls = append(m.calls, c)
}

func (m *model) report() {
	if len(m.calls) == 0 {
		return
	}
	i := m.random.IntN(len(m.calls))
	c := m.calls[i]
	m.calls = slices.Delete(m.calls, i, i+1)
	outcome, spent := gate.Succeeded, c.units
	if m.random.IntN(3) == 0 {
		outcome, spent = gate.Failed, 0
	}
	m.finish(c.grant, outcome)
	for _, p := range []*pot{&m.months[c.month], m.runs[c.run]} {
		p.held -= c.units
		p.spent += spent
	}
}

// sent checks the answer to an order.
func (m *model) sent(o order, receipt budget.Receipt, err error) {
	if _, refused := problem.As(err); !refused {
		m.OK(err)
	}
	equal(m.T, fmt.Sprintf("whether it was accepted (%v)", err), err == nil, o.allowed())
	if receipt.Entry != nil {
		o.apply()
	}
	if receipt.Pending {
		o.reviewID = receipt.ReviewID
		m.waiting = append(m.waiting, o)
	}
}

// agree has the second owner agree to the latest order that waits.
func (m *model) agree() {
	if len(m.waiting) == 0 {
		return
	}
	o := m.waiting[len(m.waiting)-1]
	m.waiting = m.waiting[:len(m.waiting)-1]
	if m.Review(o.reviewID).State != review.Pending {
		equal(m.T, "whether a refund was withdrawn", o.isRefund, false)
		return
	}
	o.ballot.Revision = 1
	_, err := m.Reviews.Decide(m.T.Context(), m.omar, o.reviewID, o.ballot)
	equal(m.T, fmt.Sprintf("whether it was agreed (%v)", err), err == nil, o.allowed())
	if err == nil {
		o.apply()
	}
}

func (m *model) raise() {
	units := m.upTo(40)
	o := order{ballot: review.Ballot{Choice: budget.AddBudget, Amount: whole(units)}}
	o.allowed = func() bool { return !m.closed }
	o.apply = func() { m.months[m.month].extra += units }
	run := ""
	if m.runCeiling[m.month] > 0 && m.random.IntN(2) == 0 {
		run = m.someRun()
		o.apply = func() { m.runs[run].extra += units }
	}
	receipt, err := m.tryChange(budget.TopUp, units, run, "")
	m.sent(o, receipt, err)
}

func (m *model) refund() {
	units, month := m.upTo(20), m.random.IntN(m.month+1)
	o := order{ballot: review.Ballot{Choice: budget.AddBudget, Amount: whole(units)}, isRefund: true}
	o.allowed = func() bool { return units <= m.months[month].spent }
	o.apply = func() { m.months[month].spent -= units }
	receipt, err := m.tryChange(budget.Refund, units, "", monthAfter(month))
	m.sent(o, receipt, err)
}

// setting is the order to write units into a table of ceilings, from now or from next month.
func (m *model) setting(table *[modelMonths + 1]money.Amount, units money.Amount) (o order, from string) {
	ahead := m.random.IntN(2)
	first := m.month + ahead
	affected := func() []money.Amount { return table[max(first, m.month):] }
	o.ballot.Choice = review.Approve
	o.allowed = func() bool {
		changes := slices.ContainsFunc(affected(), func(old money.Amount) bool { return old != units })
		takesTooMuch := table == &m.ceilingOf && first <= m.month && table[m.month]-units > m.available()
		return !m.closed && changes && !takesTooMuch
	}
	o.apply = func() {
		for i := range affected() {
			affected()[i] = units
		}
	}
	return o, []string{budget.FromNow, budget.FromNextMonth}[ahead]
}

func (m *model) setCeiling() {
	units := 30 * m.upTo(6)
	o, from := m.setting(&m.ceilingOf, units)
	receipt, err := m.tryCeilings(from, whole(units), nil)
	m.sent(o, receipt, err)
}

func (m *model) setRunCeiling() {
	units := 40 * (m.upTo(5) - 1)
	o, from := m.setting(&m.runCeiling, units)
	receipt, err := m.tryCeilings(from, nil, whole(units))
	m.sent(o, receipt, err)
}

func (m *model) close() {
	o := order{ballot: review.Ballot{Choice: review.Approve}, allowed: func() bool { return true }}
	o.apply = func() {
		m.months[m.month].extra -= m.available()
		clear(m.ceilingOf[m.month+1:])
		m.closed = true
	}
	receipt, err := m.tryClose()
	m.sent(o, receipt, err)
	m.agree()
}
