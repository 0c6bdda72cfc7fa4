package experiment_test

import (
	"strings"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/queue/review"
)

// askToWithdraw returns the review in which a second person agrees.
func (f *fixture) askToWithdraw(id string) string {
	f.T.Helper()
	f.OK(f.Experiments.AskToWithdraw(f.T.Context(), f.dana, id, "the wrong file"))
	return f.report(id).Withdrawal.ReviewID
}

func (f *fixture) withdraw(id string) {
	f.T.Helper()
	f.Decide(f.omar, f.askToWithdraw(id), review.Approve)
}

func (f *fixture) tryToApprove(person policy.Actor, reviewID string) error {
	ballot := review.Ballot{Choice: review.Approve, Revision: 1, Note: "I am sure"}
	_, err := f.Reviews.Decide(f.T.Context(), person, reviewID, ballot)
	return err
}

func TestTwoPeopleWithdrawAReportThatWasSentByMistake(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		good := f.send(f.passing())
		file := f.failing().JSON()
		wrong := f.sendAs(f.lab, file)
		f.Refused(f.Experiments.AskToWithdraw(ctx, f.dana, wrong.ID, " "), "invalid")
		for _, actor := range []policy.Actor{f.lab, f.Local(), f.Person("kim", policy.Approver)} {
			f.Refused(f.Experiments.AskToWithdraw(ctx, actor, wrong.ID, "the wrong file"), "forbidden")
		}
		f.Decide(f.omar, f.askToWithdraw(wrong.ID), review.Reject)

		asked := f.askToWithdraw(wrong.ID)
		if again := f.askToWithdraw(wrong.ID); again != asked {
			t.Error("a repeat opened another review")
		}
		f.Refused(f.Experiments.AskToWithdraw(ctx, f.omar, wrong.ID, "me too"), "already_asked")
		f.Refused(f.tryToApprove(f.dana, asked), "self_approval")
		f.wantRelease("A finding is open")

		f.OK(f.tryToApprove(f.omar, asked))
		f.sendAs(f.lab, file)
		f.wantFindings(experiment.Open)
		if got := f.findings(experiment.Fixed); len(got) != 2 || got[0].Retracted != experiment.ReportWasWithdrawn {
			t.Errorf("got %+v", got)
		}
		if got := f.Review(wrong.ReviewID).State; got != review.Cancelled {
			t.Errorf("its sign-off is %s", got)
		}
		withdrawn := f.report(wrong.ID)
		wantReason(t, withdrawn.Qualifies(), withdrawn.Reasons(), "dana and omar have withdrawn it: the wrong file")
		f.Refused(f.judge(wrong.ID, "runtime", report.Pass), "withdrawn")

		f.wantRelease("not signed off")
		f.signOff(f.report(good.ID).Standing)
		f.wantRelease("")
	})
}

func TestAWithdrawalNeedsItsAskerToStillBeAReviewer(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		asked := f.askToWithdraw(f.sendAs(f.lab, f.failing().JSON()).ID)
		f.OK(f.Accounts.SetRoles(t.Context(), f.Local(), "dana", []policy.Role{policy.Viewer}))
		f.Refused(f.tryToApprove(f.omar, asked), "asker_left")
		f.wantFindings(experiment.Open, oneCharge, duplicates)
	})
}

func TestWhatSomebodySignedIsNeverWithdrawn(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		wantSigned := func(id string) {
			t.Helper()
			f.Refused(f.Experiments.AskToWithdraw(t.Context(), f.dana, id, "it is awkward"), "report_signed")
		}
		r := f.failing()
		r.Check(plan.Expected, "cause").Readings = nil
		signedOff := f.sendAs(f.lab, r.JSON())
		asked := f.askToWithdraw(signedOff.ID)
		f.signOff(signedOff)
		if got := f.Review(asked).State; got != review.Cancelled {
			t.Errorf("after a sign-off, the request is %s", got)
		}
		f.OK(f.judge(signedOff.ID, "expected/cause", report.Pass)) // This undoes the sign-off.
		wantSigned(signedOff.ID)

		r = f.failing()
		signed := f.sendAs(f.lab, r.JSON())
		asked = f.askToWithdraw(signed.ID)
		f.send(r)
		if got := f.Review(asked).State; got != review.Cancelled {
			t.Errorf("after a signature, the request is %s", got)
		}
		f.revoke("ci")
		wantSigned(signed.ID)
	})
}

func TestAWithdrawalHidesNoOtherFailure(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		signed := f.send(f.failing())
		between := f.passing()
		f.withdraw(f.sendAs(f.lab, f.failing().JSON()).ID)
		f.wantFindings(experiment.Open, oneCharge, duplicates)
		if got := f.findings(experiment.Open)[0]; got.ReportID != signed.ID || got.Failures != 1 || !got.Signed {
			t.Errorf("got %+v", got)
		}

		wrong := f.failing()
		sent := f.sendAs(f.lab, wrong.JSON())
		f.signOff(f.send(between))
		f.withdraw(sent.ID)
		f.wantRelease("")

		back := f.send(wrong)
		f.wantFindings(experiment.Open, oneCharge, duplicates)
		f.wantRelease("no accepted risk")
		if back.IsWithdrawn() || f.report(back.ID).SignOff != experiment.SignOffPending {
			t.Errorf("once it is signed, got %+v", f.report(back.ID).Report)
		}
	})
}

func TestAWithdrawnReportFixesNothing(t *testing.T) {
	eachFixture(t, func(_ *testing.T, f *fixture) {
		f.sendAs(f.lab, f.failing().JSON())
		fix := f.sendAs(f.lab, f.passing().JSON())
		f.wantFindings(experiment.Open)
		f.withdraw(fix.ID)
		f.wantFindings(experiment.Open, oneCharge, duplicates)
	})
}

func TestNobodyWithdrawsAFailureThatCameAfterTheyReadTheRequest(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		r := f.passing()
		r.Check(plan.Expected, "cause").Readings = nil
		sent := f.sendAs(f.lab, r.JSON())
		asked := f.askToWithdraw(sent.ID)
		f.OK(f.judge(sent.ID, "expected/cause", report.Fail))

		f.Refused(f.tryToApprove(f.omar, asked), "revision_changed")
		f.wantFindings(experiment.Open, "expected/cause")
		if got := f.Review(asked).Title; !strings.HasPrefix(got, "Withdraw a failed report") {
			t.Errorf("the request is titled %q", got)
		}
		f.Decide(f.omar, asked, review.Approve)
		f.wantFindings(experiment.Open)
	})
}
