package web_test

import (
	"iter"
	"net/http"
	"testing"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/dsse"
	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/queue/report/reporttest"
	"github.com/sluice-console/sluice/web/webtest"
)

func allExperimentItems[T any](s *webtest.Site, items iter.Seq2[T, error]) (all []T) {
	s.T.Helper()
	for item, err := range items {
		s.OK(err)
		all = append(all, item)
	}
	return all
}

func TestTheClientTakesAReleaseFromPlanToQualified(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		const name = "app/2027.1 100%"
		ctx := t.Context()
		p := reporttest.Plan(t)
		key := dsse.GenerateKey()
		lab := s.Client(s.MachineToken("ci", policy.Lab))
		dana := s.Client(s.PersonalToken(s.Person("dana", policy.Admin)))
		wantApproved := func(want bool) {
			t.Helper()
			if got, err := lab.PlanApproved(ctx, p.ID, p.Digest()); err != nil || got != want {
				t.Fatalf("approved is %t (%v), want %t", got, err, want)
			}
		}
		s.Policy("experiments: {required_plans: [lost-reply]}")
		_, err := dana.RegisterSigningKey(ctx, client.SigningKeyRequest{Name: "ci+main", PublicKey: key.Public().String()})
		s.OK(err)
		wantApproved(false)
		revision, err := lab.SendPlan(ctx, reporttest.PlanYAML(t))
		s.OK(err)
		wantApproved(false)
		_, err = dana.Decide(ctx, revision.ReviewID, client.Ballot{Choice: "approve", Revision: 1})
		s.OK(err)
		wantApproved(true)

		failed := reporttest.DuplicateCharge(p)
		failed.Release = name
		failed.Check(plan.Expected, "cause").Readings = nil
		sent, err := lab.SendReport(ctx, failed.Sign(key).JSON(), "")
		s.OK(err)
		if sent.Verdict != "fail" || sent.Qualifying || sent.SignedBy != "ci+main" {
			t.Fatalf("got %+v", sent)
		}
		_, err = dana.Judge(ctx, sent.ID, client.Judgement{
			Point:   "expected/cause",
			Verdict: "pass",
			Reason:  "the log names it",
		})
		s.OK(err)
		for _, finding := range allExperimentItems(s, lab.ExperimentFindings(ctx, client.ExperimentFindingFilter{})) {
			_, err = dana.AcceptRisk(ctx, finding.ID, client.AcceptedRisk{
				Owner:     "dana",
				Reason:    "refunds catch it",
				ExpiresAt: s.Clock.Now().Add(time.Hour),
			})
			s.OK(err)
		}
		_, err = dana.Decide(ctx, sent.ReviewID, client.Ballot{Choice: "approve", Revision: 2, Note: "ran it again"})
		s.OK(err)
		check, err := lab.CheckRelease(ctx, name)
		s.OK(err)
		if !check.Qualified || check.Release != name || len(check.AcceptedRisks) != 2 ||
			check.Plans[0].Result != "accepted_risk" {
			t.Fatalf("got %+v", check)
		}
		s.SignedIn(s.Person("omar", policy.Viewer)).Get(check.URL[len(s.URL):]).
			Want(http.StatusOK, "Release "+name, "Qualified")

		_, err = dana.RevokeSigningKey(ctx, "ci+main", "it leaked")
		s.OK(err)
		check, err = lab.CheckRelease(ctx, name)
		s.OK(err)
		if check.Qualified || allExperimentItems(s, lab.SigningKeys(ctx))[0].Revoked.Note != "it leaked" {
			t.Errorf("after the revocation, got %+v", check)
		}
		got := allExperimentItems(s, lab.Reports(ctx, client.ReportFilter{Release: name}))
		if len(got) != 1 || got[0].Decision.Note != "ran it again" {
			t.Errorf("got %+v", got)
		}
	})
}

func TestPlansAndReportsAreSentAsFiles(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	lab := s.WithToken(s.MachineToken("ci", policy.Lab))
	file := reporttest.DuplicateCharge(reporttest.Plan(t)).JSON()
	lab.Post("/api/v1/plans", reporttest.PlanYAML(t)).Want(http.StatusCreated, `"state":"pending"`, `"warnings":[]`)
	lab.Post("/api/v1/plans", reporttest.PlanYAML(t)).Want(http.StatusOK, `"revision":1`)
	lab.Post("/api/v1/plans", reporttest.PlanYAML(t, "retry_owner: worker", "retry_owner: [worker, sdk]")).
		Want(http.StatusUnprocessableEntity, "line 29", "retry_owner")
	id := lab.Post("/api/v1/reports", file).Want(http.StatusCreated,
		`"format":"sluice"`,
		`"verdict":"fail","containment":"fail","recovery":"pass","cleanup":"pass","activation":"proven"`,
		`"qualifying":false`,
		`"review_id":"0`,
	).Field("id")
	lab.Post("/api/v1/reports", lab.Get("/api/v1/reports/"+id+"/file").Want(http.StatusOK).Body).Want(http.StatusOK, id)
	lab.Post("/api/v1/reports", make([]byte, report.MaxSize+1)).Want(http.StatusRequestEntityTooLarge)
	lab.Get("/api/v1/reports?cursor=nonsense").Want(http.StatusUnprocessableEntity, "cursor")
	lab.Get("/api/v1/releases/unheard-of").
		Want(http.StatusOK, `"qualified":false`, `"plans":[]`, "/unheard-of?project=default")
	s.WithToken("").Get("/api/v1/schemas/plan.v1.json").Want(http.StatusOK, string(plan.Schema()))
	s.WithToken("").Get("/api/v1/schemas/report.v1.json").Want(http.StatusOK, string(report.Schema()))
}

