package queue_test

import (
	"fmt"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/queue/review"
)

func (s story) ask(key string, changes ...func(*review.Request)) review.Detail {
	request := review.Request{Key: key, Action: new(payment(key).Action), Summary: "Ünïcode ✓ <b>"}
	for _, change := range changes {
		change(&request)
	}
	return s.Submit(s.agent, request)
}

func (s story) reviews() {
	asked := s.ask("edited", func(r *review.Request) {
		r.Editable, r.Category, r.Evidence = true, "rights", []review.Evidence{upload(s.World, s.agent, "a licence")}
	})
	s.Policy(`rules: [{name: rights, when: category == "rights", quorum: 2}]`)
	s.do(s.Reviews.Claim(s.ctx, s.dana, asked.ID))
	s.do(s.Reviews.Comment(s.ctx, s.dana, asked.ID, "The record number is wrong"))
	edited := review.Action{Name: asked.Action, Args: []byte(`{"record":7301948265510937214}`)}
	s.do(s.Reviews.Decide(s.ctx, s.dana, asked.ID, review.Ballot{Choice: review.Approve, Revision: 1, Args: edited.Args}))
	s.Decide(s.omar, asked.ID, review.Approve)
	s.end(s.begin(gate.Request{Key: "edited", Action: edited, ReviewID: asked.ID}), gate.Succeeded)
}

func (s story) closings() {
	soon := review.Due{Timeout: duration.Duration(time.Minute)}
	expiring := s.ask("expires", func(r *review.Request) { r.Due, r.RunID = soon, "run-1" })
	s.ask("overdue", func(r *review.Request) { r.Due, r.OnDeadline = soon, review.Escalate })
	s.ask("stale", func(r *review.Request) { r.Inputs = map[string]string{"script": "v1"} })
	s.do(s.Reviews.SetInput(s.ctx, s.agent, review.Input{Name: "script", Version: "v2"}))
	s.Advance(time.Minute)
	s.do(s.Reviews.Reopen(s.ctx, s.agent, expiring.ID, review.Reopening{}))
	s.do(s.Reviews.CancelRun(s.ctx, s.agent, "run-1", "no longer needed"))
	erase(s.World, s.ask("erased", func(r *review.Request) { r.Evidence = []review.Evidence{upload(s.World, s.agent, "a secret")} }).ID)
}

func (s story) pressure() {
	s.do(s.Pressure.Admit(s.ctx, s.agent, pressure.Request{Key: "shots", Count: 2}))
	s.ask("admitted", func(r *review.Request) { r.Admission = "shots" })
	s.do(s.Pressure.Release(s.ctx, s.agent, "shots"))
	s.do(s.Pressure.Pause(s.ctx, s.dana, "a holiday"))
	s.do(s.Pressure.Resume(s.ctx, s.dana))
	s.Advance(time.Hour)
}

func (s story) begin(request gate.Request) gate.Answer {
	s.T.Helper()
	grant, err := s.Gate.Begin(s.ctx, s.agent, request)
	s.OK(err)
	return grant
}

func (s story) end(grant gate.Answer, outcome gate.State) {
	s.T.Helper()
	s.do(s.Gate.Report(s.ctx, s.agent, grant.ActionID, gate.Result{AttemptID: grant.AttemptID, Outcome: outcome}))
}

