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
	probe := `{"steady_state_met": %[1]t,
		"probes": [{"activity": {"name": "shop-up"}, "tolerance_met": %[1]t, "output": "` + canary + `"}]}`
	return fmt.Appendf(nil, `{"chaoslib-version": "1.40.0", "status": "completed", "deviated": false,
		"experiment": {"title": "Cut %[1]s", "secrets": {"shop": {"token": "%[1]s"}},
			"method": [{"name": "cut"}], "rollbacks": [{"name": "join"}]},
		"steady_states": {"before": %s, "after": %s},
		"run": [{"activity": {"type": "action", "provider": {"type": "process"}},
			"status": "succeeded", "output": {"status": %d, "stdout": "%[1]s"}}],
		"rollbacks": [%[5]s]}`, canary, fmt.Sprintf(probe, true), fmt.Sprintf(probe, met), exit, rollbacks)
}

const rolledBack = `{"activity": {"type": "action"}, "status": "succeeded"}`

func TestNobodyCanJudgeADeniedFaultIntoAPass(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		sent := f.sendAs(f.lab, journal(1, true, rolledBack))
		f.Refused(f.judge(sent.ID, "activation", report.Pass), "not_settleable")
		for _, point := range f.report(sent.ID).Assessment.Points {
			if point.Settleable {
				f.OK(f.judge(sent.ID, point.ID, report.Pass))
			}
		}
		got := f.signOff(sent)
		if got.Verdict != report.Inconclusive || got.Activation != report.ActivationFailed || got.Qualifies() {
			t.Errorf("got %+v", got.Outcome)
		}
	})
}

func TestASkippedRollbackIsAFindingThatNobodyOverturns(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		sent := f.sendAs(f.lab, journal(0, false, ""))
		if sent.Cleanup != report.Fail || !sent.FaultMayRemain {
			t.Errorf("got %+v", sent.Outcome)
		}
		f.Refused(f.judge(sent.ID, "rollback", report.Pass), "not_settleable")
		f.wantFindings(experiment.Open, "rollback", "steady_state/shop-up")

		again := f.sendAs(f.lab, journal(0, true, rolledBack))
		f.wantFindings(experiment.Fixed)
		for _, point := range append(f.report(again.ID).Assessment.With(report.Inconclusive), report.Point{ID: "runtime"}) {
			f.OK(f.judge(again.ID, point.ID, report.Pass))
		}
		f.wantFindings(experiment.Open)
	})
}

func TestASecretInAJournalReachesNoTable(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		f.signOff(f.sendAs(f.lab, journal(0, false, "")))
		for table, column := range map[string]string{
			"events":              "data",
			"bodies":              "data",
			"reports":             "record",
			"reviews":             "record",
			"experiment_findings": "record",
		} {
			rows, err := store.All(f.Read(), store.Column[string], "SELECT "+column+" FROM "+table)
			f.OK(err)
			if len(rows) == 0 || strings.Contains(strings.Join(rows, ""), canary) {
				t.Errorf("%s holds %q", table, rows)
			}
		}
	})
}

func TestAJudgementIsSeenByWhoeverSignsOff(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		sent := f.send(f.unmeasured())
		for range 2 {
			f.OK(f.judge(sent.ID, "expected/cause", report.Pass))
		}
		outdated := review.Ballot{Choice: review.Approve, Revision: 1, Note: "ran it"}
		_, err := f.Reviews.Decide(t.Context(), f.omar, sent.ReviewID, outdated)
		f.Refused(err, "revision_changed")
		got := f.signOff(sent)
		if !got.Qualifies() || got.Judgements[0].By != "dana" || len(f.Events("report.judged")) != 1 {
			t.Errorf("got %v with %+v", got.Reasons(), got.Judgements)
		}

		late := f.signOff(f.send(f.unmeasured()))
		f.OK(f.judge(late.ID, "expected/cause", report.Pass))
		f.wantRelease("not signed off")
		f.Decide(f.dana, f.report(late.ID).ReviewID, review.Approve)
		f.wantRelease("")

		f.OK(f.judge(late.ID, "expected/cause", report.Fail))
		f.wantFindings(experiment.Open, "expected/cause")
		f.OK(f.judge(late.ID, "expected/cause", report.Pass))
		f.wantRelease("not signed off")
		for _, actor := range []policy.Actor{f.lab, f.Local()} {
			judgement := experiment.Judgement{Point: "expected/cause", Verdict: report.Fail, Reason: "no"}
			f.Refused(f.Experiments.Judge(t.Context(), actor, late.ID, judgement), "forbidden")
		}
	})
}

