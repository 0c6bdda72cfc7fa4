package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/notify/notifytest"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestARefusedBatchKeepsToTheReviewsThatWereShown(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		dana := s.SignedIn(s.Person("dana", policy.Approver))
		bad, good, revised := f.pendingReview(), f.pendingReview(), f.pendingReview()
		form := dana.Get(views.BatchPath("previs")).Filled("/batch", "rest", "approve", "choice-"+bad, "reject")
		unseen := []string{f.pendingReview(), f.pendingReview(), f.pendingReview(), f.pendingReview(), revised}
		s.Decide(f.owner, revised, review.Reject)
		_, err := s.Reviews.Reopen(t.Context(), f.owner, revised, review.Reopening{})
		s.OK(err)

		refused := dana.Post("/batch", form).Want(http.StatusUnprocessableEntity, "is required to reject")
		dana.Submit("/batch", refused.Filled("/batch", "note", "blurred")).Want(http.StatusOK, "1 approved and 1 rejected")
		for _, id := range unseen {
			f.wantState(id, review.Pending)
		}
		if why, stray := s.Review(bad).Decision.Note, s.Review(good).Decision.Note; why != "blurred" || stray != "" {
			t.Errorf("the rejection's note is %q, and the approval's is %q", why, stray)
		}
	})
}

// alertOn sends an alert to the trace of an incident.
func (f *fixture) alertOn(id, name string, severity incident.Severity) {
	summary, err := incident.ReadSummary(f.Read(), f.Project, id)
	f.OK(err)
	about := incident.About{Name: name, Origin: trace.Origin{TraceID: summary.RootTraceID}}
	offer := incident.Offer{Notice: incident.Notice{About: about, Severity: severity}}
	_, err = f.Incidents.Receive(f.T.Context(), f.agent, []incident.Offer{offer})
	f.OK(err)
}

func TestResolveSelectedLeavesTheIncidentsThatGotWorse(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		omar := s.SignedIn(s.Person("omar", policy.Operator))
		repeated, critical, wider := f.openIncident(), f.openIncident(), f.openIncident()
		form := omar.Get("/incidents").Want(http.StatusOK, "Resolve selected").Filled("/incidents", "response", "resolve")
		form["id"] = []string{critical, repeated, wider}
		f.alertOn(repeated, "Slow", incident.Warning)
		f.alertOn(critical, "Slow", incident.Critical)
		f.alertOn(wider, "Full", incident.Warning)

		omar.Post("/incidents", form).
			Want(http.StatusConflict, "Resolved: 1 of 3", "2 incidents got worse", "has become critical")
		for id, want := range map[string]bool{repeated: false, critical: true, wider: true} {
			summary, err := incident.ReadSummary(f.Read(), f.Project, id)
			s.OK(err)
			if summary.Unresolved() != want {
				t.Errorf("%s is %s", summary.Title, summary.State)
			}
		}
	})
}

// staleForm is a form that somebody has open while what it is about changes.
type staleForm struct {
	page, action string
	typed        []string
	meanwhile    func()
	refusal      string
}

func staleIncidentForms(f *fixture) map[string]staleForm {
	worsening := func(page, verb string, typed ...string) staleForm {
		id := f.openIncident()
		worsen := func() { f.alertOn(id, "Slow", incident.Critical) }
		return staleForm{incident.Path(id) + page, incident.Path(id) + verb, typed, worsen, "has become critical"}
	}
	id := f.openIncident()
	assign := func() { f.OK(f.Incidents.Assign(f.T.Context(), f.owner, id, "owner")) }
	return map[string]staleForm{
		"resolve":     worsening("/resolve", "/resolve"),
		"acknowledge": worsening("", "/acknowledge"),
		"snooze":      worsening("", "/snooze"),
		"assign": {
			incident.Path(id), incident.Path(id) + "/assign", []string{"assignee", "dana"}, assign, "assigned to owner",
		},
	}
}

func staleForms(f *fixture) map[string]staleForm {
	colleague := f.SignedIn(f.owner)
	sends := func(action string, form url.Values) func() { return func() { colleague.Submit(action, form) } }
	forms := staleIncidentForms(f)

	report := f.failedReport()
	page := experiment.ReportPath(report.ID)
	judgement := url.Values{"point": {"expected/cause"}, "verdict": {"fail"}, "reason": {"theirs"}}
	forms["judge"] = staleForm{
		page, page + "/judgements", []string{"point", "expected/cause", "verdict", "pass", "reason", "mine"},
		sends(page+"/judgements", judgement), "has judged this report",
	}

	page = experiment.FindingPath(report.Findings[0].ID)
	expiry := f.Clock.Now().AddDate(0, 0, 7).Format("2006-01-02")
	forms["accept a risk"] = staleForm{
		page, page + "/accept", []string{"owner", "dana", "reason", "mine", "expires_at", expiry},
		sends(page+"/accept", url.Values{"owner": {"owner"}, "reason": {"theirs"}, "expires_at": {expiry}}),
		"has accepted this risk",
	}

	_, err := f.Notifications.Add(f.T.Context(), f.owner, "team", notifytest.NewReceiver(f.T).As(outbound.Slack))
	f.OK(err)
	page = views.ChannelPath("team")
	forms["change a channel"] = staleForm{
		page, page, []string{"url", notifytest.NewReceiver(f.T).URL},
		sends(page, url.Values{"url": {notifytest.NewReceiver(f.T).URL}}), "has changed team",
	}

	_, err = f.Pressure.Pause(f.T.Context(), f.Person("omar", policy.Operator), "lunch")
	f.OK(err)
	forms["resume"] = staleForm{"/load", "/load/resume", nil, func() {
		colleague.Submit("/load/resume", nil)
		colleague.Submit("/load/pause", url.Values{"reason": {"an outage"}})
	}, "now that of owner"}
	return forms
}

