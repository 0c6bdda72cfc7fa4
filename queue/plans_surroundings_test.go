package queue_test

import (
	"testing"

	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store/storetest"
)

func TestAReviewsSurroundingsAreReadFromIndexes(t *testing.T) {
	f := newPlanFixture(t, storetest.SQLite(t))
	request := review.Request{Key: "current", Action: new(payment("current").Action)}
	request.RunID = "earlier-1"
	asked := f.Submit(f.agent, request)
	for _, hot := range []hotQuery{
		{"what the run asked before", `FROM reviews .* id < \?`, "reviews_in_run_order", "run_id"},
		{"the action's precedents", `FROM reviews .* under_allowance`, "voted_by_action", "action_name"},
	} {
		if _, plan := f.wantPlan(hot, func() { must(f.Surroundings(t.Context(), f.dana, asked.Review)) }); sorts(plan) {
			t.Errorf("%s is sorted, so all of it is read:\n%s", hot.name, plan)
		}
	}
}
