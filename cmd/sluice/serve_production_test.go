package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/oauth2-proxy/mockoidc"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestAShutdownDrainsAndThenReleasesWaiters(t *testing.T) {
	t.Parallel()
	testenv.Slow(t, "it waits for a drain")
	here := installation(storetest.SQLite(t).Flags())
	token := here.person(t, "dana", "admin")
	server, address := here.serve(t, "--drain", "3s")
	dana := webtest.NewCaller(t, address, token)
	dana.Get("/readyz").Want(http.StatusOK)
	id := dana.Post("/api/v1/reviews", `{"key": "k", "title": "t"}`).Want(http.StatusCreated).Field("id")
	answer := make(chan webtest.Response, 1)
	go func() {
		defer close(answer)
		answer <- dana.Get("/api/v1/reviews/" + id + "?wait=5m")
	}()
	testenv.Eventually(t, "the wait", func() bool {
		return strings.Contains(dana.Get("/metrics").Body, `sluice_waits_open{project="default"} 1`)
	})

	if err := server.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	server.says("stopping")
	dana.Get("/readyz").Want(http.StatusServiceUnavailable, "shutting_down")
	dana.Post("/api/v1/reviews", `{"key": "while draining", "title": "t"}`).Want(http.StatusCreated)
	if got := <-answer; got.Status != http.StatusOK || got.Field("state") != "pending" {
		t.Errorf("the waiter got %d %s", got.Status, got.Body)
	}
	if code := server.exitCode(); code != 0 || strings.Contains(server.stderr.String(), "did not finish") {
		t.Errorf("exit status %d:\n%s", code, server.stderr.String())
	}
}

// issueCertificate writes cert.pem and key.pem for loopback, and returns a client that trusts them alone.
func issueCertificate(t *testing.T, dir string) *http.Client {
	public, private, err := ed25519.GenerateKey(nil)
	noError(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	cert := must(x509.CreateCertificate(rand.Reader, template, template, public, private))(t)
	key := must(x509.MarshalPKCS8PrivateKey(private))(t)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
	noError(t, os.WriteFile(filepath.Join(dir, "cert.pem"), certPEM, 0o600))
	noError(t, os.WriteFile(filepath.Join(dir, "key.pem"), keyPEM, 0o600))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certPEM)
	return &http.Client{
		Transport:     &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func TestTLSBringsSecureCookiesAndFollowsARenewal(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	browser := issueCertificate(t, dir)
	server, address := installation(storetest.SQLite(t).Flags()).serve(t,
		"--tls-cert", filepath.Join(dir, "cert.pem"), "--tls-key", filepath.Join(dir, "key.pem"))
	form := url.Values{"username": {"dana"}, "password": {"correct horse"}}
	answer, err := browser.PostForm(server.says(`(https://\S+/setup/\w+)`), form)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	cookies := answer.Cookies()
	if len(cookies) != 1 || cookies[0].Name != "__Host-sluice_session" ||
		!cookies[0].Secure || !cookies[0].HttpOnly || cookies[0].SameSite != http.SameSiteLaxMode {
		t.Errorf("the cookies are %v", cookies)
	}
	for _, header := range []string{
		"Strict-Transport-Security",
		"Content-Security-Policy",
		"X-Content-Type-Options",
		"X-Frame-Options",
		"Referrer-Policy",
	} {
		if answer.Header.Get(header) == "" {
			t.Errorf("there is no %s", header)
		}
	}

	healthy := func(when string, client *http.Client) {
		answer, err := client.Get(address + "/healthz")
		if err != nil {
			t.Fatalf("%s: %v", when, err)
		}
		_, _ = io.Copy(io.Discard, answer.Body)
		_ = answer.Body.Close()
	}
	if err := os.WriteFile(filepath.Join(dir, "key.pem"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	healthy("halfway through a renewal", browser)
	healthy("after the renewal", issueCertificate(t, dir))
}

func TestAJSONLogIsOnlyRecordsAndHoldsNoSetUpLink(t *testing.T) {
	t.Parallel()
	server := command(t, "serve", "--listen", "127.0.0.1:0", "--data", t.TempDir(),
		"--log-format", "json", "--log-level", "debug").start()
	webtest.NewCaller(t, server.says(`"url":"(\S+?)"`), "").Get("/healthz").Want(http.StatusOK)
	server.says(`"route":"GET /healthz"`)
	server.says("nobody has an account")
	server.signal(syscall.SIGTERM)
	for line := range strings.Lines(server.stderr.String()) {
		if !json.Valid([]byte(line)) || strings.Contains(line, "/setup/") {
			t.Errorf("the log has the line %s", line)
		}
	}
}

func TestSingleSignOnIsSetUpByVariables(t *testing.T) {
	t.Parallel()
	provider, err := mockoidc.Run()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = provider.Shutdown() })
	provider.QueueUser(&mockoidc.MockUser{
		Subject:           "s1",
		PreferredUsername: "dana",
		Groups:            []string{"cn=editors,dc=example", "on-call"},
	})
	here := installation(storetest.SQLite(t).Flags())
	server := command(t, append([]string{"serve", "--listen", "127.0.0.1:0"}, here...)...)
	server.Env = append(server.Env, "SLUICE_OIDC_ISSUER="+provider.Issuer(), "SLUICE_OIDC_CLIENT_ID="+provider.ClientID,
		"SLUICE_OIDC_CLIENT_SECRET="+provider.ClientSecret,
		`SLUICE_OIDC_ROLE=cn=editors\,dc=example=approver, on-call=default:operator`)
	address := server.start().says(`Sluice is at (\S+)\n`)
	browser := webtest.NewCaller(t, "", "")
	next := address + "/login/oidc"
	for range 3 {
		next = browser.Get(next).Header.Get("Location")
	}
	if people := here.run(t, "user", "list"); next != "/" || !strings.Contains(people, "approver, operator") {
		t.Errorf("signing in led to %q, and the people are:\n%s", next, people)
	}
	here.run(t, "oidc", "unlink", "dana")
	here.run(t, "user", "invite", "dana")
}

func TestTheDemoIgnoresProductionSettings(t *testing.T) {
	t.Parallel()
	demo := demoCommand(t)
	demo.Env = append(demo.Env,
		"SLUICE_DATABASE=not-a-url", "SLUICE_TLS_CERT=missing.pem", "SLUICE_TLS_KEY=missing.pem",
		"SLUICE_TRUSTED_PROXY=nonsense",
		"SLUICE_OIDC_ISSUER=nonsense", "SLUICE_OIDC_ROLE=nonsense",
		"SLUICE_RATE_LIMIT=1", "SLUICE_DRAIN=1h", "SLUICE_LOG_FORMAT=json")
	visitor := webtest.NewCaller(t, demo.start().says(`Sluice is at (http://\S+)\n`), "")
	visitor.Get(demo.says(`(/enter/\w+)`)).Want(http.StatusSeeOther)
	visitor.Get("/login/oidc").Want(http.StatusNotFound)
}
