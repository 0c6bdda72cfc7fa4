package web_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/oauth2-proxy/mockoidc"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web"
	"github.com/sluice-console/sluice/web/sso"
	"github.com/sluice-console/sluice/web/webtest"
)

// ssoFixture is a site with the projects default and film, and its identity provider.
type ssoFixture struct {
	*webtest.Site
	provider *mockoidc.MockOIDC
	log      *logBuffer
}

func newSSOFixture(t *testing.T, db storetest.Database, changes ...func(*sso.Config)) ssoFixture {
	provider, err := mockoidc.Run()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = provider.Shutdown() })
	config := sso.Config{Issuer: provider.Issuer(), ClientID: provider.ClientID, ClientSecret: provider.ClientSecret}
	config.Grants = []sso.Grant{
		{Group: "editors", Project: "default", Role: policy.Approver},
		{Group: "on-call", Project: "default", Role: policy.Operator},
		{Group: "on-call", Project: "film", Role: policy.Viewer},
	}
	for _, change := range changes {
		change(&config)
	}
	f := ssoFixture{provider: provider, log: captureLog(&db, slog.LevelDebug)}
	f.Site = serveWith(t, db, web.WithSingleSignOn(config))
	f.AddProject("film")
	return f
}

func inGroups(subject, name string, groups ...string) *mockoidc.MockUser {
	return &mockoidc.MockUser{Subject: subject, PreferredUsername: name, Groups: groups}
}

// visitProvider starts a sign-in in a new browser, lets change alter the request
// to the provider, and returns the path that the provider sends the browser back to.
func (f ssoFixture) visitProvider(
	user mockoidc.User, next string, change func(url.Values),
) (browser *webtest.Caller, callback string) {
	f.T.Helper()
	f.provider.QueueUser(user)
	browser = f.WithToken("")
	leaving := browser.Get("/login/oidc?next=" + url.QueryEscape(next)).Want(http.StatusSeeOther)
	address, err := url.Parse(leaving.Header.Get("Location"))
	f.OK(err)
	if query := address.Query(); change != nil {
		change(query)
		address.RawQuery = query.Encode()
	}
	back := webtest.NewCaller(f.T, address.String(), "").Get("").Want(http.StatusFound).Header.Get("Location")
	return browser, strings.TrimPrefix(back, f.URL)
}

func (f ssoFixture) signIn(user mockoidc.User, status int, texts ...string) *webtest.Caller {
	f.T.Helper()
	browser, callback := f.visitProvider(user, "/", nil)
	browser.Get(callback).Want(status, texts...)
	return browser
}

func (f ssoFixture) wantMembers(want string) {
	f.T.Helper()
	var got []string
	for _, project := range []string{"default", "film"} {
		members, err := account.MembersOf(f.Read(), project)
		f.OK(err)
		for _, m := range members {
			got = append(got, fmt.Sprint(project, "/", m.Name, m.Roles, " ", m.Status()))
		}
	}
	if strings.Join(got, "; ") != want {
		f.T.Fatalf("the members are %q, want %q", got, want)
	}
}

func TestGroupsGiveAndTakeRolesAtEachSignIn(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		f := newSSOFixture(t, db)
		f.signIn(inGroups("s1", "Dana", "sales"), http.StatusForbidden, "one of your groups")
		if nobody, _ := account.NeedsSetUp(f.Read()); !nobody {
			t.Fatal("somebody with no role left an account behind")
		}

		first := f.signIn(inGroups("s1", "Dana", "editors", "on-call"), http.StatusSeeOther)
		first.Get("/").Want(http.StatusOK, "dana")
		f.wantMembers("default/dana[approver operator] active; film/dana[viewer] active")
		token := f.WithToken(f.Token(account.NewToken{Name: "dana", Person: "dana"}))

		f.signIn(inGroups("s1", "renamed", "editors"), http.StatusSeeOther)
		f.wantMembers("default/dana[approver] active")

		f.signIn(inGroups("s1", "dana"), http.StatusForbidden)
		f.wantMembers("")
		f.signIn(inGroups("s1", "dana", "editors"), http.StatusSeeOther)
		f.wantMembers("default/dana[approver] active")
		first.Get("/").Want(http.StatusSeeOther)
		token.Get("/api/v1/reviews").Want(http.StatusUnauthorized)
	})
}

