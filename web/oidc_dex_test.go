package web_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web"
	"github.com/sluice-console/sluice/web/sso"
	"github.com/sluice-console/sluice/web/webtest"
)

const dexPassword = "correct horse"

// dexConfig takes Dex's address, Sluice's callback, a password's hash, and the groups of the one user.
const dexConfig = `
issuer: http://%[1]s
web: {http: "%[1]s"}
storage: {type: memory}
oauth2: {skipApprovalScreen: true}
staticClients:
  - {id: sluice, name: Sluice, secret: a-client-secret, redirectURIs: ["%[2]s"]}
enablePasswordDB: true
staticPasswords:
  - email: zoe@example.org
    username: zoe
    preferredUsername: "Zoë.O'Brien"
    userID: "1"
    hash: "%[3]s"
    groups: [%[4]s]
`

// CI has no Dex, so this test is skipped even under SLUICE_TEST_STRICT.
func TestSigningInThroughDex(t *testing.T) {
	program := os.Getenv("SLUICE_TEST_DEX")
	if program == "" {
		t.Skip("this test needs SLUICE_TEST_DEX set to the path of Dex")
	}
	t.Parallel()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	f := ssoFixture{Site: serveWith(t, storetest.SQLite(t), web.WithSingleSignOn(sso.Config{
		Issuer: "http://" + address, ClientID: "sluice", ClientSecret: "a-client-secret",
		Grants: []sso.Grant{
			{Group: "editors", Project: "default", Role: policy.Approver},
			{Group: "on-call", Project: "default", Role: policy.Operator},
		},
	}))}
	f.OK(free.Close())
	signInWithGroups := func(groups string, status int, text string) {
		t.Helper()
		stop := startDex(f.Site, program, address, groups)
		defer stop()
		if got, page := signInAtDex(f.Site); got != status || !strings.Contains(page, text) {
			t.Fatalf("with the groups %q, status %d, want %d and %q: %s", groups, got, status, text, page)
		}
	}

	signInWithGroups("editors, on-call, sales", http.StatusOK, "zoe.obrien-52e8aba2")
	f.wantMembers("default/zoe.obrien-52e8aba2[approver operator] active")
	token := f.WithToken(f.Token(account.NewToken{Name: "laptop", Person: "zoe.obrien-52e8aba2"}))

	// Each start of Dex has new signing keys, which Sluice must fetch.
	signInWithGroups("editors", http.StatusOK, "zoe.obrien-52e8aba2")
	f.wantMembers("default/zoe.obrien-52e8aba2[approver] active")
	token.Get("/api/v1/me").Want(http.StatusOK)

	signInWithGroups("", http.StatusForbidden, "one of your groups")
	f.wantMembers("")
	token.Get("/api/v1/me").Want(http.StatusUnauthorized)
}

func startDex(s *webtest.Site, program, address, groups string) (stop func()) {
	s.T.Helper()
	hash, err := bcrypt.GenerateFromPassword([]byte(dexPassword), bcrypt.DefaultCost)
	s.OK(err)
	config := filepath.Join(s.T.TempDir(), "dex.yaml")
	s.OK(os.WriteFile(config, fmt.Appendf(nil, dexConfig, address, s.URL+web.CallbackPath, hash, groups), 0o600))
	dex := exec.CommandContext(s.T.Context(), program, "serve", config)
	dex.Stderr = s.T.Output()
	s.OK(dex.Start())
	testenv.Eventually(s.T, "Dex to have a signing key", func() bool {
		keys, err := webtest.Client.Get("http://" + address + "/keys")
		return err == nil && keys.Body.Close() == nil && keys.StatusCode == http.StatusOK
	})
	return func() {
		s.OK(dex.Process.Kill())
		_ = dex.Wait() // It reports the kill.
	}
}

// signInAtDex follows every redirect, fills in Dex's form, and returns the page that it ends on.
func signInAtDex(s *webtest.Site) (status int, page string) {
	s.T.Helper()
	browser := http.Client{Jar: s.WithToken("").Jar}
	form, err := browser.Get(s.URL + "/login/oidc")
	s.OK(err)
	s.OK(form.Body.Close())
	credentials := url.Values{"login": {"zoe@example.org"}, "password": {dexPassword}}
	answer, err := browser.PostForm(form.Request.URL.String(), credentials)
	s.OK(err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	s.OK(err)
	return answer.StatusCode, string(body)
}
