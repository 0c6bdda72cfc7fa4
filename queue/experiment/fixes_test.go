package experiment_test

import (
	"strings"
	"testing"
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

// litmusPass has a probe with the name of the plan's steady state, and a rollback.
const litmusPass = `{"kind": "ChaosResult", "spec": {"experiment": "pod-delete"}, "status": {
	"experimentStatus": {"verdict": "Pass"}, "history": {"targets": [{"chaosStatus": "reverted"}]},
	"probeStatuses": [{"name": "shop-up", "mode": "Edge", "status": {"verdict": "Passed"}}]}}`

// bound is another tool's file as the plan's next run.
func (f *fixture) bound(file string) *report.Report {
	f.T.Helper()
	document, err := report.Read([]byte(file))
	f.OK(err)
	r := document.Report
	r.Bind(f.plan)
	r.Release = reporttest.Release
	r.EndedAt = reporttest.Passing(f.plan).EndedAt
	return f.next(r)
}

// vouch judges every open point of a report a pass.
func (f *fixture) vouch(s experiment.Standing) experiment.Detail {
	f.T.Helper()
	for {
		assessment := f.report(s.ID).Assessment
		open := assessment.With(report.Inconclusive)
		if len(open) == 0 && assessment.Runtime.Verdict == report.Pass {
			return f.report(s.ID)
		}
		f.OK(f.judge(s.ID, append(open, assessment.Runtime)[0].ID, report.Pass))
	}
}

func (f *fixture) revoke(name string) {
	f.T.Helper()
	_, err := f.Experiments.RevokeKey(f.T.Context(), f.Local(), name, "it leaked")
	f.OK(err)
}

// record appends an event with none of a command's rules, as an earlier version or a crash could have left it.
func (f *fixture) record(subject string, event store.Payload) {
	f.T.Helper()
	run := func(tx *store.Tx) error { return tx.Append(subject, event) }
	f.OK(f.Store.Do(f.T.Context(), store.Command{Stream: f.Project, Actor: "person:dana", Run: run}))
}

func forRelease(name string, r *report.Report) *report.Report {
	r.Release = name
	return r
}

func TestAFixLapsesWithItsKey(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		leaked, spare := dsse.GenerateKey(), dsse.GenerateKey()
		f.register("leaked", "", leaked)
		f.register("spare", "", spare)
		f.signOff(f.send(f.passing()))
		f.send(forRelease("v2", f.failing()))
		fix := forRelease("v3", f.passing())
		f.sendAs(f.lab, fix.Sign(leaked).JSON())
		f.wantRelease("")

		f.revoke("leaked")
		f.wantFindings(experiment.Open, oneCharge, duplicates)
		f.wantRelease("A finding is open")
		f.sendAs(f.lab, fix.Sign(leaked).JSON())
		f.wantFindings(experiment.Fixed)

		f.sendAs(f.lab, fix.Sign(spare).JSON())
		f.wantRelease("")
		f.record(spare.Public().ID(), experiment.KeyRevoked{Name: "spare"})
		for range 2 { // before the sweep and after it
			if open := f.wantRelease("A finding is open").Open; len(open) != 2 || open[0].State != experiment.Open {
				t.Errorf("the open findings are %+v", open)
			}
			f.Advance(0)
		}
		f.wantFindings(experiment.Open, oneCharge, duplicates)
	})
}

func TestAnotherRunKeepsAFindingFixedWhenOneFixLapses(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		old := dsse.GenerateKey()
		f.register("old", "", old)
		f.send(f.failing())
		f.sendAs(f.lab, f.passing().Sign(old).JSON())
		second := f.send(f.passing())
		f.send(f.unmeasured())
		f.revoke("old")
		f.wantFindings(experiment.Fixed, oneCharge, duplicates)
		if got := f.findings(experiment.Fixed)[0].FixedBy; got != second.ID {
			t.Errorf("it is fixed by %s, want %s", got, second.ID)
		}

		f.send(f.failing())
		f.revoke("ci")
		f.wantFindings(experiment.Open, oneCharge, duplicates, oneCharge, duplicates)
		f.key = dsse.GenerateKey()
		f.register("ci", "", f.key)
		f.send(f.passing())
		f.wantFindings(experiment.Open)
	})
}