func TestAnIdentityNeverTakesAnAccountByItsName(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		f := newSSOFixture(t, db)
		f.Person("root", policy.Admin)
		f.signIn(inGroups("s1", "Root", "editors"), http.StatusConflict, "belongs to another account").Get("/").
			Want(http.StatusSeeOther)
		f.signIn(inGroups("s2", "dana", "editors"), http.StatusSeeOther)
		f.signIn(inGroups("s3", "dana", "on-call"), http.StatusConflict)
		f.signIn(inGroups("s4", " ", "editors"), http.StatusUnprocessableEntity, "name at the identity provider")
		f.signIn(&mockoidc.MockUser{
			Subject:       "s5",
			Email:         "sam@example.org",
			EmailVerified: true,
			Groups:        []string{"editors"},
		}, http.StatusSeeOther)
		f.wantMembers("default/dana[approver] active; default/root[admin] invited; default/sam@example.org[approver] active")

		elsewhere := account.Identity{
			Issuer:  "https://other.example.org",
			Subject: "s2",
			Name:    "dana",
			Roles:   map[string][]policy.Role{"default": {policy.Admin}},
		}
		_, err := f.Accounts.SignInByProvider(t.Context(), elsewhere)
		f.Refused(err, "name_taken")

		f.OK(f.Accounts.RemoveMember(t.Context(), f.Local(), "root"))
		f.signIn(inGroups("s1", "root", "editors"), http.StatusSeeOther)
		f.wantMembers("default/dana[approver] active; default/root[approver] active; " +
			"default/sam@example.org[approver] active")
	})
}

func TestTheProviderIsTheOnlyWayInUntilUnlinked(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		f := newSSOFixture(t, db)
		ctx := t.Context()
		dana := inGroups("s1", "dana", "editors")
		browser := f.signIn(dana, http.StatusSeeOther)
		_, err := f.Accounts.Invite(ctx, f.Local(), "dana")
		f.Refused(err, "single_sign_on")
		_, err = f.Accounts.AddMember(ctx, policy.LocalActor("film"), account.NewMember{
			Name:     "dana",
			Roles:    []policy.Role{policy.Admin},
			Password: "correct horse",
		})
		f.Refused(err, "single_sign_on")

		for _, page := range []string{
			browser.Get("/settings/account").Want(http.StatusOK, "by single sign-on").Body,
			f.SignedIn(f.Person("omar", policy.Admin)).Get("/settings/people/dana").Want(http.StatusOK, "Single sign-on").Body,
		} {
			if strings.Contains(page, `type="password"`) || strings.Contains(page, "/invitation") {
				t.Errorf("a page offers her a password:\n%s", page)
			}
		}

		f.Clock.Advance(account.ProviderSessionLifetime)
		browser.Get("/").Want(http.StatusSeeOther)
		f.OK(f.Accounts.SetDisabled(ctx, f.Local(), "dana", true))
		f.signIn(dana, http.StatusForbidden, "disabled").Get("/").Want(http.StatusSeeOther)
		f.OK(f.Accounts.SetDisabled(ctx, f.Local(), "dana", false))
		browser = f.signIn(dana, http.StatusSeeOther)

		f.OK(f.Accounts.Unlink(ctx, "Dana"))
		browser.Get("/").Want(http.StatusSeeOther)
		f.signIn(dana, http.StatusConflict)
		_, err = f.Accounts.Invite(ctx, f.Local(), "dana")
		f.OK(err)
		f.Refused(f.Accounts.Unlink(ctx, "dana"), "not_found")
	})
}

