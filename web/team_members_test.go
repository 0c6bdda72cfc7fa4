package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/sso"
	"github.com/sluice-console/sluice/web/webtest"
)

const staffedTeams = `
teams:
  support: {hours: {zone: America/New_York, open: ["mon-fri 09:00-17:30"]}}
  finance: {private: true}
rules:
  - {name: refunds, when: "category == 'refund'", team: support}
  - {name: invoices, when: "category == 'invoice'", team: finance, quorum: 2}`

// wantMemberships checks a person's teams, as account.Member.SeenTeams lists them.
func wantMemberships(s *webtest.Site, name, want string) {
	s.T.Helper()
	member, err := s.Accounts.Member(s.T.Context(), s.Local(), name)
	s.OK(err)
	if got := member.SeenTeams(s.Clock.Now()); got != want {
		s.T.Fatalf("%s is in %q, want %q", name, got, want)
	}
}

func TestAnAdminSetsATeamsMembersThroughTheAPI(t *testing.T) {
	webtest.Each(t, func(_ *testing.T, s *webtest.Site) {
		s.Policy(staffedTeams)
		admin := s.WithToken(s.PersonalToken(s.Person("dana", policy.Admin)))
		sam := s.WithToken(s.PersonalToken(s.Person("sam", policy.Approver)))
		s.TeamMember("fay", "finance,old")
		put := func(team, body string) webtest.Response {
			return admin.Do(http.MethodPut, "/api/v1/teams/"+team+"/members", body)
		}

		answer := put("support", `{"members": ["sam", {"name": "fay", "until": "2027-01-08"}]}`)
		answer.Want(http.StatusOK, `"open":false`, `"opens_at":"2027-01-05T14:00:00Z"`)
		const faysTeams = "finance old support/2027-01-09T05:00:00Z"
		wantMemberships(s, "fay", faysTeams)
		sam.Get("/api/v1/me").Want(http.StatusOK, `"teams":["support"]`)
		sam.Get("/api/v1/teams").Want(http.StatusOK, "Rule invoices needs 2 approvers", `"name":"old","in_policy":false`)

		put("suppor7", `{"members": ["sam"]}`).Want(http.StatusNotFound)
		put("old", `{"members": ["fay", "sam"]}`).Want(http.StatusUnprocessableEntity, "the policy has no team")
		for _, body := range []string{
			``, `{"members": null}`, `{"members": [null]}`, `{"members": [7]}`, `{"members": ["nobody"]}`,
			`{"members": [{"name": "sam", "unti11": "2027-02-01"}]}`, `{"members": [{"name": "sam", "until": "2020-01-01"}]}`,
		} {
			put("support", body).Want(http.StatusUnprocessableEntity)
		}
		wantMemberships(s, "fay", faysTeams)
		put("old", `{"members": []}`).Want(http.StatusOK)
		admin.Get("/api/v1/teams/old").Want(http.StatusNotFound)

		admin.Header.Set("If-Match", answer.Header.Get("ETag"))
		put("support", `{"members": ["sam"]}`).Want(http.StatusOK)
		put("support", `{"members": ["fay"]}`).Want(http.StatusConflict, "have changed")
		wantMemberships(s, "sam", "support")
	})
}

func TestTheClientSetsMembersAndGoesAway(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	ctx := t.Context()
	s.Policy(staffedTeams)
	dana := s.Client(s.PersonalToken(s.Person("dana", policy.Admin)))
	back := s.Clock.Now().Add(time.Hour)
	_, err := dana.SetTeamMembers(ctx, "support", []client.Membership{{Name: "dana"}})
	s.OK(err)
	s.OK(dana.GoAway(ctx, back))
	team, err := dana.Team(ctx, "support")
	s.OK(err)
	if !team.Members[0].AwayUntil.Equal(back) || len(team.Shortfalls) != 1 || !team.Shortfalls[0].Until.Equal(back) {
		t.Fatalf("while dana is away, support is %+v", team)
	}

	s.OK(dana.ComeBack(ctx))
	_, err = dana.SetTeamMembers(ctx, "finance", nil)
	s.OK(err)
	var short []string
	for team, err := range dana.Teams(ctx) {
		s.OK(err)
		if len(team.Shortfalls) > 0 {
			short = append(short, team.Name)
		}
	}
	if strings.Join(short, ",") != "finance" {
		t.Fatalf("%v are short of people, want only finance", short)
	}
}

