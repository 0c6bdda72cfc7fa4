package web_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/web"
	"github.com/sluice-console/sluice/web/webtest"
)

var railLink = regexp.MustCompile(`<a href="([^"?]*)`)

// railOf returns the paths in a page's rail, and those of them that stand before its dividing line.
func railOf(page webtest.Response) (all, own []string) {
	_, rail, _ := strings.Cut(page.Want(http.StatusOK).Body, `<nav aria-label="Console">`)
	rail, _, _ = strings.Cut(rail, "</nav>")
	for _, link := range railLink.FindAllStringSubmatchIndex(rail, -1) {
		path := rail[link[2]:link[3]]
		all = append(all, path)
		if link[0] < strings.Index(rail, "<hr") {
			own = append(own, path)
		}
	}
	return all, own
}

func TestTheRailStartsWithAPersonsOwnWorkAndHidesNothing(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	s.Policy("teams: {support: {}}")
	for want, roles := range map[string][]policy.Role{
		"":                                {policy.Viewer},
		"/":                               {policy.Approver},
		"/incidents /outcomes /":          {policy.Operator},
		"/budgets /":                      {policy.BudgetOwner},
		"/experiments /":                  {policy.ExperimentReviewer},
		"/audit":                          {policy.Auditor},
		"/ /settings /teams":              {policy.Admin},
		"/ /budgets":                      {policy.BudgetOwner, policy.Approver},
		"/incidents /outcomes / /budgets": {policy.BudgetOwner, policy.Operator},
	} {
		name := strings.ReplaceAll(policy.JoinRoles(roles), ", ", "-")
		person := s.SignedIn(s.Person(name, roles...))
		all, own := railOf(person.Get("/runs"))
		if got := strings.Join(own, " "); got != want || len(all) != 10 {
			t.Errorf("the rail of %s is %v, and starts with %q; want %q", name, all, got, want)
		}
		for _, path := range own {
			person.Get(path).Want(http.StatusOK)
		}
	}
}

func TestSigningInOpensAPersonsOwnWorkUnlessTheyAskedForAPage(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	const password = "a long enough phrase"
	secret, err := s.Accounts.AddMember(t.Context(), s.Local(),
		account.NewMember{Name: "omar", Roles: []policy.Role{policy.Operator}})
	s.OK(err)
	leadsTo := func(path string, form url.Values, want string) {
		t.Helper()
		if got := s.WithToken("").Post(path, form).Want(http.StatusSeeOther).Header.Get("Location"); got != want {
			t.Errorf("%s with next=%q led to %s, want %s", path, form.Get("next"), got, want)
		}
	}

	leadsTo(web.InvitationPath+secret, url.Values{"password": {password}}, "/incidents")
	for next, want := range map[string]string{"/": "/incidents", "/?project=default": "/?project=default"} {
		leadsTo("/login", url.Values{"username": {"omar"}, "password": {password}, "next": {next}}, want)
	}
}