func TestOnlyAMeasurementFixesAMeasuredFailure(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		failed := f.failing()
		failed.Journal = failed.Journal[:5]
		f.send(failed)

		unrelated := f.vouch(f.send(f.bound(litmusPass)))
		f.wantFindings(experiment.Fixed)
		judged := unrelated.PassedByJudgement()
		if unrelated.Verdict != report.Pass || judged != len(unrelated.Passed)-3 {
			t.Errorf("its verdict is %s, with %d of %v passed by judgement", unrelated.Verdict, judged, unrelated.Passed)
		}

		unproven := f.passing()
		unproven.Runs[1].Proofs = nil
		f.vouch(f.send(unproven))
		f.wantFindings(experiment.Fixed)

		unread := f.passing()
		unread.Check(plan.Invariant, "one-charge").Readings = nil
		unread.Runs[1].EffectsRead = false
		f.vouch(f.send(unread))
		f.wantFindings(experiment.Fixed, "rollback")

		stricter := []string{"call_budget: 20", "call_budget: 10"}
		f.Decide(f.dana, f.propose(stricter...).ReviewID, review.Approve)
		f.plan = reporttest.Plan(t, stricter...)
		f.vouch(f.send(f.bound(litmusPass)))
		f.wantFindings(experiment.Open, oneCharge, duplicates)
		noEffects := f.passing()
		noEffects.Effects = nil
		noEffects.Runs[0].EffectsRead, noEffects.Runs[1].EffectsRead = false, false
		f.vouch(f.send(noEffects))
		f.wantFindings(experiment.Open, duplicates)

		f.send(f.passing())
		f.wantFindings(experiment.Open)
	})
}

func TestAnImportedFailureNeedsItsProbeAgain(t *testing.T) {
	eachFixture(t, func(_ *testing.T, f *fixture) {
		f.send(f.bound(strings.Replace(litmusPass, "Passed", "Failed", 1)))
		f.vouch(f.send(f.bound(strings.Replace(litmusPass, "shop-up", "moon-up", 1))))
		f.wantFindings(experiment.Open, "steady_state/shop-up")
		f.vouch(f.send(f.bound(litmusPass)))
		f.wantFindings(experiment.Open)
	})
}

func TestAJournalThatRanTooLongIsFixedOnlyByOneThatIsTimed(t *testing.T) {
	const journal = `{"status": "completed", "experiment": {"method": [{"type": "action"}]},
		"run": [{"activity": {"type": "action"}, "status": "succeeded"}]}`
	eachFixture(t, func(_ *testing.T, f *fixture) {
		lasting := func(d time.Duration) *report.Report {
			r := f.bound(journal)
			r.StartedAt = r.EndedAt.Add(-d)
			return r
		}
		f.send(lasting(2 * time.Hour))
		f.vouch(f.send(f.bound(journal)))
		f.wantFindings(experiment.Open, "blast_radius")
		f.vouch(f.send(lasting(time.Second)))
		f.wantFindings(experiment.Open)
	})
}

func TestARiskEndsWhenItsOwnerLeaves(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		acceptAll := func() {
			for _, finding := range f.findings(experiment.Open) {
				f.accept(finding)
			}
			f.wantRelease("")
		}
		f.Person("admin", policy.Admin)
		f.signOff(f.send(f.failing()))
		acceptAll()

		f.OK(f.Accounts.SetDisabled(ctx, f.Local(), "omar", true))
		for range 2 { // before the sweep and after it
			f.wantRelease("There is no accepted risk")
			f.wantFindings(experiment.Open, oneCharge, duplicates)
			f.wantFindings(experiment.Accepted)
			f.Advance(0)
		}
		f.OK(f.Accounts.SetDisabled(ctx, f.Local(), "omar", false))
		f.wantRelease("A finding is open")
		if got := len(f.Events("finding.owner_left")); got != 2 {
			t.Errorf("it was recorded %d times", got)
		}

		acceptAll()
		f.send(forRelease("v2", f.passing()))
		f.wantRelease("")
		f.OK(f.Accounts.RemoveMember(ctx, f.Local(), "omar"))
		f.Advance(time.Second)
		f.wantRelease("There is no accepted risk")
	})
}

