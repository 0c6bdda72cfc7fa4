package queue_test

import (
	"time"

	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/queue/review"
)

// teamPressure admits work for a team, pauses and resumes it, and lets its hours close. It has a project of its own,
// so that the other chapters keep their policy.
func (f storyFixture) teamPressure() {
	w := f.AddProject("shop")
	w.Policy(`teams: {support: {window: 24h, hours: {zone: UTC, open: ["mon-sun 00:00-23:00"]}}}`)
	agent, sven := w.Agent("refunds"), w.TeamMember("sven", "support")
	support := w.Pressure.For("support")

	f.do(support.Admit(f.ctx, agent, pressure.Request{Key: "refunds", Count: 2, Team: "support"}))
	asked := w.Submit(agent, review.Request{Key: "refund", Team: "support", Admission: "refunds"})
	w.Decide(sven, asked.ID, review.Approve)
	w.Submit(agent, review.Request{Key: "waiting", Team: "support"})
	f.do(support.Pause(f.ctx, w.Local(), "a training day"))
	f.do(support.Resume(f.ctx, w.Local()))

	now := w.Clock.Now()
	w.Advance(now.Truncate(24 * time.Hour).Add(23*time.Hour + 30*time.Minute).Sub(now))
}
