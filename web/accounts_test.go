package web_test

import (
	"net/http"
	"net/url"
	"testing"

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
