package queue_test

import "github.com/sluice-console/sluice/queue/review"

// ownedAgent gives a person an agent of their own, and has them approve what it asks.
func (f storyFixture) ownedAgent() {
	asked := f.Submit(f.AgentOf(f.dana, "laptop"), review.Request{Key: "push the branch"})
	f.Decide(f.dana, asked.ID, review.Approve)
}