func TestAStaleFormIsRefusedAndShownAgain(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		dana := s.SignedIn(s.Person("dana", policy.Admin))
		id := f.pendingReview()
		s.Decide(f.owner, id, review.Reject)
		failed := f.actionIn(gate.Failed)
		forms := staleForms(f)
		forms["reopen"] = staleForm{review.Path(id), review.Path(id) + "/reopen", nil, func() {
			_, err := s.Reviews.Reopen(t.Context(), f.owner, id, review.Reopening{})
			s.OK(err)
			s.Decide(f.owner, id, review.Reject)
		}, "was rejected by owner"}
		page := gate.Path(failed.ActionID)
		forms["allow an attempt"] = staleForm{page, page + "/allow-attempt", nil, func() {
			_, err := s.Gate.AllowAttempt(t.Context(), f.owner, failed.ActionID, "")
			s.OK(err)
			request := gate.Request{Key: failed.Key, AttemptID: "b", Action: review.Action{Name: failed.Name}, MaxAttempts: 1}
			_, err = s.Gate.Begin(t.Context(), f.agent, request)
			s.OK(err)
			_, err = s.Gate.Report(t.Context(), f.agent, failed.ActionID, gate.Result{AttemptID: "b", Outcome: gate.Failed})
			s.OK(err)
		}, "has failed again"}

		for name, form := range forms {
			filled := dana.Get(form.page).Filled(form.action, form.typed...)
			form.meanwhile()
			before := lastSeqs(f)
			again := dana.Post(form.action, filled).Want(http.StatusConflict, form.refusal)
			wantNoChange(t, f, before, name)
			if name != "judge" { // The point is settled, so its form is gone.
				dana.Submit(form.action, again.Filled(form.action)).Lacks(views.NothingChanged)
			}
		}
	})
}

func TestASecondPauseOrClaimIsToldOfTheFirst(t *testing.T) {
	webtest.Each(t, func(_ *testing.T, s *webtest.Site) {
		f := newFixture(s)
		dana, owner := s.SignedIn(s.Person("dana", policy.Admin)), s.SignedIn(f.owner)
		claim := review.Path(f.pendingReview()) + "/claim"
		owner.Submit(claim, url.Values{"seen": {""}})
		dana.Post(claim, url.Values{"seen": {""}}).Want(http.StatusConflict, "has just claimed", `name="seen" value="owner"`)
		dana.Submit(claim, url.Values{"seen": {"owner"}}).Want(http.StatusOK, "dana is looking")

		pause := dana.Get("/load").Filled("/load/pause", "reason", "mine")
		owner.Submit("/load/pause", url.Values{"reason": {"theirs"}})
		dana.Submit("/load/pause", pause).Want(http.StatusOK, views.NothingChanged, "owner had already paused")
	})
}

func TestAStaleRolesFormGivesNoRoleBack(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		dana := s.SignedIn(s.Person("dana", policy.Admin))
		s.Person("omar", policy.Approver, policy.Admin)
		action := views.PersonPath("omar") + "/roles"
		form := dana.Get(views.PersonPath("omar")).Filled(action)
		form.Add("roles", "operator")
		s.OK(s.Accounts.SetRoles(t.Context(), f.owner, "omar", []policy.Role{policy.Approver}))

		again := dana.Post(action, form).Want(http.StatusConflict, "has been made approver").Filled(action)
		if got := strings.Join(again["roles"], " "); got != "approver operator" {
			t.Errorf("the form comes back with %s", got)
		}
		dana.Submit(action, again).Lacks(views.NothingChanged)
		dana.Submit(action, again).Want(http.StatusOK, views.NothingChanged)
	})
}