func TestAReportIsAskedForAgainAndThenWithdrawn(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	ctx := t.Context()
	lab := s.Client(s.MachineToken("ci", policy.Lab))
	dana, omar := s.Person("dana", policy.ExperimentReviewer), s.Person("omar", policy.ExperimentReviewer)
	asDana, console := s.Client(s.PersonalToken(dana)), s.SignedIn(omar)
	failed := reporttest.DuplicateCharge(reporttest.Plan(t))
	failed.Check(plan.Expected, "cause").Readings = nil
	sent, err := lab.SendReport(ctx, failed.JSON(), "")
	s.OK(err)
	page := "/experiments/reports/" + sent.ID
	judged, err := asDana.Judge(ctx, sent.ID, client.Judgement{Point: "expected/cause", Verdict: "pass", Reason: "logs"})
	s.OK(err)
	if judged.PassedByJudgement != 1 || judged.Findings[0].Headline != "A side effect happened twice" {
		t.Errorf("got %+v", judged)
	}
	console.Get("/").Want(http.StatusOK, "Sign off a failed report for v1.0.0", "1 point passed by judgement")
	console.Get("/experiments").Want(http.StatusOK, "1 point passed by judgement")
	console.Get(page).Want(http.StatusOK, "A side effect happened twice: invoice-2", "1 point passed by judgement").
		Lacks("No side effect happened twice", "No abort:")

	s.Decide(omar, sent.ReviewID, "reject")
	stale := console.Get(page).Filled(page+"/ask-again", "reason", "mine")
	again, err := asDana.AskForSignOffAgain(ctx, sent.ID, "I have <b>new</b> logs")
	s.OK(err)
	console.Get("/reviews/"+again.ReviewID).Want(http.StatusOK, "rejected the sign-off", "&lt;b&gt;new")
	s.Decide(omar, again.ReviewID, "reject")
	console.Post(page+"/ask-again", stale).Want(http.StatusConflict, "rejected again")

	asked, err := asDana.AskToWithdrawReport(ctx, sent.ID, "It is of another shop")
	s.OK(err)
	console.Get("/reviews/"+asked.Withdrawal.ReviewID).Want(http.StatusOK, "It is of another shop", "Withdraw the report")
	s.Decide(omar, asked.Withdrawal.ReviewID, "approve")
	withdrawn, err := lab.Report(ctx, sent.ID)
	s.OK(err)
	if asked.Withdrawn || !withdrawn.Withdrawn || withdrawn.Withdrawal.Agreed.By != "omar" {
		t.Errorf("got %+v, and then %+v", asked, withdrawn)
	}
	console.Get(page).Want(http.StatusOK, "Withdrawn by dana and omar").Lacks("Record my judgement", "Ask to withdraw it")
	console.Get("/experiments/findings/"+judged.Findings[0].ID).
		Want(http.StatusOK, "Two people withdrew the report").Lacks("No side effect happened twice")
	console.Get("/experiments/plans/lost-reply").Want(http.StatusOK, "Withdrawn")
}

func TestAPlansRejectionNoteIsOnItsPages(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	dana := s.Person("dana", policy.ExperimentReviewer)
	revision, err := s.Client(s.MachineToken("ci", policy.Lab)).SendPlan(t.Context(), reporttest.PlanYAML(t))
	s.OK(err)
	ballot := client.Ballot{Choice: "reject", Revision: 1, Note: "Staging shares its ledger"}
	_, err = s.Client(s.PersonalToken(dana)).Decide(t.Context(), revision.ReviewID, ballot)
	s.OK(err)
	for _, path := range []string{"/experiments/plans/lost-reply", "/experiments/plans/lost-reply/revisions/1"} {
		s.SignedIn(dana).Get(path).Want(http.StatusOK, "rejected it", ballot.Note)
	}
}

// A colleague's judgement reorders the list of points. A browser would then move a default choice to another point.
func TestAJudgementNamesItsPointByChoice(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	unread := reporttest.Passing(reporttest.Plan(t))
	unread.Check(plan.Expected, "cause").Readings = nil
	unread.Check(plan.Expected, "pages").Readings = nil
	sent, err := s.Client(s.MachineToken("ci", policy.Lab)).SendReport(t.Context(), unread.JSON(), "")
	s.OK(err)
	console, page := s.SignedIn(s.Person("dana", policy.ExperimentReviewer)), "/experiments/reports/"+sent.ID
	form := console.Get(page).Filled(page+"/judgements", "verdict", "fail", "reason", "I read the log")
	console.Post(page+"/judgements", form).
		Want(http.StatusUnprocessableEntity, "choose one from the list", "I read the log")
}