func TestASignInIsTiedToItsBrowserAndItsAttempt(t *testing.T) {
	t.Parallel()
	f := newSSOFixture(t, storetest.SQLite(t))
	dana := inGroups("s1", "dana", "editors")
	for parameter, value := range map[string]string{
		"state":          "another",
		"nonce":          "another",
		"code_challenge": strings.Repeat("a", 43),
	} {
		browser, callback := f.visitProvider(dana, "/", func(query url.Values) {
			if query.Get(parameter) == "" || query.Get("code_challenge_method") != "S256" {
				t.Errorf("the request lacks %s or S256: %v", parameter, query)
			}
			query.Set(parameter, value)
		})
		browser.Get(callback).Want(http.StatusUnauthorized)
	}
	browser, callback := f.visitProvider(dana, "//elsewhere.example.org", nil)
	f.WithToken("").Get(callback).Want(http.StatusUnauthorized, "another browser")
	f.WithToken("").Get(web.CallbackPath + "?state=&code=x").Want(http.StatusUnauthorized)
	browser.Get(callback+"&error=access_denied").Want(http.StatusForbidden, "access_denied")
	f.wantMembers("")

	if next := browser.Get(callback).Want(http.StatusSeeOther).Header.Get("Location"); next != "/" {
		t.Errorf("signing in led to %s", next)
	}
	browser.Get(callback).Want(http.StatusUnauthorized)
}

func TestAnExpiredIDTokenIsRefused(t *testing.T) {
	t.Parallel()
	f := newSSOFixture(t, storetest.SQLite(t))
	f.provider.FastForward(-time.Hour)
	f.signIn(inGroups("s1", "dana", "editors"), http.StatusUnauthorized, "could not be verified")
	f.wantMembers("")
}

// thinToken keeps groups out of the ID token, and has user info of its own.
type thinToken struct {
	*mockoidc.MockUser
	info string
}

func (u thinToken) Userinfo([]string) ([]byte, error) { return []byte(u.info), nil }

func TestUserInfoFillsInAThinIDToken(t *testing.T) {
	t.Parallel()
	f := newSSOFixture(t, storetest.SQLite(t))
	f.signIn(thinToken{inGroups("s1", "dana"), `{"sub": "s2", "groups": ["editors"]}`}, http.StatusUnauthorized)
	const unverified = `{"sub": "s1", "groups": "editors", "email": "a@example.org", "email_verified": false}`
	f.signIn(thinToken{inGroups("s1", ""), unverified}, http.StatusUnprocessableEntity)
	const otherName = `{"sub": "s1", "groups": "editors", "preferred_username": "other"}`
	f.signIn(thinToken{inGroups("s1", "dana"), otherName}, http.StatusSeeOther)
	f.signIn(thinToken{inGroups("s1", "dana"), `not JSON`}, http.StatusUnauthorized)
	f.wantMembers("default/dana[approver] active")
}

func TestAProviderThatFailsIsExplainedWithoutSecrets(t *testing.T) {
	t.Parallel()
	f := newSSOFixture(t, storetest.SQLite(t), func(c *sso.Config) { c.ClientSecret = "a-mistyped-secret" })
	f.provider.QueueError(&mockoidc.ServerError{Code: http.StatusBadGateway, Error: "away"})
	f.WithToken("").Get("/login/oidc").Want(http.StatusServiceUnavailable, "identity provider did not answer")
	f.provider.QueueCode("the-one-time-code")
	f.signIn(inGroups("s1", "dana", "editors"), http.StatusUnauthorized)
	log := f.log.String()
	if !strings.Contains(log, "invalid_client") || strings.Contains(log, "a-mistyped-secret") ||
		strings.Contains(log, "the-one-time-code") {
		t.Errorf("the log is:\n%s", log)
	}
}

func TestSingleSignOnReturnsToThePageThatWasOpened(t *testing.T) {
	t.Parallel()
	f := newSSOFixture(t, storetest.SQLite(t))
	b := webtest.NewBrowser(t, f.URL)
	b.Open("/?tab=decided")
	b.Inspect("sign-in-with-provider")
	f.provider.QueueUser(inGroups("s1", "dana", "editors"))
	b.Follow("Sign in with your organization")
	b.Sees("body", "dana")
	if query := b.Eval("location.search"); !strings.Contains(query, "tab=decided") {
		t.Errorf("signing in led to %s", query)
	}
}
