package experiment_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/dsse"
	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/queue/report/reporttest"
	"github.com/sluice-console/sluice/queue/review"
)

// bench is a project with a lab, a registered key, two reviewers, and one required plan that is approved.
type bench struct {
	*queuetest.World
	lab, dana, omar policy.Actor
	key             dsse.PrivateKey
	plan            *plan.Plan
	runs            int
}

var weakened = []string{"at_most: 1", "at_most: 2"}

func each(t *testing.T, test func(t *testing.T, b *bench)) {
	t.Helper()
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		b := &bench{World: w, lab: w.Machine("ci", policy.Lab), key: dsse.GenerateKey(), plan: reporttest.Plan(t)}
		b.dana, b.omar = w.Person("dana", policy.ExperimentReviewer), w.Person("omar", policy.ExperimentReviewer)
		w.Policy("experiments: {required_plans: [lost-reply]}")
		w.Clock.Advance(24 * time.Hour) // past the times in the test reports
		b.register("ci", "", b.key)
		b.Decide(b.dana, b.propose().ReviewID, review.Approve)
		test(t, b)
	})
}

func (b *bench) register(name, owner string, key dsse.PrivateKey) {
	b.T.Helper()
	_, _, err := b.Experiments.RegisterKey(b.T.Context(), b.Local(), experiment.NewKey{Name: name, Owner: owner, PublicKey: string(key.Public().PEM())})
	b.OK(err)
}

func (b *bench) propose(edits ...string) experiment.Proposal {
	b.T.Helper()
	proposal, _, err := b.Experiments.SendPlan(b.T.Context(), b.lab, reporttest.PlanYAML(b.T, edits...))
	b.OK(err)
	return proposal
}

// next makes a report that of a new run, which ended after all the earlier ones.
func (b *bench) next(r *report.Report) *report.Report {
	b.runs++
	r.ID, r.EndedAt = fmt.Sprintf("run-%d", b.runs), r.EndedAt.Add(time.Duration(b.runs)*time.Minute)
	return r
}

func (b *bench) passing() *report.Report { return b.next(reporttest.Passing(b.plan)) }

// failing fails on effects/duplicates and invariants/one-charge.
func (b *bench) failing() *report.Report { return b.next(reporttest.DuplicateCharge(b.plan)) }

// unmeasured leaves expected/cause open to a judgement.
func (b *bench) unmeasured() *report.Report {
	r := b.passing()
	r.Check(plan.Expected, "cause").Readings = nil
	return r
}

func (b *bench) sendAs(actor policy.Actor, file []byte) experiment.Standing {
	b.T.Helper()
	standing, _, err := b.Experiments.SendReport(b.T.Context(), actor, file, "")
	b.OK(err)
	return standing
}

func (b *bench) send(r *report.Report) experiment.Standing {
	b.T.Helper()
	return b.sendAs(b.lab, r.Sign(b.key).JSON())
}

func (b *bench) signOff(s experiment.Standing) experiment.Detail {
	b.T.Helper()
	b.Decide(b.omar, s.ReviewID, review.Approve)
	return b.report(s.ID)
}

func (b *bench) report(id string) experiment.Detail {
	b.T.Helper()
	detail, err := b.Experiments.Report(b.T.Context(), b.lab, id)
	b.OK(err)
	return detail
}

func (b *bench) judge(id, point string, verdict report.Verdict) error {
	return b.Experiments.Judge(b.T.Context(), b.dana, id, experiment.Judgement{Point: point, Verdict: verdict, Reason: "I read the log"})
}

func (b *bench) findings(state experiment.FindingState) []experiment.Finding {
	b.T.Helper()
	page, err := b.Experiments.Findings(b.T.Context(), b.dana, experiment.FindingFilter{State: state})
	b.OK(err)
	return page.Items
}

// wantFindings takes the points of the findings in a state, newest first.
func (b *bench) wantFindings(state experiment.FindingState, want ...string) {
	b.T.Helper()
	var got []string
	for _, f := range b.findings(state) {
		got = append(got, f.Point)
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		b.T.Fatalf("the %s findings are %v, want %v", state, got, want)
	}
}

func (b *bench) accept(f experiment.Finding) {
	b.T.Helper()
	_, err := b.Experiments.AcceptRisk(b.T.Context(), b.dana, f.ID, experiment.Acceptance{Owner: "omar", Reason: "refunds catch it", ExpiresAt: b.Clock.Now().Add(time.Hour)})
	b.OK(err)
}

// wantRelease takes words from a reason that the release must give, or none if it must be qualified.
func (b *bench) wantRelease(words string) experiment.Release {
	b.T.Helper()
	release, err := b.Experiments.Release(b.T.Context(), b.lab, reporttest.Release)
	b.OK(err)
	wantReason(b.T, release.Qualified(), release.Reasons(), words)
	return release
}

func wantReason(t testing.TB, qualified bool, reasons []string, words string) {
	t.Helper()
	if qualified != (words == "") || qualified != (len(reasons) == 0) || !strings.Contains(strings.Join(reasons, "\n"), words) {
		t.Fatalf("qualified is %t, with the reasons %q; want %q", qualified, reasons, words)
	}
}