func TestTheSameReportAtOnceIsOneReport(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		r := f.failing()
		var senders sync.WaitGroup
		for _, file := range [][]byte{r.JSON(), r.JSON(), r.Sign(f.key).JSON(), r.Sign(f.key).JSON()} {
			senders.Go(func() {
				if _, _, err := f.Experiments.SendReport(t.Context(), f.lab, file, reporttest.Release); err != nil {
					t.Error(err)
				}
			})
		}
		senders.Wait()
		for prefix, want := range map[string]int{
			"report.received":       1,
			"report.signed":         1,
			"report.sign_off_asked": 1,
			"finding.":              2,
		} {
			if got := len(f.Events(prefix)); got != want {
				t.Errorf("there are %d %s events, want %d", got, prefix, want)
			}
		}
	})
}

func TestWhatIsSentWronglyIsRefused(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		unnamed := f.passing()
		unnamed.Release = ""
		for _, c := range []struct {
			actor         policy.Actor
			file          []byte
			release, code string
		}{
			{f.lab, reporttest.PlanYAML(t), "", "unknown_format"},
			{f.lab, nil, "", "unknown_format"},
			{f.lab, f.passing().JSON(), "v2", "invalid"},
			{f.lab, unnamed.Sign(f.key).JSON(), "v2", "invalid"},
			{f.lab, unnamed.JSON(), "v2\n", "invalid"},
			{f.Agent("render"), unnamed.JSON(), "", "forbidden"},
		} {
			_, _, err := f.Experiments.SendReport(t.Context(), c.actor, c.file, c.release)
			f.Refused(err, c.code)
		}
		_, _, err := f.Experiments.SendPlan(t.Context(), f.lab, unnamed.JSON())
		f.Refused(err, "unknown_format")

		sent, _, err := f.Experiments.SendReport(t.Context(), f.lab, unnamed.JSON(), "v2")
		f.OK(err)
		if sent.Release != "v2" || len(f.Events("report.received")) != 1 {
			t.Errorf("got release %q", sent.Release)
		}
		stranger := f.AddProject("other").Machine("ci", policy.Lab)
		_, err = f.Experiments.Report(t.Context(), stranger, sent.ID)
		f.Refused(err, "not_found")
		if there := f.sendAs(stranger, f.passing().Sign(f.key).JSON()); there.Key.Active() || there.Revision != nil {
			t.Error("a key or a plan crossed projects")
		}
	})
}

func TestReportsComeInPages(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		first, second, third := f.passing(), f.passing(), f.passing()
		for _, r := range []*report.Report{second, third, first} {
			f.send(r)
		}
		for filter, want := range map[experiment.ReportFilter]string{
			{}: "run-1 run-3 run-2", {PlanID: "lost-reply"}: "run-3 run-2 run-1", {Release: "v9"}: "",
		} {
			var got []string
			filter.Limit = 2
			for {
				page, err := f.Experiments.Reports(t.Context(), f.lab, filter)
				f.OK(err)
				for _, s := range page.Items {
					got = append(got, s.RunID)
				}
				if page.Next == "" {
					break
				}
				filter.Cursor = page.Next
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%+v gave %v, want %s", filter, got, want)
			}
		}
	})
}
