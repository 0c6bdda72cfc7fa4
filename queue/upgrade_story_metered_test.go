package queue_test

import (
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

// modelCalls charges an estimate for a model call whose caller left, from a budget that refuses at a run's ceiling.
func (f storyFixture) modelCalls() {
	f.do(f.Budgets.Create(f.ctx, f.dana, budget.Request{
		Name:        "models",
		Ceiling:     new(100 * money.Unit),
		OnExhausted: budget.RefuseRun,
	}))
	grant := f.begin(gate.Request{
		Key:      "a model call",
		Action:   review.Action{Name: "models.chat"},
		Budget:   "models",
		Cost:     new(2 * money.Unit),
		Estimate: new(money.Unit),
	})
	f.OK(f.Gate.SettleMetered(f.ctx, f.agent, &grant, gate.Metering{
		Result:       gate.Result{Outcome: gate.Succeeded, Cost: new(money.Unit / 2)},
		EstimatedFor: gate.CallerLeft,
	}))
}
