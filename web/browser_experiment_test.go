package web_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/report/dsse"
	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/queue/report/reporttest"
	"github.com/sluice-console/sluice/web/webtest"
)

// The hypothesis failed and the rollback was skipped, with a secret in the title, the secrets and an output.
const abandonedJournal = `{"chaoslib-version": "1.40.0", "status": "completed", "deviated": true,
	"experiment": {"title": "Cut CANARY-7f3a", "secrets": {"shop": {"token": "CANARY-7f3a"}},
		"method": [{"name": "cut"}], "rollbacks": [{"name": "join"}]},
	"run": [{"activity": {"type": "action"}, "status": "succeeded", "output": "CANARY-7f3a"}], "rollbacks": []}`

func TestAReleaseIsQualifiedInTheBrowser(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		ctx := t.Context()
		p := reporttest.Plan(t)
		key := dsse.GenerateKey()
		lab := s.Client(s.MachineToken("ci", policy.Lab))
		onSQLite := strings.HasSuffix(t.Name(), "sqlite")
		start := newScriptlessTypist
		if onSQLite { // the story runs twice, so once with scripts and once without
			start = newTypist
		}
		b := start(t, s).as(s.Person("dana", policy.Admin))
		inspect := func(name string) {
			if onSQLite { // the database makes no difference to how a page looks
				b.Inspect(name)
			}
		}
		wantQualified := func(want bool) {
			t.Helper()
			if check, err := lab.CheckRelease(ctx, reporttest.Release); err != nil || check.Qualified != want {
				t.Fatalf("the release check gave %+v (%v)", check, err)
			}
		}
		s.Policy("experiments: {required_plans: [lost-reply]}")
		s.Clock.Advance(3*time.Hour + 10*time.Minute) // past the times in the test reports

		b.Open("/settings/keys")
		b.Fill("[name=name]", "ci")
		b.Fill("[name=public_key]", string(key.Public().PEM()))
		b.Follow("Register the key")
		inspect("signing-keys")

		revision, err := lab.SendPlan(ctx, reporttest.PlanYAML(t))
		s.OK(err)
		b.Open(revision.URL)
		b.Follow("Go to its review")
		b.Sees(".review", "The invoice is charged at most once")
		b.reach("button[value=approve]", "Approve the plan")
		b.Loads(func() { b.Press(webtest.Enter) })

		failed := reporttest.DuplicateCharge(p)
		_, err = lab.SendReport(ctx, failed.Sign(key).JSON(), "")
		s.OK(err)
		b.Open("/experiments")
		b.Follow(p.Title)
		b.Sees("#verdicts", "invoice-2 took effect 2 times")
		b.Sees("#verdicts", "calls its own verdict “pass”")
		inspect("report-failed")
		wantQualified(false)

		b.Follow("The invoice is charged at most once")
		b.Fill("[name=expires_at]", "02022027") // the same day whichever comes first, the day or the month
		b.Follow("Accept the risk")
		b.Sees(".error", "Reason is required")
		b.Fill("[name=reason]", "The second charge is a hold that lapses.")
		b.Follow("Accept the risk")
		b.Sees("#finding", "a hold that lapses")
		inspect("finding")

		b.Open("/experiments/findings")
		b.Follow("A side effect happened twice")
		later := reporttest.Passing(p)
		later.ID = "run-3"
		later.EndedAt = later.EndedAt.Add(time.Minute)
		later.Check(plan.Invariant, "one-charge").Readings[1].Value = "2"
		_, err = lab.SendReport(ctx, later.Sign(key).JSON(), "")
		s.OK(err)
		if !onSQLite { // only a script brings the news by itself
			b.Open(b.Eval("location.pathname"))
		}
		b.Sees("#finding", "Fixed by a later run")
		wantQualified(false)

		b.Follow("a later run")
		b.Follow("Go to the sign-off")
		inspect("sign-off")
		b.Fill("[name=note]", "Ran it again with seed 1.")
		b.reach("button[value=approve]", "Sign off")
		b.Loads(func() { b.Press(webtest.Enter) })
		wantQualified(true)

		b.Open("/experiments/releases")
		b.Sees("tr", "Accepted risk")
		inspect("releases")
		b.Follow(reporttest.Release)
		b.Sees("#release", "dana owns the risk")
		inspect("release")

		b.Open("/settings/keys")
		b.Toggle("summary", "Revoke ci")
		b.Fill("[name=reason]", "It was printed in a log.")
		b.Follow("Revoke ci for good")
		wantQualified(false)
	})
}

func TestAWeakenedPlanAndAnImportInTheBrowser(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	ctx := t.Context()
	lab := s.Client(s.MachineToken("ci", policy.Lab))
	dana := s.Person("dana", policy.ExperimentReviewer)
	first, err := lab.SendPlan(ctx, reporttest.PlanYAML(t))
	s.OK(err)
	s.Decide(dana, first.ReviewID, "approve")
	_, err = lab.SendReport(ctx, reporttest.Passing(reporttest.Plan(t)).JSON(), "")
	s.OK(err)
	second, err := lab.SendPlan(ctx, reporttest.PlanYAML(t,
		"at_most: 1", "at_most: 2",
		"not charge twice", "not <b>charge</b> twice",
		"    request_deadline: 2s\n", "",
	))
	s.OK(err)

	b := newScriptlessTypist(t, s).as(dana)
	b.Open("/reviews/" + second.ReviewID)
	b.Sees(".review", "invariants[one-charge].at_most")
	b.Sees(".diff", "not <b>charge</b> twice")
	b.Inspect("plan-approval")
	b.Follow("Approve the plan…")
	b.Sees("main", "weakenings compared with revision 1")
	b.Open(second.URL)
	b.Inspect("plan-revision")
	b.Follow("lost-reply")
	b.Inspect("plan-history")

	journal := filepath.Join(t.TempDir(), "journal.json")
	s.OK(os.WriteFile(journal, []byte(abandonedJournal), 0o600))
	b.Open("/experiments")
	b.Attach("[name=file]", journal)
	b.Follow("Send")
	b.Sees(".notice", "The fault may still be in place")
	b.Fill("[name=point]", "The fault was active")
	b.Toggle("[value=pass]", "")
	b.Fill("[name=reason]", "The cache was unreachable in the dashboards.")
	b.Follow("Record my judgement")
	b.Sees("tr", "judgement of dana: The cache was unreachable")
	b.Inspect("report-import")
	for _, path := range []string{
		b.Eval("location.pathname"),
		b.Eval("location.pathname") + "/file",
		"/experiments",
		"/",
	} {
		if strings.Contains(s.SignedIn(dana).Get(path).Want(http.StatusOK).Body, "CANARY") {
			t.Errorf("%s shows the secret", path)
		}
	}
	b.Fill("#withdraw [name=reason]", "This journal is of another team's shop.")
	b.Follow("Ask to withdraw it")
	b.Follow("that review")
	b.Sees(".review", "another team's shop")
	b.Inspect("report-withdrawal")
	for _, list := range []string{"", "/plans", "/findings"} {
		b.Open("/experiments" + list)
		b.Inspect("experiments" + strings.ReplaceAll(list, "/", "-"))
	}
}
