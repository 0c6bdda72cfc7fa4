package queue_test

import (
	"time"

	"github.com/sluice-console/sluice/policy/account"
)

// memberships puts a person in teams and takes them out of one. They go away, and come back early.
func (f storyFixture) memberships() {
	tess := f.TeamMember("tess", "archive,library")
	cover := account.Membership{Team: "library", Until: f.Clock.Now().AddDate(1, 0, 0)}
	f.OK(f.Accounts.JoinTeam(f.ctx, f.dana, "tess", cover))
	f.OK(f.Accounts.LeaveTeam(f.ctx, f.dana, "tess", "archive"))
	f.Away(tess, time.Hour)
	f.OK(f.Accounts.ComeBack(f.ctx, tess))
}