func TestStaleFormsChangeNoTeam(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	s.Policy(staffedTeams)
	admin := s.SignedIn(s.Person("dana", policy.Admin))
	sam := s.TeamMember("sam", "finance")

	// A colleague takes sam out of finance, while the form still shows that box ticked.
	s.SetTeams(sam)
	both := url.Values{"seen": {"finance"}, "teams": {"finance", "support"}}
	page := admin.Post("/settings/people/sam/teams", both).Want(http.StatusConflict, `value="support" checked`)
	if strings.Contains(page.Body, `value="finance" checked`) {
		t.Error("sending the form again would put sam back in finance")
	}
	wantMemberships(s, "sam", "")

	admin.Post("/teams/support/members", url.Values{"person": {"sam"}, "until": {"2027-01-08"}}).Want(http.StatusSeeOther)
	const dated = "support/2027-01-09T05:00:00Z"
	admin.Post("/teams/support/members/sam/remove", url.Values{"seen": {"support"}}).Want(http.StatusConflict)
	both.Set("seen", dated)
	admin.Post("/settings/people/sam/teams", both).Want(http.StatusSeeOther)
	wantMemberships(s, "sam", "finance "+dated)

	s.Policy("teams: {finance: {}}")
	invitation := url.Values{"name": {"kim"}, "roles": {"approver"}, "teams": {"support"}}
	admin.Post("/settings/people", invitation).Want(http.StatusUnprocessableEntity, "no team")
	admin.Post("/teams/support/members", url.Values{"person": {"dana"}}).Want(http.StatusUnprocessableEntity, "no team")
	admin.Get("/teams").Want(http.StatusOK, "The policy has no such team")
	invitation.Set("teams", "finance")
	admin.Post("/settings/people", invitation).Want(http.StatusOK, "Send this link")
	wantMemberships(s, "kim", "finance")
}

func TestGroupsGiveAndTakeTeamsAtEachSignIn(t *testing.T) {
	t.Parallel()
	f := newSSOFixture(t, storetest.MigratedSQLite(t), func(c *sso.Config) {
		for _, text := range []string{"desk=team/support", "night=team/support", "books=team/finance", "desk=news:team/a"} {
			grant, err := sso.ParseGrant(text)
			if err != nil {
				t.Fatal(err)
			}
			c.Grants = append(c.Grants, grant)
		}
	})
	news := f.AddProject("news")
	f.signIn(inGroups("s1", "sam", "desk"), http.StatusForbidden, "one of your groups") // A team is no role.
	f.signIn(inGroups("s1", "sam", "editors", "desk"), http.StatusSeeOther)
	wantMemberships(f.Site, "sam", "support")

	// An admin gives a team that no group decides, cover that ends, and a role where groups give only a team.
	teams := append(account.InTeams("support", "managers"), account.Membership{
		Team: "finance", Until: f.Clock.Now().Add(time.Hour),
	})
	f.OK(f.Accounts.SetTeams(t.Context(), f.Local(), "sam", teams))
	inNews := news.Person("sam", policy.Approver)
	f.signIn(inGroups("s1", "sam", "editors", "desk"), http.StatusSeeOther)
	wantMemberships(f.Site, "sam", "finance/2027-01-05T10:00:00Z managers support")
	if !news.Refreshed(inNews).InTeam("a") {
		t.Error("sam is not in the team of the other project")
	}

	f.signIn(inGroups("s1", "sam", "editors", "night", "books"), http.StatusSeeOther)
	wantMemberships(f.Site, "sam", "finance managers support")
	f.signIn(inGroups("s1", "sam", "editors"), http.StatusSeeOther)
	wantMemberships(f.Site, "sam", "managers")
	if news.Refreshed(inNews).InTeam("a") {
		t.Error("sam is still in the team of a group that they have left")
	}
}

