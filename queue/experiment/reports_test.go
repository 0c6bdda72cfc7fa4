package experiment_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/reporttest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

const canary = "CANARY-7f3a"

// journal is a Chaos Toolkit journal in which the fault command exits with a status, and the last probe is met or not.
func journal(exit int, met bool, rollbacks string) []byte {
	probe := `{"steady_state_met": %[1]t, "probes": [{"activity": {"name": "shop-up"}, "tolerance_met": %[1]t, "output": "` + canary + `"}]}`
	return fmt.Appendf(nil, `{"chaoslib-version": "1.40.0", "status": "completed", "deviated": false,
		"experiment": {"title": "Cut %[1]s", "secrets": {"shop": {"token": "%[1]s"}}, "method": [{"name": "cut"}], "rollbacks": [{"name": "join"}]},
		"steady_states": {"before": %s, "after": %s},
		"run": [{"activity": {"type": "action", "provider": {"type": "process"}}, "status": "succeeded", "output": {"status": %d, "stdout": "%[1]s"}}],
		"rollbacks": [%[5]s]}`, canary, fmt.Sprintf(probe, true), fmt.Sprintf(probe, met), exit, rollbacks)
}

const rolledBack = `{"activity": {"type": "action"}, "status": "succeeded"}`

func TestNobodyCanJudgeADeniedFaultIntoAPass(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		sent := b.sendAs(b.lab, journal(1, true, rolledBack))
		b.Refused(b.judge(sent.ID, "activation", report.Pass), "not_settleable")
		for _, point := range b.report(sent.ID).Assessment.Points {
			if point.Settleable {
				b.OK(b.judge(sent.ID, point.ID, report.Pass))
			}
		}
		if got := b.signOff(sent); got.Verdict != report.Inconclusive || got.Activation != report.ActivationFailed || got.Qualifies() {
			t.Errorf("got %+v", got.Outcome)
		}
	})
}

func TestASkippedRollbackIsAFindingThatNobodyOverturns(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		sent := b.sendAs(b.lab, journal(0, false, ""))
		if sent.Cleanup != report.Fail || !sent.FaultMayRemain {
			t.Errorf("got %+v", sent.Outcome)
		}
		b.Refused(b.judge(sent.ID, "rollback", report.Pass), "not_settleable")
		b.wantFindings(experiment.Open, "rollback", "steady_state/shop-up")

		again := b.sendAs(b.lab, journal(0, true, rolledBack))
		b.wantFindings(experiment.Fixed)
		for _, point := range append(b.report(again.ID).Assessment.With(report.Inconclusive), report.Point{ID: "runtime"}) {
			b.OK(b.judge(again.ID, point.ID, report.Pass))
		}
		b.wantFindings(experiment.Open)
	})
}

func TestASecretInAJournalReachesNoTable(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		b.signOff(b.sendAs(b.lab, journal(0, false, "")))
		for table, column := range map[string]string{"events": "data", "bodies": "data", "reports": "record", "reviews": "record", "experiment_findings": "record"} {
			rows, err := store.All(b.Read(), store.Column[string], "SELECT "+column+" FROM "+table)
			if b.OK(err); len(rows) == 0 || strings.Contains(strings.Join(rows, ""), canary) {
				t.Errorf("%s holds %q", table, rows)
			}
		}
	})
}

