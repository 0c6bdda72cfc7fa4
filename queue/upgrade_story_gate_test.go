package queue_test

import (
	"fmt"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

// begin calls the gate as the agent, and fails the test if the call is refused.
func (f storyFixture) begin(request gate.Request) gate.Answer {
	f.T.Helper()
	grant, err := f.Gate.Begin(f.ctx, f.agent, request)
	f.OK(err)
	return grant
}

// end reports the outcome of a granted attempt.
func (f storyFixture) end(grant gate.Answer, outcome gate.State) {
	f.T.Helper()
	f.do(f.Gate.Report(f.ctx, f.agent, grant.ActionID, gate.Result{AttemptID: grant.AttemptID, Outcome: outcome}))
}

// halt stops a target in dana's name.
func (f storyFixture) halt(target gate.Target, reason string) gate.Halt {
	f.T.Helper()
	halt, _, err := f.Gate.Halt(f.ctx, f.dana, gate.HaltRequest{Target: target, Reason: reason})
	f.OK(err)
	return halt
}

// actions has one action that uses up its attempts, and one whose lease ends before its result arrives.
func (f storyFixture) actions() {
	once := payment("fails")
	once.MaxAttempts = 1
	failed := f.begin(once)
	f.end(failed, gate.Failed)
	f.do(f.Gate.AllowAttempt(f.ctx, f.dana, failed.ActionID, "the vendor is back"))

	slow := payment("slow")
	slow.RootTraceID = "invoice-run"
	grant := f.begin(slow)
	f.Advance(40 * time.Second)
	f.do(f.Gate.Heartbeat(f.ctx, f.agent, grant.ActionID, grant.AttemptID))
	f.Advance(10 * time.Minute)

	// An operator finds that the action had no effect, and then the worker's late result contradicts her.
	halt := f.halt(gate.Target{RootTraceID: slow.RootTraceID}, "looking into it")
	unknown := must(gate.Find(f.Read(), f.Project, grant.ActionID))
	f.Decide(f.dana, unknown.OutcomeReviewID, gate.NotApplied)
	f.end(grant, gate.Succeeded)
	f.do(f.Gate.Lift(f.ctx, f.dana, halt.ID))
}

// breakers opens a vendor's breaker, falls back to another vendor, and closes the breaker with probes.
func (f storyFixture) breakers() {
	f.Policy("gate: {fallbacks: {acme: [backup]}}")
	paymentAt := func(vendor, key string) gate.Request {
		request := payment(key)
		request.Vendor = vendor
		return request
	}
	for n := range 5 {
		f.end(f.begin(paymentAt("acme", fmt.Sprint("down ", n))), gate.Failed)
	}

	fallback := paymentAt("backup", "instead")
	fallback.FallbackFor = "down 0"
	f.end(f.begin(fallback), gate.Succeeded)

	f.Advance(time.Minute)
	for n := range 3 {
		f.end(f.begin(paymentAt("acme", fmt.Sprint("probe ", n))), gate.Succeeded)
	}
}

// terms has the policy set costs and limits. Then an operator ends an agent's attempt and halts the agent.
func (f storyFixture) terms() {
	f.do(f.Budgets.Create(f.ctx, f.dana, budget.Request{Name: "refunds", Ceiling: new(100 * money.Unit)}))
	f.Policy(`rules:
  - {name: refunds, when: action.name == "refund", cost: action.args.amount, budget: refunds, max_attempts: 2}
  - {name: small, when: action.name == "refund", auto_approve: true, up_to: {count: 3, per: action.args.customer}}`)
	refund := review.Action{Name: "refund", Args: []byte(`{"amount": 4.5, "customer": "c1"}`)}
	f.Submit(f.agent, review.Request{Key: "refund", Action: &refund, Facts: []byte(`{"kind": "refund"}`)})
	grant := f.begin(gate.Request{Key: "refund with no review", Action: refund})
	f.do(f.Gate.MarkUnknown(f.ctx, f.dana, grant.ActionID, grant.AttemptID, "its host is gone"))

	halt := f.halt(gate.Target{Agent: "worker"}, "it loops")
	f.do(f.Gate.Lift(f.ctx, f.dana, halt.ID))
}

// retiming sets the clock back under more running actions than one command retimes.
func (f storyFixture) retiming() {
	f.Clock.Advance(time.Hour)
	grants := make([]gate.Answer, 51)
	for i := range grants {
		grants[i] = f.begin(payment(fmt.Sprint("one of many under a fast clock ", i)))
	}
	f.Advance(-time.Hour)
	for _, grant := range grants {
		f.end(grant, gate.Succeeded)
	}
	f.Advance(time.Hour)
}

// statement remembers how to read a vendor's statements, and records a second payment and a refund from one.
func (f storyFixture) statement() {
	f.do(f.Budgets.Create(f.ctx, f.dana, budget.Request{Name: "invoices", Ceiling: new(100 * money.Unit)}))
	request := payment("paid twice")
	request.Budget = "invoices"
	request.Cost = new(money.Unit)
	grant := f.begin(request)
	result := gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Succeeded, RemoteID: "tx1"}
	f.do(f.Gate.Report(f.ctx, f.agent, grant.ActionID, result))

	f.OK(f.Gate.RememberMapping(f.ctx, f.dana, "acme", gate.Mapping{Key: "Invoice"}))
	second := gate.Settlement{ActionID: grant.ActionID, AttemptID: grant.AttemptID, Applied: true, RemoteID: "tx2"}
	second.Correction = request.Cost
	f.do(f.Gate.SettleMany(f.ctx, f.dana, "January", []gate.Settlement{second}))

	cheaper := gate.Settlement{ActionID: grant.ActionID, AttemptID: grant.AttemptID, Applied: true, RemoteID: "tx1"}
	cheaper.Cost = new(money.Unit / 2)
	cheaper.Correction = new(-money.Unit / 2)
	f.do(f.Gate.SettleMany(f.ctx, f.dana, "January", []gate.Settlement{cheaper}))
}
