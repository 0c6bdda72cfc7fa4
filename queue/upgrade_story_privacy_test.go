package queue_test

import (
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

// privacy has a private team's review with a file, and a private action whose outcome an operator settles.
func (f storyFixture) privacy() {
	f.Policy("teams: {payroll: {private: true}}")
	paula := f.TeamMember("paula", "payroll")
	file, _, err := f.Reviews.StoreFile(f.ctx, f.agent, "salaries.txt", []byte("the salaries of December"))
	f.OK(err)

	call := payment("salaries")
	asked := f.ask(call.Key, func(r *review.Request) {
		r.Team = "payroll"
		r.Evidence = []review.Evidence{review.NewEvidence("Salaries", review.Upload, file.ID)}
	})
	call.ReviewID = f.Decide(paula, asked.ID, review.Approve).ID
	grant := f.begin(call)
	f.end(grant, gate.Unknown)
	f.do(f.Gate.RecordFinding(f.ctx, f.dana, grant.ActionID, gate.Discovery{Applied: true}))
	f.Policy("{}")
}