func TestAJudgementIsSeenByWhoeverSignsOff(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		sent := b.send(b.unmeasured())
		for range 2 {
			b.OK(b.judge(sent.ID, "expected/cause", report.Pass))
		}
		_, err := b.Reviews.Decide(t.Context(), b.omar, sent.ReviewID, review.Ballot{Choice: review.Approve, Revision: 1, Note: "ran it"})
		b.Refused(err, "revision_changed")
		if got := b.signOff(sent); !got.Qualifies() || got.Judgements[0].By != "dana" || len(b.Events("report.judged")) != 1 {
			t.Errorf("got %v with %+v", got.Reasons(), got.Judgements)
		}

		late := b.signOff(b.send(b.unmeasured()))
		b.OK(b.judge(late.ID, "expected/cause", report.Pass))
		b.wantRelease("not signed off")
		b.Decide(b.dana, b.report(late.ID).ReviewID, review.Approve)
		b.wantRelease("")

		b.OK(b.judge(late.ID, "expected/cause", report.Fail))
		b.OK(b.judge(late.ID, "expected/cause", report.Pass))
		b.wantFindings(experiment.Open, "expected/cause")
		for _, actor := range []policy.Actor{b.lab, b.Local()} {
			b.Refused(b.Experiments.Judge(t.Context(), actor, late.ID, experiment.Judgement{Point: "expected/cause", Verdict: report.Fail, Reason: "no"}), "forbidden")
		}
	})
}

func TestTheSameReportAtOnceIsOneReport(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		r := b.failing()
		var senders sync.WaitGroup
		for _, file := range [][]byte{r.JSON(), r.JSON(), r.Sign(b.key).JSON(), r.Sign(b.key).JSON()} {
			senders.Go(func() {
				if _, _, err := b.Experiments.SendReport(t.Context(), b.lab, file, reporttest.Release); err != nil {
					t.Error(err)
				}
			})
		}
		senders.Wait()
		for prefix, want := range map[string]int{"report.received": 1, "report.signed": 1, "report.sign_off_asked": 1, "finding.": 2} {
			if got := len(b.Events(prefix)); got != want {
				t.Errorf("there are %d %s events, want %d", got, prefix, want)
			}
		}
	})
}

func TestWhatIsSentWronglyIsRefused(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		unnamed := b.passing()
		unnamed.Release = ""
		for _, c := range []struct {
			actor         policy.Actor
			file          []byte
			release, code string
		}{
			{b.lab, reporttest.PlanYAML(t), "", "unknown_format"},
			{b.lab, nil, "", "unknown_format"},
			{b.lab, b.passing().JSON(), "v2", "invalid"},
			{b.lab, unnamed.Sign(b.key).JSON(), "v2", "invalid"},
			{b.lab, unnamed.JSON(), "v2\n", "invalid"},
			{b.Agent("render"), unnamed.JSON(), "", "forbidden"},
		} {
			_, _, err := b.Experiments.SendReport(t.Context(), c.actor, c.file, c.release)
			b.Refused(err, c.code)
		}
		_, _, err := b.Experiments.SendPlan(t.Context(), b.lab, unnamed.JSON())
		b.Refused(err, "unknown_format")

		sent, _, err := b.Experiments.SendReport(t.Context(), b.lab, unnamed.JSON(), "v2")
		if b.OK(err); sent.Release != "v2" || len(b.Events("report.received")) != 1 {
			t.Errorf("got release %q", sent.Release)
		}
		stranger := b.AddProject("other").Machine("ci", policy.Lab)
		_, err = b.Experiments.Report(t.Context(), stranger, sent.ID)
		b.Refused(err, "not_found")
		if there := b.sendAs(stranger, b.passing().Sign(b.key).JSON()); there.Key.Active() || there.Revision != nil {
			t.Error("a key or a plan crossed projects")
		}
	})
}

func TestReportsComeInPages(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		first, second, third := b.passing(), b.passing(), b.passing()
		for _, r := range []*report.Report{second, third, first} {
			b.send(r)
		}
		for filter, want := range map[experiment.ReportFilter]string{
			{}: "run-1 run-3 run-2", {PlanID: "lost-reply"}: "run-3 run-2 run-1", {Release: "v9"}: "",
		} {
			var got []string
			for filter.Limit = 2; ; {
				page, err := b.Experiments.Reports(t.Context(), b.lab, filter)
				b.OK(err)
				for _, s := range page.Items {
					got = append(got, s.RunID)
				}
				if filter.Cursor = page.Next; page.Next == "" {
					break
				}
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%+v gave %v, want %s", filter, got, want)
			}
		}
	})
}
