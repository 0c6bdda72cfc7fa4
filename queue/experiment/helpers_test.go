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

// fixture is a project with a lab, a registered key, two reviewers, and one required plan that is approved.
type fixture struct {
	*queuetest.World
	lab, dana, omar policy.Actor
	key             dsse.PrivateKey
	plan            *plan.Plan
	runs            int
}

var weakened = []string{"at_most: 1", "at_most: 2"}

func newFixture(w *queuetest.World) *fixture {
	w.T.Helper()
	f := &fixture{
		World: w,
		lab:   w.Machine("ci", policy.Lab),
		dana:  w.Person("dana", policy.ExperimentReviewer),
		omar:  w.Person("omar", policy.ExperimentReviewer),
		key:   dsse.GenerateKey(),
		plan:  reporttest.Plan(w.T),
	}
	w.Policy("experiments: {required_plans: [lost-reply]}")
	w.Clock.Advance(24 * time.Hour) // past the times in the test reports
	f.register("ci", "", f.key)
	f.Decide(f.dana, f.propose().ReviewID, review.Approve)
	return f
}

func eachFixture(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Helper()
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) { test(t, newFixture(w)) })
}

func (f *fixture) register(name, owner string, key dsse.PrivateKey) {
	f.T.Helper()
	request := experiment.NewKey{Name: name, Owner: owner, PublicKey: string(key.Public().PEM())}
	_, _, err := f.Experiments.RegisterKey(f.T.Context(), f.Local(), request)
	f.OK(err)
}

func (f *fixture) propose(edits ...string) experiment.Proposal {
	f.T.Helper()
	proposal, _, err := f.Experiments.SendPlan(f.T.Context(), f.lab, reporttest.PlanYAML(f.T, edits...))
	f.OK(err)
	return proposal
}

// next gives a report a new run ID, and an end that is later than those of all earlier runs.
func (f *fixture) next(r *report.Report) *report.Report {
	f.runs++
	r.ID = fmt.Sprintf("run-%d", f.runs)
	r.EndedAt = r.EndedAt.Add(time.Duration(f.runs) * time.Minute)
	return r
}

func (f *fixture) passing() *report.Report { return f.next(reporttest.Passing(f.plan)) }

// signedUnder is the signed file of a passing run of the plan with these edits.
func (f *fixture) signedUnder(edits ...string) []byte {
	return f.next(reporttest.Passing(reporttest.Plan(f.T, edits...))).Sign(f.key).JSON()
}

// failing fails on effects/duplicates and invariants/one-charge.
func (f *fixture) failing() *report.Report { return f.next(reporttest.DuplicateCharge(f.plan)) }

// unmeasured leaves expected/cause open to a judgement.
func (f *fixture) unmeasured() *report.Report {
	r := f.passing()
	r.Check(plan.Expected, "cause").Readings = nil
	return r
}

func (f *fixture) sendAs(actor policy.Actor, file []byte) experiment.Standing {
	f.T.Helper()
	standing, _, err := f.Experiments.SendReport(f.T.Context(), actor, file, "")
	f.OK(err)
	return standing
}

func (f *fixture) send(r *report.Report) experiment.Standing {
	f.T.Helper()
	return f.sendAs(f.lab, r.Sign(f.key).JSON())
}

func (f *fixture) signOff(s experiment.Standing) experiment.Detail {
	f.T.Helper()
	f.Decide(f.omar, s.ReviewID, review.Approve)
	return f.report(s.ID)
}

func (f *fixture) report(id string) experiment.Detail {
	f.T.Helper()
	detail, err := f.Experiments.Report(f.T.Context(), f.lab, id)
	f.OK(err)
	return detail
}

func (f *fixture) judge(id, point string, verdict report.Verdict) error {
	judgement := experiment.Judgement{Point: point, Verdict: verdict, Reason: "I read the log"}
	return f.Experiments.Judge(f.T.Context(), f.dana, id, judgement)
}

func (f *fixture) findings(state experiment.FindingState) []experiment.Finding {
	f.T.Helper()
	page, err := f.Experiments.Findings(f.T.Context(), f.dana, experiment.FindingFilter{State: state})
	f.OK(err)
	return page.Items
}

// wantFindings takes the points of the findings in a state, newest first.
func (f *fixture) wantFindings(state experiment.FindingState, want ...string) {
	f.T.Helper()
	var got []string
	for _, finding := range f.findings(state) {
		got = append(got, finding.Point)
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.T.Fatalf("the %s findings are %v, want %v", state, got, want)
	}
}

func (f *fixture) accept(finding experiment.Finding) {
	f.T.Helper()
	inAnHour := f.Clock.Now().Add(time.Hour)
	acceptance := experiment.Acceptance{Owner: "omar", Reason: "refunds catch it", ExpiresAt: inAnHour}
	_, err := f.Experiments.AcceptRisk(f.T.Context(), f.dana, finding.ID, acceptance)
	f.OK(err)
}

// wantRelease takes words from a reason that the release must give, or none if it must be qualified.
func (f *fixture) wantRelease(words string) experiment.Release {
	f.T.Helper()
	release, err := f.Experiments.Release(f.T.Context(), f.lab, reporttest.Release)
	f.OK(err)
	wantReason(f.T, release.Qualified(), release.Reasons(), words)
	return release
}

func wantReason(t testing.TB, qualified bool, reasons []string, words string) {
	t.Helper()
	givesReason := strings.Contains(strings.Join(reasons, "\n"), words)
	if qualified != (words == "") || qualified != (len(reasons) == 0) || !givesReason {
		t.Fatalf("qualified is %t, with the reasons %q; want %q", qualified, reasons, words)
	}
}
