package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestSigningOutWorksFromAProjectThatThePersonHasLeft(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	film := s.AddProject("film")
	film.Person("dana", policy.Viewer)
	dana := s.SignedIn(s.Person("dana", policy.Viewer))
	site, err := url.Parse(s.URL)
	s.OK(err)
	copied := s.WithToken("")
	copied.Jar.SetCookies(site, dana.Jar.Cookies(site))
	s.OK(s.Accounts.RemoveMember(t.Context(), film.Local(), "dana"))
	copied.Get("/").Want(http.StatusOK)

	dana.Submit("/logout", url.Values{"project": {"film"}}).Want(http.StatusOK, "Sign in")
	copied.Get("/").Want(http.StatusSeeOther)
}

func TestAnAdminWhoDisablesThemselvesLeavesNoProjectWithoutOne(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		film := s.AddProject("film")
		film.Person("dana", policy.Admin)
		dana := s.SignedIn(s.Person("dana", policy.Admin))
		omar := account.NewMember{Name: "omar", Roles: []policy.Role{policy.Admin}, Password: "correct horse"}
		_, err := s.Accounts.AddMember(t.Context(), s.Local(), omar)
		s.OK(err)
		dana.Get("/settings/people/dana").Want(http.StatusOK, "Disable your own account…").Lacks(">Disable<")

		const disable = "/settings/people/dana/disable"
		dana.Post(disable, url.Values{}).Want(http.StatusConflict, "only admin of project film")
		film.Person("lena", policy.Admin) // She has not accepted her invitation.
		dana.Post(disable, url.Values{}).Want(http.StatusConflict, "only admin of project film")

		film.Person("omar", policy.Admin)
		dana.Post(disable, url.Values{}).Want(http.StatusSeeOther)
		dana.Get("/").Want(http.StatusSeeOther)
	})
}

func TestAddingSomebodyToASecondProjectSaysWhetherTheyCanSignIn(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		film := s.AddProject("film")
		for _, name := range []string{"waiting", "late", "later", "disabled", "joined"} {
			film.Person(name, policy.Viewer)
		}
		s.OK(s.Accounts.SetDisabled(t.Context(), film.Local(), "disabled", true))
		link, err := s.Accounts.Invite(t.Context(), film.Local(), "joined")
		s.OK(err)
		_, err = s.Accounts.AcceptInvitation(t.Context(), link, "correct horse")
		s.OK(err)
		dana := s.SignedIn(s.Person("dana", policy.Admin))
		form := func(name string) url.Values { return url.Values{"name": {name}, "roles": {"viewer"}} }

		dana.Submit("/settings/people", form("joined")).Want(http.StatusOK, "needs no link")
		dana.Submit("/settings/people", form("waiting")).Want(http.StatusOK, "not yet accepted their earlier invitation")
		dana.Submit("/settings/people", form("disabled")).Want(http.StatusOK, "cannot sign in until they are enabled")

		s.Clock.Advance(account.InvitationLifetime)
		dana.Submit("/settings/people", form("late")).Want(http.StatusOK, "no link that works").Lacks("/invitations/")
		film.Person("dana", policy.Admin)
		dana.Post("/settings/people", form("later")).Want(http.StatusOK, "Send this link to later", "/invitations/")
	})
}

func TestALeaversMachineTokensArePointedOut(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		create := func(maker policy.Actor, token account.NewToken) string {
			secret, err := s.Accounts.CreateToken(t.Context(), maker, token)
			s.OK(err)
			return secret
		}
		film, payroll := s.AddProject("film"), s.AddProject("payroll")
		omar := s.Person("omar", policy.Admin)
		renderer := create(omar, account.NewToken{Name: "renderer", Role: policy.Agent})
		create(omar, account.NewToken{Name: "short-lived", Role: policy.Agent, Lifetime: time.Minute})
		create(omar, account.NewToken{Name: "laptop", Person: "omar"})
		create(film.Person("omar", policy.Admin), account.NewToken{Name: "grafana", Role: policy.Monitor})
		create(payroll.Person("omar", policy.Admin), account.NewToken{Name: "salaries", Role: policy.Agent})
		s.OK(s.Accounts.RemoveMember(t.Context(), payroll.Local(), "omar"))
		s.Agent("from-the-command-line")
		film.Person("dana", policy.Admin)
		dana := s.SignedIn(s.Person("dana", policy.Admin))
		s.Clock.Advance(time.Minute)
		dana.Get("/settings/tokens").Want(http.StatusOK).Lacks("Its creator has left")

		dana.Submit("/settings/people/omar/disable", url.Values{}).
			Want(http.StatusOK, "does not stop the 2 tokens", "renderer", "grafana").
			Lacks("short-lived", "salaries", "from-the-command-line")
		dana.Submit("/settings/people/omar/remove", url.Values{}).Want(http.StatusOK, "does not stop the 2 tokens")
		if list := dana.Get("/settings/tokens").Body; strings.Count(list, "Its creator has left") != 2 {
			t.Errorf("the list does not mark exactly renderer and short-lived: %s", list)
		}
		s.WithToken(renderer).Get("/api/v1/me").Want(http.StatusOK)
	})
}

func TestTwoPeopleEachHaveATokenNamedLaptop(t *testing.T) {
	webtest.Each(t, func(_ *testing.T, s *webtest.Site) {
		admin := s.SignedIn(s.Person("dana", policy.Admin))
		omar := s.SignedIn(s.Person("omar", policy.Viewer))
		s.Person("lena", policy.Viewer)
		laptops := map[string]*webtest.Caller{}
		for _, name := range []string{"dana", "omar", "lena"} {
			laptops[name] = s.WithToken(s.Token(account.NewToken{Name: "laptop", Person: name}))
		}
		omar.Post("/settings/tokens", url.Values{"name": {"laptop"}}).Want(http.StatusConflict)
		admin.Post("/settings/tokens", url.Values{"name": {"laptop"}, "role": {"agent"}}).Want(http.StatusConflict)
		admin.Post("/settings/tokens/laptop/revoke", url.Values{}).Want(http.StatusConflict, "say whose")
		omar.Post("/settings/tokens/lena:laptop/revoke", url.Values{}).Want(http.StatusForbidden)

		omar.Submit("/settings/tokens/laptop/revoke", url.Values{})
		laptops["omar"].Get("/api/v1/me").Want(http.StatusUnauthorized)
		laptops["lena"].Get("/api/v1/me").Want(http.StatusOK, "lena")

		const revokeLenas = "/settings/tokens/lena:laptop/revoke"
		admin.Get("/settings/tokens").Want(http.StatusOK, revokeLenas)
		admin.Submit(revokeLenas, url.Values{})
		admin.Post(revokeLenas, url.Values{}).Want(http.StatusNotFound)
		laptops["lena"].Get("/api/v1/me").Want(http.StatusUnauthorized)
		laptops["dana"].Get("/api/v1/me").Want(http.StatusOK, "dana")
		admin.Get("/settings/tokens").Want(http.StatusOK, "Last used").Lacks("no use recorded")
	})
}
