package queue_test

import (
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/review"
)

// routing has a review go to a team, escalate, and be stranded for a while. A budget belongs to that team too.
func (f storyFixture) routing() {
	f.Policy(`
teams: {desk: {}, leads: {}}
rules: [{name: desk, when: category == "desk", team: desk, timeout: 1h, escalate: [{after: 1m, team: leads}]}]`)
	clerk := f.TeamMember("clerk", "desk", policy.Approver, policy.Operator)
	asked := f.ask("routed", func(r *review.Request) { r.Category = "desk" })
	f.Away(clerk, time.Minute)
	f.Advance(time.Second)
	f.Advance(time.Minute)
	f.do(f.Reviews.CancelAgent(f.ctx, clerk, "nobody", "a mistake"))
	f.Decide(clerk, asked.ID, review.Approve)

	f.do(f.Budgets.Create(f.ctx, f.dana, budget.Request{Name: "desk", Ceiling: new(money.Unit), Team: "desk"}))
	f.do(f.Budgets.SetTeam(f.ctx, f.dana, "desk", ""))
	f.Policy("{}")
}
