package queue_test

import (
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/queue/review"
)

// ask submits a review of a payment. Each of changes edits the request first.
func (f storyFixture) ask(key string, changes ...func(*review.Request)) review.Detail {
	f.T.Helper()
	request := review.Request{Key: key, Action: new(payment(key).Action), Summary: "Ünïcode ✓ <b>"}
	for _, change := range changes {
		change(&request)
	}
	return f.Submit(f.agent, request)
}

// editedReview has two people approve an action with changed arguments, which the agent then carries out.
func (f storyFixture) editedReview() {
	asked := f.ask("edited", func(r *review.Request) {
		r.Editable = true
		r.Category = "rights"
		r.Evidence = []review.Evidence{upload(f.World, f.agent, "a licence")}
	})
	f.Policy(`rules: [{name: rights, when: category == "rights", quorum: 2}]`)
	f.do(f.Reviews.Claim(f.ctx, f.dana, asked.ID))
	f.do(f.Reviews.Comment(f.ctx, f.dana, asked.ID, "The record number is wrong"))

	edited := review.Action{Name: asked.Action, Args: []byte(`{"record":7301948265510937214}`)}
	ballot := review.Ballot{Choice: review.Approve, Revision: 1, Args: edited.Args}
	f.do(f.Reviews.Decide(f.ctx, f.dana, asked.ID, ballot))
	f.Decide(f.omar, asked.ID, review.Approve)

	grant := f.begin(gate.Request{Key: "edited", Action: edited, ReviewID: asked.ID})
	f.end(grant, gate.Succeeded)
}

// undecidedReviews has reviews that expire, become overdue, go stale, are reopened, are cancelled and are erased.
func (f storyFixture) undecidedReviews() {
	soon := review.Due{Timeout: duration.Duration(time.Minute)}
	expiring := f.ask("expires", func(r *review.Request) {
		r.Due = soon
		r.RunID = "run-1"
	})
	f.ask("overdue", func(r *review.Request) {
		r.Due = soon
		r.OnDeadline = review.Escalate
	})
	f.ask("stale", func(r *review.Request) { r.Inputs = map[string]string{"script": "v1"} })
	f.do(f.Reviews.SetInput(f.ctx, f.agent, review.Input{Name: "script", Version: "v2"}))
	f.Advance(time.Minute)

	f.do(f.Reviews.Reopen(f.ctx, f.agent, expiring.ID, review.Reopening{}))
	f.do(f.Reviews.CancelRun(f.ctx, f.agent, "run-1", "no longer needed"))

	secret := upload(f.World, f.agent, "a secret")
	erased := f.ask("erased", func(r *review.Request) { r.Evidence = []review.Evidence{secret} })
	erase(f.World, erased.ID)
}

// pressure uses one of two admissions and releases the other. Then an admin pauses and resumes admission.
func (f storyFixture) pressure() {
	f.do(f.Pressure.Admit(f.ctx, f.agent, pressure.Request{Key: "shots", Count: 2}))
	f.ask("admitted", func(r *review.Request) { r.Admission = "shots" })
	f.do(f.Pressure.Release(f.ctx, f.agent, "shots"))

	f.do(f.Pressure.Pause(f.ctx, f.dana, "a holiday"))
	f.do(f.Pressure.Resume(f.ctx, f.dana))
	f.Advance(time.Hour)
}

// flood has an agent flood the server, and an operator cancel its pending reviews.
func (f storyFixture) flood() {
	looping := f.Agent("looping")
	f.Submit(looping, review.Request{Key: "again", Title: "The same question again"})
	f.OK(f.Incidents.ReportFlood(f.ctx, looping, 5000))
	f.do(f.Reviews.CancelAgent(f.ctx, f.dana, "looping", "it loops"))
}