func TestACorrectedJudgementTakesBackOnlyItsOwnFailure(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		const cause = "expected/cause"
		f.signOff(f.send(f.passing()))
		doubted := f.send(forRelease("v2", f.unmeasured()))
		for range 2 {
			f.OK(f.judge(doubted.ID, cause, report.Fail))
			f.wantRelease("A finding is open")
			f.OK(f.judge(doubted.ID, cause, report.Pass))
			f.wantRelease("")
		}
		if got := f.findings(experiment.Fixed)[0]; got.Retracted != experiment.JudgementCorrected || got.FixedBy != "" {
			t.Errorf("got %+v", got)
		}

		measured := forRelease("v3", f.passing())
		measured.Check(plan.Expected, "cause").Readings[1].Value = "timeout"
		failed := f.send(measured)
		later := f.send(forRelease("v4", f.unmeasured()))
		f.OK(f.judge(later.ID, cause, report.Fail))
		f.OK(f.judge(later.ID, cause, report.Pass))
		f.wantFindings(experiment.Open, cause)
		if got := f.findings(experiment.Open)[0]; got.ReportID != failed.ID || got.Failures != 1 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestARefusedSignOffCanBeAskedForAgain(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		f.send(forRelease("v0", f.failing()))
		sent := f.send(f.unmeasured())
		f.Refused(f.Experiments.AskAgain(ctx, f.dana, sent.ID, "please"), "not_refused")
		f.Decide(f.omar, sent.ReviewID, review.Reject)
		f.OK(f.judge(sent.ID, "expected/cause", report.Pass))
		again := f.report(sent.ID)
		want := "Sign off a passing report for v1.0.0: A lost reply does not charge twice (1 point passed by judgement)"
		if got := f.Review(again.ReviewID); got.State != review.Pending || got.Title != want {
			t.Fatalf("the review is %s: %s", got.State, got.Title)
		}
		f.wantFindings(experiment.Fixed)
		f.Refused(f.tryToApprove(f.dana, again.ReviewID), "self_approval")

		f.Decide(f.dana, again.ReviewID, review.Reject)
		f.OK(f.Experiments.AskAgain(ctx, f.dana, sent.ID, "the last refusal was my own"))
		again = f.report(sent.ID)
		f.Refused(f.tryToApprove(f.dana, again.ReviewID), "self_approval")
		f.signOff(again.Standing)
		f.wantRelease("")
	})
}

func TestARefusalUndoesAFixUntilTheReportIsSignedOff(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		f.send(forRelease("v0", f.failing()))
		sent := f.send(f.passing())
		f.wantFindings(experiment.Open)
		f.Decide(f.omar, sent.ReviewID, review.Reject)
		f.wantFindings(experiment.Fixed)

		f.Refused(f.Experiments.AskAgain(ctx, f.omar, sent.ID, " "), "invalid")
		f.Refused(f.Experiments.AskAgain(ctx, f.lab, sent.ID, "please"), "forbidden")
		for range 2 {
			f.OK(f.Experiments.AskAgain(ctx, f.omar, sent.ID, "I misread it"))
		}
		if got := len(f.Events("report.asked_again")); got != 1 {
			t.Errorf("it was recorded %d times", got)
		}
		f.wantRelease("A finding is open")
		f.signOff(f.report(sent.ID).Standing)
		f.wantRelease("")
	})
}
