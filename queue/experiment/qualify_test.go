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
	each(t, func(t *testing.T, b *bench) {
		signed := func(change func(*report.Report)) []byte {
			r := b.passing()
			change(r)
			return r.Sign(b.key).JSON()
		}
		b.propose(weakened...)
		for _, c := range []struct {
			file         []byte
			unmet, words string
		}{
			{signed(func(r *report.Report) { r.Basis = report.Fixture }), "runtime", "against a fixture"},
			{signed(func(r *report.Report) { r.Basis = report.Sample }), "runtime", "sample workflow"},
			{b.passing().JSON(), "signed", "It is not signed."},
			{b.passing().Sign(dsse.GenerateKey()).JSON(), "signed", "not signed by a registered key"},
			{b.next(reporttest.Passing(reporttest.Plan(t, weakened...))).Sign(b.key).JSON(), "approved_plan", "1 weakening and is not approved"},
			{b.next(reporttest.Passing(reporttest.Plan(t, "max_runs: 2", "max_runs: 9"))).Sign(b.key).JSON(), "approved_plan", "never sent for approval"},
			{signed(func(r *report.Report) { r.Check(plan.Invariant, "one-charge").AtMost = "2" }), "approved_plan", "invariants/one-charge has another condition"},
			{signed(func(r *report.Report) { r.Plan.Digest = "" }), "approved_plan", "names no revision"},
			{b.unmeasured().Sign(b.key).JSON(), "passes", "not measured"},
			{signed(func(*report.Report) {}), "", ""},
			{b.failing().Sign(b.key).JSON(), "passes", "took effect 2 times"},
		} {
			detail := b.signOff(b.sendAs(b.lab, c.file))
			wantReason(t, detail.Qualifies(), detail.Reasons(), c.words)
			for _, requirement := range detail.Requirements() {
				if requirement.Met == (requirement.ID == c.unmet) {
					t.Errorf("where only %s should be unmet, %s is %+v", c.unmet, requirement.ID, requirement)
				}
			}
			b.wantRelease(c.words)
		}
	})
}

func TestNoAuthorSignsOff(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		own := dsse.GenerateKey()
		b.register("laptop", "Dana", own)
		for how, send := range map[string]func(*report.Report) experiment.Standing{
			"named":  func(r *report.Report) experiment.Standing { r.Author = " DANA"; return b.send(r) },
			"sender": func(r *report.Report) experiment.Standing { return b.sendAs(b.dana, r.Sign(b.key).JSON()) },
			"owner": func(r *report.Report) experiment.Standing {
				r.Author = "nightly"
				return b.sendAs(b.lab, r.Sign(own).JSON())
			},
		} {
			t.Log(how)
			sent := send(b.passing())
			_, err := b.Reviews.Decide(t.Context(), b.dana, sent.ReviewID, review.Ballot{Choice: review.Approve, Revision: 1, Note: "ran it again"})
			b.Refused(err, "self_approval")
			_, err = b.Reviews.Decide(t.Context(), b.omar, sent.ReviewID, review.Ballot{Choice: review.Approve, Revision: 1})
			b.Refused(err, "invalid")
			b.wantRelease("someone other than its author")
			b.signOff(sent)
			b.wantRelease("")
		}

		r := b.passing()
		b.Decide(b.dana, b.sendAs(b.lab, r.JSON()).ReviewID, review.Approve)
		b.sendAs(b.lab, r.Sign(own).JSON())
		b.wantRelease("dana, who is one of its authors")
		b.Decide(b.omar, b.send(b.passing()).ReviewID, review.Reject)
		b.wantRelease("omar refused")
	})
}

func TestOneChangedByteBreaksTheSignature(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		envelope := b.passing().Sign(b.key)
		envelope.Payload = bytes.Replace(envelope.Payload, []byte("v1.0.0"), []byte("v1.0.1"), 1)
		_, _, err := b.Experiments.SendReport(t.Context(), b.lab, envelope.JSON(), "")
		if b.Refused(err, "bad_signature"); len(b.Events("report.")) > 0 {
			t.Error("the changed report was stored")
		}
		envelope.Signatures[0].KeyID = ""
		sent := b.sendAs(b.lab, envelope.JSON())
		wantReason(t, sent.Qualifies(), sent.Reasons(), "not signed by a registered key")

		envelope = b.passing().Sign(b.key)
		envelope.Signatures[0].KeyID = "only a hint"
		file, err := b.Experiments.ReportFile(t.Context(), b.lab, b.signOff(b.sendAs(b.lab, envelope.JSON())).ID)
		if b.OK(err); !bytes.Equal(file, envelope.JSON()) {
			t.Error("the envelope did not come back as it was signed")
		}
		b.wantRelease("")
	})
}

func TestTrustFollowsTheKeys(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		r, fresh := b.passing(), dsse.GenerateKey()
		b.signOff(b.send(r))
		b.sendAs(b.lab, r.JSON())
		b.sendAs(b.lab, r.Sign(fresh).JSON())
		b.wantRelease("")

		for range 2 {
			_, err := b.Experiments.RevokeKey(t.Context(), b.Local(), "ci", "it leaked")
			b.OK(err)
		}
		b.wantRelease("key ci, which cli has revoked")
		b.register("ci", "", fresh)
		b.register("ci", "", fresh)
		b.sendAs(b.lab, r.Sign(fresh).JSON())
		b.wantRelease("")
		b.signOff(b.send(b.passing()))
		b.wantRelease("has revoked")
		if got := len(b.Events("signing_key.")); got != 3 {
			t.Errorf("two keys and one revocation made %d events", got)
		}

		other := dsse.GenerateKey()
		for request, code := range map[experiment.NewKey]string{
			{Name: "again", PublicKey: b.key.Public().String()}:                "key_revoked",
			{Name: "twin", PublicKey: fresh.Public().String()}:                 "already_exists",
			{Name: "ci", PublicKey: other.Public().String()}:                   "name_taken",
			{Name: "secret", PublicKey: string(other.PEM())}:                   "invalid",
			{Name: "lost", PublicKey: other.Public().String(), Owner: "ghost"}: "invalid",
		} {
			_, _, err := b.Experiments.RegisterKey(t.Context(), b.Local(), request)
			b.Refused(err, code)
		}
		for _, actor := range []policy.Actor{b.lab, b.dana} {
			_, _, err := b.Experiments.RegisterKey(t.Context(), actor, experiment.NewKey{Name: "mine", PublicKey: other.Public().String()})
			b.Refused(err, "forbidden")
		}
	})
}

func TestAReportCountsOnlyWhileItsRevisionIsApproved(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		b.signOff(b.send(b.passing()))
		stricter := b.propose("call_budget: 20", "call_budget: 10")
		b.wantRelease("")
		b.Decide(b.dana, stricter.ReviewID, review.Approve)
		b.wantRelease("revision 1 of plan lost-reply, which was superseded")

		early := b.next(reporttest.Passing(reporttest.Plan(t, weakened...)))
		b.signOff(b.send(early))
		b.Decide(b.dana, b.propose(weakened...).ReviewID, review.Approve)
		b.wantRelease("")
	})
}