func TestAnAuditorReadsTheSettingsAndIsOfferedNoChange(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	s.Policy(staffedTeams)
	s.Agent("render")
	s.TeamMember("fay", "finance")
	addTestChannel(s, "on-call", outbound.Webhook)
	auditor := s.SignedIn(s.Person("audrey", policy.Auditor))
	for path, text := range map[string]string{
		"/teams":                     "fay",
		"/settings":                  "in finance",
		"/settings/people/fay":       "finance",
		"/settings/policy":           "invoices",
		"/audit?log=accounts":        "put fay in the team finance",
		views.NotificationsPath:      "on-call",
		views.ChannelPath("on-call"): "What it receives",
	} {
		page := auditor.Get(path).Want(http.StatusOK, text).Body
		if _, main, _ := strings.Cut(page, "<main"); strings.Contains(main, `method="post"`) {
			t.Errorf("%s offers an auditor a form", path)
		}
	}
	auditor.Get("/audit/export?format=jsonl&log=accounts").Want(http.StatusOK, "person.team_joined")
	if page := auditor.Get("/settings/tokens").Want(http.StatusOK, "render").Body; strings.Contains(page, "Revoke") {
		t.Error("an auditor is offered the revocation of an agent's token")
	}
}

func TestTheTeamsPageFollowsCoverForAHoliday(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	dana := s.Person("dana", policy.Admin)
	b := s.Browser(dana)
	b.Open("/settings")
	if strings.Contains(b.Text(".rail"), "Teams") {
		t.Error("the rail of a project with no teams has Teams")
	}
	b.Follow("Set up teams")
	b.Sees("main", "This project has no teams")

	s.Policy(staffedTeams)
	s.SetTeams(dana, "finance")
	s.TeamMember("finn", "finance,old")
	s.TeamMember("sam", "support")
	s.Submit(s.Agent("billing"), review.Request{Key: "refund-1", Category: "refund"})
	b.Open("/teams")
	b.Sees("[aria-label='Team support']", "Closed, opens")
	for team, waiting := range map[string]string{"support": "1", "finance": "0"} {
		b.Sees("[aria-label='Team "+team+"'] .facts div:nth-child(2) dd", waiting)
	}
	b.Click("summary", "Mark yourself away")
	b.Eval(`document.querySelector('#away [name=until]').value = '2027-01-15'`)
	b.Follow("Mark me away")
	b.Sees("[aria-label='Team finance']", "Rule invoices needs 2 approvers, and the team has 1 present. Away: dana.")

	b.Click("summary", "Add somebody to finance")
	b.Fill("#join-finance [name=person]", "sma")
	b.Eval(`document.querySelector('#join-finance [name=until]').value = '2027-01-12'`)
	b.Follow("Add to finance")
	b.Sees("#join-finance", "is not in this project; invite them")
	b.Fill("#join-finance [name=person]", "sam")
	b.Follow("Add to finance")
	b.Sees("[aria-label='Team finance']", "will have 1 present. Away: dana. Leaving the team: sam.")
	b.Inspect("teams")

	b.Follow("I am back")
	b.Until(`!document.querySelector('main').innerText.includes('Too few people')`)
	b.Open("/settings/people/sam")
	b.Inspect("settings-person-teams")
}

func TestTheNotificationsPagesShowWhatARouteMatches(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	s.Policy(staffedTeams + `
notifications:
  routes: [{channels: [desk], events: [review.opened], teams: [support], categories: [refund], actions: ["refund.*"]}]`)
	addTestChannel(s, "desk", outbound.Slack)
	b := s.Browser(s.Person("audrey", policy.Auditor))
	b.Open(views.NotificationsPath)
	b.Sees("main", "No route names the private team finance")
	b.Sees("main", "for support")
	b.Inspect("notifications-teams")
	b.Open(views.ChannelPath("desk"))
	b.Sees("main", "Only for the team support · in the category refund · the action refund.*")
	b.Inspect("channel-teams")
}
