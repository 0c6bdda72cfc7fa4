package experiment_test

import (
	"bytes"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/dsse"
	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/queue/report/reporttest"
	"github.com/sluice-console/sluice/queue/review"
)

func TestEachRequirementAloneKeepsAReportFromQualifying(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		signed := func(change func(*report.Report)) []byte {
			r := f.passing()
			change(r)
			return r.Sign(f.key).JSON()
		}
		loosenCheck := func(r *report.Report) { r.Check(plan.Invariant, "one-charge").AtMost = "2" }
		f.propose(weakened...)
		for _, c := range []struct {
			file         []byte
			unmet, words string
		}{
			{signed(func(r *report.Report) { r.Basis = report.Fixture }), "runtime", "against a fixture"},
			{signed(func(r *report.Report) { r.Basis = report.Sample }), "runtime", "sample workflow"},
			{f.passing().JSON(), "signed", "It is not signed."},
			{f.passing().Sign(dsse.GenerateKey()).JSON(), "signed", "not signed by a registered key"},
			{f.signedUnder(weakened...), "approved_plan", "1 weakening and is not approved"},
			{f.signedUnder("max_runs: 2", "max_runs: 9"), "approved_plan", "never sent for approval"},
			{signed(loosenCheck), "approved_plan", "invariants/one-charge has another condition"},
			{signed(func(r *report.Report) { r.Plan.Digest = "" }), "approved_plan", "does not say which revision"},
			{f.unmeasured().Sign(f.key).JSON(), "passes", "not measured"},
			{signed(func(*report.Report) {}), "", ""},
			{f.failing().Sign(f.key).JSON(), "passes", "took effect 2 times"},
		} {
			detail := f.signOff(f.sendAs(f.lab, c.file))
			wantReason(t, detail.Qualifies(), detail.Reasons(), c.words)
			for _, requirement := range detail.Requirements() {
				if requirement.Met == (requirement.ID == c.unmet) {
					t.Errorf("where only %s should be unmet, %s is %+v", c.unmet, requirement.ID, requirement)
				}
			}
			f.wantRelease(c.words)
		}
	})
}

func TestNoAuthorSignsOff(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		own := dsse.GenerateKey()
		f.register("laptop", "Dana", own)
		for how, send := range map[string]func(*report.Report) experiment.Standing{
			"named": func(r *report.Report) experiment.Standing {
				r.Author = " DANA"
				return f.send(r)
			},
			"sender": func(r *report.Report) experiment.Standing { return f.sendAs(f.dana, r.Sign(f.key).JSON()) },
			"owner": func(r *report.Report) experiment.Standing {
				r.Author = "nightly"
				return f.sendAs(f.lab, r.Sign(own).JSON())
			},
		} {
			t.Log(how)
			sent := send(f.passing())
			withNote := review.Ballot{Choice: review.Approve, Revision: 1, Note: "ran it again"}
			_, err := f.Reviews.Decide(t.Context(), f.dana, sent.ReviewID, withNote)
			f.Refused(err, "self_approval")
			_, err = f.Reviews.Decide(t.Context(), f.omar, sent.ReviewID, review.Ballot{Choice: review.Approve, Revision: 1})
			f.Refused(err, "invalid")
			f.wantRelease("who is not its author")
			f.signOff(sent)
			f.wantRelease("")
		}

		r := f.passing()
		f.Decide(f.dana, f.sendAs(f.lab, r.JSON()).ReviewID, review.Approve)
		f.sendAs(f.lab, r.Sign(own).JSON())
		f.wantRelease("dana, who is one of its authors")
		f.Decide(f.omar, f.send(f.passing()).ReviewID, review.Reject)
		f.wantRelease("omar rejected")
	})
}

func TestOneChangedByteBreaksTheSignature(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		envelope := f.passing().Sign(f.key)
		envelope.Payload = bytes.Replace(envelope.Payload, []byte("v1.0.0"), []byte("v1.0.1"), 1)
		_, _, err := f.Experiments.SendReport(t.Context(), f.lab, envelope.JSON(), "")
		f.Refused(err, "bad_signature")
		if len(f.Events("report.")) > 0 {
			t.Error("the changed report was stored")
		}
		envelope.Signatures[0].KeyID = ""
		sent := f.sendAs(f.lab, envelope.JSON())
		wantReason(t, sent.Qualifies(), sent.Reasons(), "not signed by a registered key")

		envelope = f.passing().Sign(f.key)
		envelope.Signatures[0].KeyID = "only a hint"
		file, err := f.Experiments.ReportFile(t.Context(), f.lab, f.signOff(f.sendAs(f.lab, envelope.JSON())).ID)
		f.OK(err)
		if !bytes.Equal(file, envelope.JSON()) {
			t.Error("the envelope did not come back as it was signed")
		}
		f.wantRelease("")
	})
}

func TestTrustFollowsTheKeys(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		r := f.passing()
		fresh := dsse.GenerateKey()
		f.signOff(f.send(r))
		f.sendAs(f.lab, r.JSON())
		f.sendAs(f.lab, r.Sign(fresh).JSON())
		f.wantRelease("")

		for range 2 {
			_, err := f.Experiments.RevokeKey(t.Context(), f.Local(), "ci", "it leaked")
			f.OK(err)
		}
		f.wantRelease("key ci, which cli has revoked")
		f.register("ci", "", fresh)
		f.register("ci", "", fresh)
		f.sendAs(f.lab, r.Sign(fresh).JSON())
		f.wantRelease("")
		f.signOff(f.send(f.passing()))
		f.wantRelease("has revoked")
		if got := len(f.Events("signing_key.")); got != 3 {
			t.Errorf("two keys and one revocation made %d events", got)
		}

		other := dsse.GenerateKey()
		for request, code := range map[experiment.NewKey]string{
			{Name: "again", PublicKey: f.key.Public().String()}:                "key_revoked",
			{Name: "twin", PublicKey: fresh.Public().String()}:                 "already_exists",
			{Name: "ci", PublicKey: other.Public().String()}:                   "name_taken",
			{Name: "secret", PublicKey: string(other.PEM())}:                   "invalid",
			{Name: "lost", PublicKey: other.Public().String(), Owner: "ghost"}: "invalid",
		} {
			_, _, err := f.Experiments.RegisterKey(t.Context(), f.Local(), request)
			f.Refused(err, code)
		}
		for _, actor := range []policy.Actor{f.lab, f.dana} {
			request := experiment.NewKey{Name: "mine", PublicKey: other.Public().String()}
			_, _, err := f.Experiments.RegisterKey(t.Context(), actor, request)
			f.Refused(err, "forbidden")
		}
	})
}

func TestAReportCountsOnlyWhileItsRevisionIsApproved(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		f.signOff(f.send(f.passing()))
		stricter := f.propose("call_budget: 20", "call_budget: 10")
		f.wantRelease("")
		f.Decide(f.dana, stricter.ReviewID, review.Approve)
		f.wantRelease("revision 1 of plan lost-reply, which was superseded")

		early := f.next(reporttest.Passing(reporttest.Plan(t, weakened...)))
		f.signOff(f.send(early))
		f.Decide(f.dana, f.propose(weakened...).ReviewID, review.Approve)
		f.wantRelease("")
	})
}
