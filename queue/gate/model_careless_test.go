package gate_test

import (
	"fmt"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
)

// carelessPolicy sets the terms of every job. It leaves invoice.pay to whatever people have said of it.
const carelessPolicy = `rules:
  - {name: priced, when: has(action.args.amount), cost: action.args.amount, budget: model, max_attempts: 3}
  - {name: wires, when: action.name == "wire.send", require_approval: true}
  - name: refunds
    when: action.name == "refund.issue"
    auto_approve: true
    up_to: {count: 1, window: 30d, per: action.args.job}`

// tenAtRisk is what the agent's reviews state. It is the most that its calls ask to hold.
var tenAtRisk = atRisk("10")

// carelessJobs has a set-up for each thing that guards a job.
var carelessJobs = []struct {
	action string
	guard  func(*model, *job)
}{
	{"invoice.pay", func(*model, *job) {}}, // Only the doubt about an earlier key guards this one.
	{"invoice.pay", func(m *model, j *job) { m.decide(j, review.Approve, tenAtRisk) }},
	{"invoice.pay", func(m *model, j *job) { m.decide(j, review.Reject) }},
	{"wire.send", func(m *model, j *job) { m.decide(j, review.Approve, tenAtRisk) }},
	{"wire.send", func(m *model, j *job) {
		m.decide(j, review.Approve, tenAtRisk)
		m.decide(j, review.Reject)
	}},
	{"wire.send", func(m *model, j *job) {
		j.failuresCost = true
		j.request.Recovery = gate.NoRecovery
		m.decide(j, review.Approve, tenAtRisk)
	}},
	{"refund.issue", func(*model, *job) {}},
	{"refund.issue", func(m *model, j *job) { j.request.ReviewID = m.ask(j.request, tenAtRisk) }},
	{"invoice.undo", func(m *model, j *job) {
		j.request.Compensates = m.report(m.begin(pay("original")), gate.Succeeded).ActionID
	}},
}

// carelessModel has an agent that drops and changes optional fields, starts again under new keys and runs,
// and misstates costs. It never lies about an outcome, which no gate could see through.
// A script has six of the jobs, so that each gets enough of its steps.
func carelessModel(w *queuetest.World, first step) *model {
	m := newModel(w)
	m.careless = true
	m.Policy(carelessPolicy)
	for i := range 6 {
		kind := (first.Pick + i) % len(carelessJobs)
		j := m.addJob(carelessJobs[kind].action, recoveries[(first.Luck+i)%len(recoveries)])
		j.request.Action.Args = fmt.Appendf(nil, `{"job": %d, "amount": "%s"}`, i, price)
		j.request.RunID = "first"
		j.singleUse = kind > 0
		j.inAnyRun = j.request.Action.Name != "invoice.pay"
		carelessJobs[kind].guard(m, j)
	}
	return m
}

// muddle is a job's request as the agent sends it this time.
func (m *model) muddle(j *job, s step) gate.Request {
	request := j.request
	if !m.careless {
		return request
	}
	slips := []func(){
		func() { request.ReviewID = "" },
		func() { request.RunID = "" },
		func() { request.Cost = []*money.Amount{nil, amount("0"), amount("0.01")}[s.Luck%3] },
		func() { request.Budget = "" },
		func() { request.MaxAttempts = 100 },
		func() { request.Irreversibility = "reversible" },
		func() { request.TraceID = ids.New() },
		func() {
			if j.singleUse {
				request.Key += fmt.Sprint("/", s.Luck%2) // There are few new keys, so that each is retried too.
			}
		},
		func() {
			if j.inAnyRun {
				request.RunID = ids.New()
			}
		},
	}
	for i, slip := range slips {
		if s.Slips>>i&1 == 1 {
			slip()
		}
	}
	return request
}

// statedCost is what the agent says that a call has cost.
func (m *model) statedCost(s step) *money.Amount {
	if m.careless && s.Slips&1 == 1 {
		return new(price / 100)
	}
	return new(price)
}