func TestAStaleEditorDoesNotUndoAColleaguesEdit(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		s.Policy("rules: [{name: two, when: 'true', quorum: 2}]")
		dana := s.SignedIn(s.Person("dana", policy.Approver))
		id, decision := f.editableRefund(`{"amount": 900}`)
		page := dana.Get(review.Path(id))
		edit := review.Ballot{Choice: review.Approve, Revision: 1, Args: []byte(`{"amount": 90}`)}
		_, err := s.Reviews.Decide(t.Context(), f.owner, id, edit)
		s.OK(err)

		// A live page brings the revision up to date, and leaves the typed text.
		dana.Post(decision, page.Filled(decision, "choice", "approve", "revision", "2", "args", `{"amount": 901}`)).
			Want(http.StatusConflict, "what you had typed", "901")
		claimed := dana.Post(review.Path(id)+"/claim", page.Filled(decision, "args", `{"amount": 901}`)).
			Want(http.StatusOK, "what you had typed", "901")
		if args := claimed.Filled(decision).Get("args"); strings.Contains(args, "901") {
			t.Errorf("after a claim, the editor holds %s", args)
		}
		again := dana.Post(decision, page.Filled(decision, "choice", "approve")).
			Want(http.StatusConflict, "has changed the arguments").Lacks("what you had typed")
		dana.Submit(decision, again.Filled(decision, "choice", "approve"))
		f.wantState(id, review.Approved)
		if args := string(s.Review(id).Content.Args); strings.Contains(args, "900") {
			t.Errorf("it is approved with %s", args)
		}
	})
}

func TestAPolicyIsAppliedOnlyAsCheckedAndOverWhatWasRead(t *testing.T) {
	webtest.Each(t, func(_ *testing.T, s *webtest.Site) {
		const check, apply = "/settings/policy/check", "/settings/policy"
		dana := s.SignedIn(s.Person("dana", policy.Admin))
		form := dana.Get(apply).Filled(check, "source", "pressure: {slo: 2m}")
		s.Policy("rules: [{name: never-wire, when: 'action.name == \"wire\"', deny: true}]")

		overtaken := dana.Post(check, form).
			Want(http.StatusOK, "applied version 1 while you were editing", "never-wire").Lacks("Apply it")
		checked := dana.Post(check, overtaken.Filled(check)).Want(http.StatusOK, "Apply it as version 2")
		edited := dana.Post(apply, checked.Filled(check, "source", "pressure: {slo: 3m}")).
			Want(http.StatusOK, "Not applied yet", "Apply it as version 2")

		s.Policy("rules: [{name: never-send, when: 'action.name == \"send\"', deny: true}]")
		editor := dana.Post(apply, edited.Filled(check)).Want(http.StatusConflict, "applied version 2 meanwhile")
		overtaken = dana.Post(check, editor.Filled(check)).Want(http.StatusOK, "while you were editing", "never-send")
		checked = dana.Post(check, overtaken.Filled(check))
		dana.Submit(apply, checked.Filled(check)).Want(http.StatusOK, "Version 3 of the policy is in force", "slo: 3m")
	})
}

// rejectAndReopen gives a pending review a new revision.
func (f *fixture) rejectAndReopen(id string) {
	f.Decide(f.owner, id, review.Reject)
	f.do(f.Reviews.Reopen(f.T.Context(), f.owner, id, review.Reopening{}))
}

func TestARefusalForAnotherReasonDoesNotHideAChange(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		s.Policy("rules: [{name: two, when: 'true', quorum: 2}]")
		dana := s.SignedIn(s.Person("dana", policy.Approver))
		for verb, pressed := range map[string][]string{
			"/decision": {"choice", "reject"}, // It lacks a note.
			"/comments": nil,
			"/claim":    {"seen", ""},
		} {
			id, decision := f.editableRefund(`{"amount": 90}`)
			page := dana.Get(review.Path(id))
			edit := review.Ballot{Choice: review.Approve, Revision: 1, Args: []byte(`{"amount": 900}`)}
			f.do(s.Reviews.Decide(t.Context(), f.owner, id, edit))
			f.do(s.Reviews.Claim(t.Context(), f.owner, id))

			refused := dana.Post(review.Path(id)+verb, page.Filled(decision, pressed...))
			told := dana.Post(decision, refused.Filled(decision, "choice", "approve")).
				Want(http.StatusConflict, "owner changed the arguments")
			dana.Submit(decision, told.Filled(decision, "choice", "approve"))
			f.wantState(id, review.Approved)
		}
	})
}

func TestAStalePageDoesNotRevokeTheTokenThatTookAName(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		const revoke = "/settings/tokens/render/revoke"
		f := newFixture(s)
		dana := s.SignedIn(s.Person("dana", policy.Admin))
		s.MachineToken("render", policy.Agent)
		form := dana.Get("/settings/tokens").Filled(revoke)
		s.OK(s.Accounts.RevokeToken(t.Context(), f.owner, "render"))
		agent := s.WithToken(s.MachineToken("render", policy.Agent))

		again := dana.Post(revoke, form).Want(http.StatusConflict, "has made a new one")
		agent.Get("/api/v1/reviews").Want(http.StatusOK)
		dana.Submit(revoke, again.Filled(revoke))
		agent.Get("/api/v1/reviews").Want(http.StatusUnauthorized)
	})
}
