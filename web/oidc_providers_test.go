package web_test

import (
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web"
	"github.com/sluice-console/sluice/web/sso"
	"github.com/sluice-console/sluice/web/webtest"
)

// withClaims is a user whose ID token has these claims, whatever scopes were asked for.
type withClaims struct {
	*mockoidc.MockUser
	claims jwt.MapClaims
}

func (u withClaims) Claims(_ []string, base *mockoidc.IDTokenClaims) (jwt.Claims, error) {
	all := jwt.MapClaims{
		"iss": base.Issuer, "sub": base.Subject, "aud": base.Audience, "exp": base.ExpiresAt, "nonce": base.Nonce,
	}
	maps.Copy(all, u.claims)
	return all, nil
}

func TestGroupsThatTheProviderLeftOutChangeNothing(t *testing.T) {
	t.Parallel()
	f := newSSOFixture(t, storetest.SQLite(t))
	earlier := f.signIn(inGroups("s1", "dana", "editors"), http.StatusSeeOther)
	token := f.WithToken(f.Token(account.NewToken{Name: "laptop", Person: "dana"}))
	before := f.accountsLogLength()
	keptElsewhere := func(claim string) jwt.MapClaims {
		return jwt.MapClaims{
			"_claim_names":   map[string]string{claim: "src1"},
			"_claim_sources": map[string]any{"src1": map[string]string{"endpoint": f.provider.Addr() + "/members"}},
		}
	}
	for _, overage := range []jwt.MapClaims{keptElsewhere("groups"), {"hasgroups": true}} {
		refused := f.signIn(withClaims{inGroups("s1", "dana"), overage}, http.StatusForbidden, "more than 200")
		refused.Get("/").Want(http.StatusSeeOther)
	}
	if f.accountsLogLength() != before {
		t.Error("a refused sign-in changed the accounts")
	}
	earlier.Get("/").Want(http.StatusOK)
	token.Get("/api/v1/me").Want(http.StatusOK, "approver")

	f.signIn(withClaims{inGroups("s1", "dana"), keptElsewhere("address")}, http.StatusForbidden, "one of your groups")
	f.wantMembers("")
}

func (f ssoFixture) accountsLogLength() int {
	f.T.Helper()
	length, err := store.Value[int](f.Read(), "SELECT count(*) FROM events WHERE stream = ?", account.Stream)
	f.OK(err)
	return length
}

func TestNamesWithApostrophesAccentsAndGuestMarksSignIn(t *testing.T) {
	t.Parallel()
	f := newSSOFixture(t, storetest.SQLite(t))
	// Whichever comes first, nobody takes the name of a colleague who is spelt alike.
	for _, name := range []string{
		"O'Brien@example.org", "obrien@example.org", "jose", "José", "Josè", "sam_example.com#EXT#@example.org",
	} {
		f.signIn(inGroups(name, name, "editors"), http.StatusSeeOther).Get("/").Want(http.StatusOK)
	}
	f.wantMembers("default/jose[approver] active; " +
		"default/jose-9fec3e04[approver] active; " +
		"default/jose-d994e1d0[approver] active; " +
		"default/obrien-ed48960d@example.org[approver] active; " +
		"default/obrien@example.org[approver] active; " +
		"default/sam_example.com-ext-4f3155d5@example.org[approver] active")

	asked := f.Submit(f.Agent("studio"), review.Request{Key: "k", RequestedBy: "O'Brien@example.org"})
	requester := account.Member{Project: f.Project, Name: "obrien-ed48960d@example.org"}.Actor()
	_, err := f.Reviews.Decide(t.Context(), requester, asked.ID, review.Ballot{Choice: review.Approve, Revision: 1})
	f.Refused(err, "self_approval")
	f.Decide(account.Member{Project: f.Project, Name: "jose"}.Actor(), asked.ID, review.Approve)
}

// refuseScopes answers a redirect to the provider as Keycloak does if the client lacks a scope.
func refuseScopes(t *testing.T, browser *webtest.Caller, leaving webtest.Response) webtest.Response {
	t.Helper()
	address, err := url.Parse(leaving.Want(http.StatusSeeOther).Header.Get("Location"))
	if err != nil {
		t.Fatal(err)
	}
	return browser.Get(web.CallbackPath + "?error=invalid_scope&state=" + address.Query().Get("state"))
}

func TestASignInGoesOnWithoutAGroupsScopeThatTheClientLacks(t *testing.T) {
	t.Parallel()
	f := newSSOFixture(t, storetest.SQLite(t))
	signIn := func(user mockoidc.User) webtest.Response {
		browser := f.WithToken("")
		again := refuseScopes(t, browser, browser.Get("/login/oidc?next=/budgets")).Want(http.StatusSeeOther)
		address := again.Header.Get("Location")
		if strings.Contains(address, "groups") {
			t.Fatalf("it asked for groups again: %s", address)
		}
		f.provider.QueueUser(user)
		back := webtest.NewCaller(t, address, "").Get("").Want(http.StatusFound).Header.Get("Location")
		return browser.Get(strings.TrimPrefix(back, f.URL))
	}
	mapped := withClaims{inGroups("s1", "dana"), jwt.MapClaims{"groups": []string{"editors"}}}
	if next := signIn(mapped).Want(http.StatusSeeOther).Header.Get("Location"); next != "/budgets" {
		t.Errorf("signing in led to %s", next)
	}
	signIn(inGroups("s1", "dana", "editors")).Want(http.StatusForbidden, "sent no groups without it")
	f.wantMembers("default/dana[approver] active")

	browser := f.WithToken("")
	second := refuseScopes(t, browser, browser.Get("/login/oidc"))
	browser.Get(web.CallbackPath + "?error=invalid_scope&state=another").Want(http.StatusUnauthorized)
	refuseScopes(t, browser, second).Want(http.StatusForbidden, "--oidc-scope")
}

func TestScopesThatAnAdminChoseAreNotDropped(t *testing.T) {
	t.Parallel()
	f := newSSOFixture(t, storetest.SQLite(t), func(c *sso.Config) { c.Scopes = []string{"profile", "groups"} })
	browser := f.WithToken("")
	refuseScopes(t, browser, browser.Get("/login/oidc")).Want(http.StatusForbidden, "--oidc-scope")
}

func TestAProviderWithNoGroupsGivesRolesByDomainOrAddress(t *testing.T) {
	t.Parallel()
	for claim, group := range map[string]string{"hd": "example.org", "email": "dana@example.org"} {
		f := newSSOFixture(t, storetest.SQLite(t), func(c *sso.Config) {
			c.GroupsClaim = claim
			c.Grants = []sso.Grant{{Group: group, Project: "default", Role: policy.Viewer}}
		})
		unverified := jwt.MapClaims{"email": "dana@example.org", "email_verified": false}
		f.signIn(withClaims{inGroups("s2", "eve"), unverified}, http.StatusForbidden, "one of your groups")
		verified := jwt.MapClaims{"email": "dana@example.org", "email_verified": true, "hd": "example.org"}
		f.signIn(withClaims{inGroups("s1", ""), verified}, http.StatusSeeOther)
		f.wantMembers("default/dana@example.org[viewer] active")
	}
}
