package queue_test

import (
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/queue/review"
)

// allowances has an allowance that covers one review, is used up for the next, and is then revoked.
func (f storyFixture) allowances() {
	inRun := func(r *review.Request) { r.RunID = "allowed" }
	allow := &review.Allow{For: duration.Duration(time.Hour), Count: new(1), Same: []string{}}
	ballot := review.Ballot{Choice: review.Approve, Revision: 1, Allow: allow}
	first := must(f.Reviews.Decide(f.ctx, f.dana, f.ask("allowed first", inRun).ID, ballot))
	f.ask("allowed second", inRun)
	f.ask("allowed no more", inRun)
	f.do(f.Reviews.RevokeAllowance(f.ctx, f.omar, first.GaveAllowance))
}
