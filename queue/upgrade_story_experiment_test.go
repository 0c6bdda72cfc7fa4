package queue_test

import (
	"fmt"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/dsse"
	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/queue/report/reporttest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// experiments takes one plan through approval, signed reports, a finding, a person's judgement and sign-off.
func (f storyFixture) experiments() {
	f.Advance(24 * time.Hour) // The times in the sample reports must be in the past.
	lab := f.Machine("ci", policy.Lab)
	key := dsse.GenerateKey()
	approved := reporttest.Plan(f.T)

	runs := 0
	asNextRun := func(r *report.Report) *report.Report {
		runs++
		r.ID = fmt.Sprint("run-", runs)
		r.EndedAt = r.EndedAt.Add(time.Duration(runs) * time.Minute)
		return r
	}
	send := func(r *report.Report) experiment.Standing {
		standing, _, err := f.Experiments.SendReport(f.ctx, lab, r.Sign(key).JSON(), "")
		f.OK(err)
		return standing
	}
	proposeAndDecide := func(choice string, edits ...string) {
		proposal, _, err := f.Experiments.SendPlan(f.ctx, lab, reporttest.PlanYAML(f.T, edits...))
		f.OK(err)
		f.Decide(f.dana, proposal.ReviewID, choice)
	}

	// This report arrives before its plan and its key are known, and again afterwards.
	early := asNextRun(reporttest.Passing(approved))
	send(early)
	proposeAndDecide(review.Approve)
	proposeAndDecide(review.Reject, "at_most: 1", "at_most: 2")
	f.do(f.Experiments.RegisterKey(f.ctx, f.dana, experiment.NewKey{Name: "ci", PublicKey: string(key.Public().PEM())}))
	send(early)

	rejected := send(asNextRun(reporttest.Passing(approved)))
	f.Decide(f.omar, rejected.ReviewID, review.Reject)

	// The same failure twice is one finding. It is accepted as a risk, and the acceptance expires.
	send(asNextRun(reporttest.DuplicateCharge(approved)))
	send(asNextRun(reporttest.DuplicateCharge(approved)))
	finding := must(f.Experiments.Findings(f.ctx, f.dana, experiment.FindingFilter{})).Items[0]
	f.do(f.Experiments.AcceptRisk(f.ctx, f.dana, finding.ID, experiment.Acceptance{
		Owner:     "omar",
		Reason:    "refunds catch it",
		ExpiresAt: f.Clock.Now().Add(time.Hour),
	}))
	f.Advance(2 * time.Hour)

	// A person judges a check that has no readings.
	unmeasured := asNextRun(reporttest.Passing(approved))
	unmeasured.Check(plan.Expected, "cause").Readings = nil
	judgement := experiment.Judgement{Point: "expected/cause", Verdict: report.Pass, Reason: "The log shows it"}
	f.do(f.Experiments.Judge(f.ctx, f.dana, send(unmeasured).ID, judgement))

	signedOff := send(asNextRun(reporttest.Passing(approved)))
	f.Decide(f.omar, signedOff.ReviewID, review.Approve)
	f.do(f.Experiments.RevokeKey(f.ctx, f.dana, "ci", "rotated"))

	f.do(f.Experiments.AskAgain(f.ctx, f.dana, rejected.ID, "The logs are back"))
	f.withdrawnReport(asNextRun(reporttest.DuplicateCharge(approved)))
	f.orphanedRisk(finding.ID)
	f.reassessedReport(signedOff)
}

// withdrawnReport is kept once, then withdrawn, and then reinstated by a signature.
func (f storyFixture) withdrawnReport(r *report.Report) {
	sent, _, err := f.Experiments.SendReport(f.ctx, f.dana, r.JSON(), "")
	f.OK(err)
	for _, choice := range []string{review.Reject, review.Approve} {
		f.do(f.Experiments.AskToWithdraw(f.ctx, f.dana, sent.ID, "It is of another shop"))
		f.Decide(f.omar, must(f.Experiments.Report(f.ctx, f.dana, sent.ID)).Withdrawal.ReviewID, choice)
	}
	key := dsse.GenerateKey()
	f.do(f.Experiments.RegisterKey(f.ctx, f.dana, experiment.NewKey{Name: "next", PublicKey: key.Public().String()}))
	f.do(f.Experiments.SendReport(f.ctx, f.dana, r.Sign(key).JSON(), ""))
}

func (f storyFixture) orphanedRisk(findingID string) {
	f.Person("risk-owner", policy.Viewer)
	f.do(f.Experiments.AcceptRisk(f.ctx, f.dana, findingID, experiment.Acceptance{
		Owner:     "risk-owner",
		Reason:    "refunds catch it",
		ExpiresAt: f.Clock.Now().Add(time.Hour),
	}))
	f.do(f.Accounts.RemoveMember(f.ctx, f.Local(), "risk-owner"))
	f.Advance(0)
}

// reassessedReport appends the event itself, since only data from an earlier version leads to one.
func (f storyFixture) reassessedReport(s experiment.Standing) {
	f.OK(f.Store.Do(f.ctx, store.Command{Stream: f.Project, Actor: store.SystemActor, Run: func(tx *store.Tx) error {
		return tx.Append(s.ID, experiment.Reassessed{Outcome: s.Outcome})
	}}))
}
