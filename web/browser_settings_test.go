package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestAnAdminSetsUpATeamByKeyboardWithNoScripts(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	b := newScriptlessTypist(t, s)
	setUpTheFirstAdmin(s, b)
	createAndRevokeAToken(s, b)
	applyAQuorum(b)
	invitation := inviteOmar(b)

	b.Open("/settings/projects")
	b.Inspect("settings-projects")
	b.Fill("[name=name]", "studio")
	b.Follow("Add the project")
	b.Sees(".project", "studio")
	b.Open("/audit?log=accounts&project=default")
	b.Toggle("summary", "revoked the token release-agent")
	b.Inspect("audit")

	joinAndChangeThePassword(s, b, invitation)
	b.Open("/reviews/none")
	b.Inspect("not-found")
	b.Open("/login?next=/settings/people/omar")
	b.Fill("[name=username]", "dana")
	b.Fill("[name=password]", "correct horse")
	b.Follow("Sign in")
	resetDisableAndRemoveOmar(s, b)
}

func setUpTheFirstAdmin(s *webtest.Site, b typist) {
	secret, err := s.Accounts.IssueSetUpLink(s.T.Context())
	s.OK(err)
	b.Open(web.SetUpPath + secret)
	b.Fill("[name=username]", "dana")
	b.Fill("[name=password]", "correct horse")
	b.Follow("Create the admin")
	b.Sees("main", "Here is the token first-agent")
	b.Open(web.SetUpPath + secret)
	b.Sees("h1", "This link no longer works")
}

func createAndRevokeAToken(s *webtest.Site, b typist) {
	b.Open("/settings/tokens")
	b.Fill("[name=name]", "release-agent")
	b.Fill("[name=allow]", "episode.*, render.*")
	b.Follow("Create the token")
	b.Toggle("[aria-label='Revoke release-agent']", "")
	b.Inspect("settings-tokens")
	token := b.Text(".snippet pre")
	submit(s, s.Client(token), release("ep4"))
	b.Follow("Revoke release-agent")
	s.WithToken(token).Get("/api/v1/me").Want(http.StatusUnauthorized)
}

func applyAQuorum(b typist) {
	b.Open("/settings/policy")
	b.Fill("[name=source]", "rules:\n  - name: releases\n    when: category = 'release'\n    quorum: 2\n")
	b.Follow("Check the change")
	b.Sees(".error", "Line 3")
	b.Sees(".excerpt .removed", "when: category = 'release'")
	b.Inspect("settings-policy")
	b.Fill("[name=source]", "rules:\n  - name: releases\n    when: category == 'release'\n    quorum: 2\n")
	b.Follow("Check the change")
	b.Sees(".added", "quorum: 2")
	b.Sees(".steps", "Asks for 2 approvers")
	b.Sees(".notice", "Rule releases asks for 2 approvers, and the project has 1")
	b.Inspect("settings-policy-change")
	b.Follow("Apply it as version 1")
	b.Sees("[role=status]", "Version 1 of the policy is in force")
}

func inviteOmar(b typist) (invitation string) {
	b.Open("/settings")
	b.Fill("[name=name]", "Omar")
	b.Follow("Invite")
	b.Sees("fieldset .error", "at least one role")
	b.Toggle("[value=approver]", "")
	b.Follow("Invite")
	b.Sees(".notice", "the project has 1") // an invitation approves nothing
	b.Inspect("settings-people")
	invitation = b.Text(".snippet pre")
	b.Follow("dana")
	b.Toggle("summary", "Remove")
	b.Follow("Remove dana")
	b.Sees("[role=alert]", "is the only admin")
	return invitation
}

func joinAndChangeThePassword(s *webtest.Site, b typist, invitation string) {
	b.Open(invitation)
	b.Sees("dd", "approver")
	b.Inspect("invitation")
	b.Fill("[name=password]", "correct horse")
	b.Follow("Save it and sign in")
	b.Open(invitation)
	b.Sees("h1", "This link no longer works")
	b.Inspect("dead-link")
	b.Open("/settings")
	b.Until(`!document.body.innerText.includes("Rule releases asks")`)
	b.Follow("Tokens")
	b.Fill("[name=name]", "laptop")
	b.Follow("Create the token")
	laptop := s.WithToken(b.Text(".snippet pre"))
	laptop.Get("/api/v1/me").Want(http.StatusOK)

	b.Follow("Your account")
	b.Inspect("settings-account")
	b.Fill("[name=current]", "correct horse")
	b.Fill("[name=password]", "battery staple")
	b.Toggle("[name=revoke]", "")
	b.Follow("Change it")
	b.Sees("[role=status]", "Your password is changed")
	laptop.Get("/api/v1/me").Want(http.StatusUnauthorized)
}

func resetDisableAndRemoveOmar(s *webtest.Site, b typist) {
	s.Token(account.NewToken{Name: "desk", Person: "omar"})
	b.Toggle("[value=operator]", "")
	b.Follow("Save the roles")
	b.Sees("[role=status]", "omar is now approver, operator")
	b.Follow("omar")
	b.Follow("Make a new link")
	b.Sees("th", "desk")
	b.Toggle("summary", "Remove")
	b.Inspect("settings-person")
	s.WithToken("").Get(strings.TrimPrefix(b.Text(".snippet pre"), s.URL)).
		Want(http.StatusOK, "revokes your personal tokens")
	b.Follow("Disable")
	b.Sees("[role=status]", "cannot sign in to any project")
	b.Follow("Enable")
	b.Toggle("summary", "Remove")
	b.Follow("Remove omar")
	b.Sees("[role=status]", "omar is no longer in this project")
}

func TestTheLoadPageShowsWhoWaitsAndWhoDecides(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	agent := s.Agent("studio")
	dana := s.Person("dana", policy.Admin)
	omar := s.Person("omar", policy.Approver)
	var waiting []string
	for turn := range 40 { // over four hours, with nobody at work for the third
		for i := range 1 + turn%3 {
			origin := trace.Origin{RunID: fmt.Sprint("ep00", turn/14+4)}
			waiting = append(waiting, s.Submit(agent, review.Request{
				Key:             fmt.Sprint(turn, "/", i),
				Category:        []string{"take", "caption", "caption"}[i],
				Irreversibility: risk.Costly,
				Origin:          origin,
			}).ID)
		}
		s.Advance(3 * time.Minute)
		for n := 0; (turn < 20 || turn >= 30) && n < 4 && len(waiting) > 0; n++ {
			if s.Review(waiting[0]).Category == "caption" {
				s.Decide(dana, waiting[0], review.Approve)
			} else {
				s.Decide(omar, waiting[0], []string{review.Approve, review.Reject}[turn%2])
			}
			waiting = waiting[1:]
			s.Clock.Advance(2 * time.Second)
		}
		s.Advance(3 * time.Minute)
	}

	b := s.Browser(dana)
	b.Open("/load")
	b.Sees("tr", "ep005")
	b.Until(`document.querySelector(".band")`)
	b.Fill("[name=reason]", "Team offsite")
	b.Follow("Pause new work")
	b.Sees(".notice", "dana paused it: “Team offsite”")
	b.Inspect("load")
	shots := s.Client(s.MachineToken("shots", policy.Agent))
	grant, err := shots.Admit(t.Context(), client.AdmissionRequest{Key: "k", Count: 1})
	if grant.Granted != 0 || grant.Level != "paused" {
		t.Errorf("got %+v, %v", grant, err)
	}
	b.Follow("Resume new work")
	b.Sees("[role=status]", "The pause is over")
}
