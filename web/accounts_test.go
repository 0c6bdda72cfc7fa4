package web_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/sluice-console/sluice/policy"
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