func (s story) budgets() {
	amount := func(text string) *money.Amount { return new(must(money.Parse(text))) }
	costing := func(key string) gate.Request {
		request := payment(key)
		request.Budget, request.Cost = "pay", amount("6")
		return request
	}
	s.do(s.Budgets.Create(s.ctx, s.dana, budget.Request{Name: "pay", Ceiling: amount("10")}))
	grant := s.begin(costing("overruns"))
	s.do(s.Gate.Report(s.ctx, s.agent, grant.ActionID, gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Succeeded, Cost: amount("7.25"), Result: []byte(`{"ok":true}`)}))
	for _, key := range []string{"too dear", "too dear as well"} {
		_, err := s.Gate.Begin(s.ctx, s.agent, costing(key))
		s.Refused(err, "budget_exhausted")
	}
	asked := must(s.Budgets.TopUp(s.ctx, s.agent, "pay", budget.TopUpRequest{Key: "asked", Amount: *amount("5"), Reason: "more work"}))
	s.Decide(s.dana, asked.ReviewID, "cancel")
	s.do(s.Budgets.TopUp(s.ctx, s.dana, "pay", budget.TopUpRequest{Key: "given", Amount: *amount("20"), Reason: "more work"}))
	s.do(s.Budgets.Adjust(s.ctx, s.dana, "pay", budget.Adjustment{Key: "refund", Kind: "refund", Amount: *amount("1"), Reason: "a credit note"}))
}

func (s story) actions() {
	once := payment("fails")
	once.MaxAttempts = 1
	failed := s.begin(once)
	s.end(failed, gate.Failed)
	s.do(s.Gate.AllowAttempt(s.ctx, s.dana, failed.ActionID, "the vendor is back"))

	slow := payment("slow")
	slow.RootTraceID = "invoice-run"
	grant := s.begin(slow)
	s.Advance(40 * time.Second)
	s.do(s.Gate.Heartbeat(s.ctx, s.agent, grant.ActionID, grant.AttemptID))
	s.Advance(10 * time.Minute)
	halt, _, err := s.Gate.Halt(s.ctx, s.dana, gate.HaltRequest{Target: gate.Target{RootTraceID: slow.RootTraceID}, Reason: "looking into it"})
	s.OK(err)
	s.Decide(s.dana, must(gate.Find(s.Read(), s.Project, grant.ActionID)).OutcomeReviewID, gate.NotApplied)
	s.end(grant, gate.Succeeded) // which contradicts the operator
	s.do(s.Gate.Lift(s.ctx, s.dana, halt.ID))
}

func (s story) breakers() {
	s.Policy("gate: {fallbacks: {acme: [backup]}}")
	at := func(vendor, key string) gate.Request {
		request := payment(key)
		request.Vendor = vendor
		return request
	}
	for n := range 5 {
		s.end(s.begin(at("acme", fmt.Sprint("down ", n))), gate.Failed)
	}
	fallback := at("backup", "instead")
	fallback.FallbackFor = "down 0"
	s.end(s.begin(fallback), gate.Succeeded)
	s.Advance(time.Minute)
	for n := range 3 {
		s.end(s.begin(at("acme", fmt.Sprint("probe ", n))), gate.Succeeded)
	}
}

// terms is the chapter in which the policy sets costs and limits, and operators stop an agent and its attempt.
func (s story) terms() {
	s.do(s.Budgets.Create(s.ctx, s.dana, budget.Request{Name: "refunds", Ceiling: new(100 * money.Unit)}))
	s.Policy(`rules:
  - {name: refunds, when: action.name == "refund", cost: action.args.amount, budget: refunds, max_attempts: 2}
  - {name: small, when: action.name == "refund", auto_approve: true, up_to: {count: 3, per: action.args.customer}}`)
	refund := review.Action{Name: "refund", Args: []byte(`{"amount": 4.5, "customer": "c1"}`)}
	s.Submit(s.agent, review.Request{Key: "refund", Action: &refund, Facts: []byte(`{"kind": "refund"}`)})
	grant := s.begin(gate.Request{Key: "refund with no review", Action: refund})
	s.do(s.Gate.MarkUnknown(s.ctx, s.dana, grant.ActionID, grant.AttemptID, "its host is gone"))

	halt, _, err := s.Gate.Halt(s.ctx, s.dana, gate.HaltRequest{Target: gate.Target{Agent: "worker"}, Reason: "it loops"})
	s.OK(err)
	s.do(s.Gate.Lift(s.ctx, s.dana, halt.ID))
}
