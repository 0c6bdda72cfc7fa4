package queue_test

import (
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

// budgets spends more than was held and then hits the ceiling. An owner declines the agent's request for a top-up,
// makes one of her own, and records a refund.
func (f storyFixture) budgets() {
	paymentOfSix := func(key string) gate.Request {
		request := payment(key)
		request.Budget = "pay"
		request.Cost = new(6 * money.Unit)
		return request
	}
	f.do(f.Budgets.Create(f.ctx, f.dana, budget.Request{Name: "pay", Ceiling: new(10 * money.Unit)}))

	grant := f.begin(paymentOfSix("overruns"))
	f.do(f.Gate.Report(f.ctx, f.agent, grant.ActionID, gate.Result{
		AttemptID: grant.AttemptID,
		Outcome:   gate.Succeeded,
		Cost:      new(must(money.Parse("7.25"))),
		Result:    []byte(`{"ok":true}`),
	}))
	for _, key := range []string{"too dear", "too dear as well"} {
		_, err := f.Gate.Begin(f.ctx, f.agent, paymentOfSix(key))
		f.Refused(err, "budget_exhausted")
	}

	asked := budget.TopUpRequest{Key: "asked", Amount: 5 * money.Unit, Reason: "more work"}
	receipt := must(f.Budgets.TopUp(f.ctx, f.agent, "pay", asked))
	f.Decide(f.dana, receipt.ReviewID, budget.Cancel)

	given := budget.TopUpRequest{Key: "given", Amount: 20 * money.Unit, Reason: "more work"}
	f.do(f.Budgets.TopUp(f.ctx, f.dana, "pay", given))
	refund := budget.Adjustment{Key: "refund", Kind: budget.Refund, Amount: money.Unit, Reason: "a credit note"}
	f.do(f.Budgets.Adjust(f.ctx, f.dana, "pay", refund))
	f.amendedBudget()
}

// amendedBudget gets new ceilings, runs low, and is closed on a proposal from the server's own command line.
func (f storyFixture) amendedBudget() {
	f.do(f.Budgets.Create(f.ctx, f.dana, budget.Request{Name: "pilot", Ceiling: new(money.Unit), Period: budget.Monthly}))
	ceilings := budget.CeilingsRequest{
		Key:        "raised",
		Ceiling:    new(10 * money.Unit),
		RunCeiling: new(5 * money.Unit),
		From:       budget.FromNow,
		Reason:     "more work",
	}
	f.do(f.Budgets.ChangeCeilings(f.ctx, f.dana, "pilot", ceilings))
	charge := budget.Adjustment{Key: "fee", Kind: budget.Charge, Amount: 9 * money.Unit, Reason: "a licence"}
	f.do(f.Budgets.Adjust(f.ctx, f.dana, "pilot", charge))

	closing := budget.CloseRequest{Reason: "the pilot is over"}
	proposed := must(f.Budgets.Close(f.ctx, f.Local(), "pilot", closing))
	f.Decide(f.dana, proposed.ReviewID, review.Approve)
}
